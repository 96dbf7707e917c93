"""How often an audit's 95% intervals hold the truth, on pools where the truth is known.

uv run python -m benchmarks.audit_coverage [--tables two shares …] [--runs 1000] [--seed 0]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sparseband.learner.audits.answers import Counted, count_answers
from sparseband.learner.audits.checks import CONFIDENCE_EDGES, Range, check_calibration, compare
from sparseband.learner.audits.estimates import Estimates, estimate
from sparseband.learner.audits.prevalence import Rows, answers_to_halve, estimate_prevalence
from sparseband.learner.audits.sampling import Draws, draw_rows
from sparseband.learner.stopping import Progress
from sparseband.service.audits.verdict import Audited, advise


class World(NamedTuple):
    predictions: np.ndarray
    margins: np.ndarray
    truth: np.ndarray
    classes: int

    def draw(self, count: int, random: np.random.Generator, even: bool = False) -> Draws:
        return draw_rows(self.predictions, self.margins, count, random, even=even)

    def answer(self, draws: Draws, size: int) -> Counted:
        answers = self.truth[draws.rows[:size]].tolist()
        return count_answers(draws.strata, draws.stratum_of[:size], answers)


def two_classes(random, positive=0.5, blur=0.3, hidden=0.0, flips=0.0, rows=10_000) -> World:
    """`blur` puts mistakes at the boundary; `hidden` and `flips` put them anywhere."""
    latent = random.normal(size=rows)
    latent -= np.quantile(latent, 1 - positive)
    truth = (latent > 0) | (random.random(rows) < hidden)
    scores = latent + blur * random.normal(size=rows)
    truth ^= random.random(rows) < flips
    return World((scores > 0).astype(int), np.abs(scores), truth.astype(int), 2)


def many_classes(random, classes, lead=1.2, skew=0.0, flips=0.0, rows=10_000) -> World:
    """The true class leads a rival by about `lead`. Class k has a share of 1 / k ** `skew`."""
    shares = np.arange(1.0, classes + 1) ** -skew
    truth, stranger = random.choice(classes, (2, rows), p=shares / shares.sum())
    rival = np.where(random.random(rows) < 0.5, (truth + 1) % classes, stranger)
    leads = random.normal(lead, 1, rows)
    predictions = np.where(leads > 0, truth, rival)
    truth = np.where(random.random(rows) < flips, random.choice(classes, rows), truth)
    return World(predictions, np.abs(leads), truth, classes)


TWO_CLASSES = {
    "Balanced, 9% wrong": {},
    "Near perfect, 0.3% wrong": {"blur": 0.01},
    "Near perfect, 1% wrong anywhere": {"blur": 0, "flips": 0.01},
    "20% of labels flipped": {"flips": 0.2},
    "No better than chance": {"flips": 0.5},
    "5% positive": {"positive": 0.05},
    "1% positive": {"positive": 0.01, "blur": 0.2},
    "5% positive, half unseen by the model": {"positive": 0.025, "blur": 0.1, "hidden": 0.025},
    "A pool of 500 rows": {"positive": 0.2, "rows": 500},
}
MANY_CLASSES = {
    "4 classes, 10% wrong": {"classes": 4},
    "4 classes, a pool of 1,200 rows": {"classes": 4, "rows": 1200},
    "10 classes, the rarest 1.6%": {"classes": 10, "skew": 1.5},
    "10 uneven classes, 1% wrong anywhere": {"classes": 10, "skew": 2, "lead": 4, "flips": 0.01},
    "77 classes, 27% wrong": {"classes": 77, "lead": 0.6},
    "200 uneven classes, 27% wrong": {"classes": 200, "lead": 0.6, "skew": 1},
}

Finding = tuple[str, object, float]  # a figure's name, its interval, and the truth
Protocol = Callable[[np.random.Generator], Iterator[Finding]]
MakeWorld = Callable[[np.random.Generator], World]


def findings(pool: World, found: Estimates) -> Iterator[Finding]:
    """Of two classes only the second, which is the one that may be rare."""
    right = pool.predictions == pool.truth
    yield "accuracy", found.accuracy, right.mean()
    for number in range(pool.classes == 2, pool.classes):
        if precision := found.classes[number].precision:
            yield "precision", precision, right[pool.predictions == number].mean()
        if recall := found.classes[number].recall:
            yield "recall", recall, right[pool.truth == number].mean()


def fixed_size(size: int, world: MakeWorld, random) -> Iterator[Finding]:
    pool = world(random)
    return findings(pool, estimate(pool.answer(pool.draw(size, random), size), pool.classes))


def enlarged_until(enough, sizes: range, world: MakeWorld, random) -> Iterator[Finding]:
    pool = world(random)
    draws = pool.draw(sizes[-1], random)
    for size in sizes:
        if enough(found := estimate(pool.answer(draws, size), pool.classes)):
            break
    return findings(pool, found)


def repeated_until(enough, blurs: np.ndarray, random) -> Iterator[Finding]:
    """A slowly improving model is audited afresh each time."""
    for blur in blurs:
        pool = two_classes(random, blur=blur)
        if enough(found := estimate(pool.answer(pool.draw(200, random), 200), 2)):
            break
    return findings(pool, found)


def advised(epsilon: float) -> Callable[[Estimates], bool]:
    return lambda found: advise(Progress([]), Audited(found), epsilon).stop


def narrow(found: Estimates) -> bool:
    return found.accuracy.high - found.accuracy.low <= 0.1


def other_checks(size: int, world: MakeWorld, random) -> Iterator[Finding]:
    """Probabilities that rise with the margin, and a model that mends a third of the mistakes."""
    pool = world(random)
    draws = pool.draw(size, random)
    counted, right = pool.answer(draws, size), pool.predictions == pool.truth
    confidences = 1 / (1 + np.exp(-3 * pool.margins))
    bin_of = np.digitize(confidences, CONFIDENCE_EDGES[1:-1])
    for found in check_calibration(counted, confidences[draws.rows]).bins:
        inside = bin_of == CONFIDENCE_EDGES.index(found.lowest)
        yield "right, by confidence", found.right, right[inside].mean()
    coins = random.random(len(right))
    other = np.where(coins < 1 / 3, pool.truth, pool.predictions)
    other = np.where(coins > 0.99, (other + 1) % pool.classes, other)
    gain = np.mean(other == pool.truth) - right.mean()
    yield "difference", compare(counted, counted.predictions, other[draws.rows]).difference, gain


GROUPS = (0.6, 0.25, 0.1, 0.04, 0.01)


class Guessed(NamedTuple):
    """A pool with a guess for each row, and a model that has seen the guesses but no label."""

    world: World
    probabilities: np.ndarray
    guesses: np.ndarray
    groups: np.ndarray

    def prevalence(self, draws: Draws, size: int, random, scored: int = 25_000):
        rows = draws.rows[:size]
        rest = random.permutation(np.delete(np.arange(len(self.groups)), rows))[:scored]
        drawn, others = (Rows(self.probabilities[at], self.groups[at]) for at in (rows, rest))
        counted = self.world.answer(draws, size)
        return estimate_prevalence(counted, drawn, others, np.bincount(self.groups))


def guessed(
    random, classes=2, skill=1.3, text=0.7, lean=0.0, sureness=1.0, skew=0.0, rows=2500
) -> Guessed:
    """The guesser and the model's own reading are noisy views of the truth, of these strengths.

    `lean` favors the first class, and the other way in the second group. Groups differ in shares.
    """
    groups = random.choice(len(GROUPS), rows, p=GROUPS)
    odds = -skew * np.log(np.arange(1, classes + 1)) + random.normal(0, 0.4, (len(GROUPS), classes))
    truth = (odds[groups] + random.gumbel(size=(rows, classes))).argmax(axis=1)
    members = np.eye(classes)[truth]
    seen = skill * members + random.normal(size=members.shape)
    seen[:, 0] += np.where(groups == 1, -lean, lean)
    guesses = seen.argmax(axis=1)
    read = text * (text * members + random.normal(size=members.shape))
    scores = 2 * np.eye(classes)[guesses] + read
    second, best = np.sort(scores, axis=1)[:, -2:].T
    world = World(scores.argmax(axis=1), best - second, truth, classes)
    return Guessed(world, softmax(sureness * scores, axis=1), guesses, groups)


def prediction_powered(members: np.ndarray, guessed: np.ndarray, sample: np.ndarray):
    """PPI++ (Angelopoulos and others, 2023) on a simple random sample of a finite pool."""
    y, x = members[sample].astype(float), guessed[sample].astype(float)
    trust = np.cov(y, x)[0, 1] / x.var(ddof=1) if x.var() else 0
    value = trust * guessed.mean() + np.mean(y - trust * x)
    reach = 1.96 * np.std(y - trust * x, ddof=1) * np.sqrt(1 / len(y) - 1 / len(members))
    return Range(value, value - reach, value + reach)


def class_shares(size: int, make: Callable[..., Guessed], random, even=True) -> Iterator[Finding]:
    """A model that has learned from labels is audited on a sample that is not `even`."""
    pool = make(random)
    truth = pool.world.truth
    larger = size + answers_to_halve(size, len(truth))
    draws = pool.world.draw(larger, random, even)
    plain = random.choice(len(truth), size, replace=False)
    whole, groups = pool.prevalence(draws, size, random)
    halved, _ = pool.prevalence(draws, larger, random)
    for number in range(pool.world.classes):
        members = truth == number
        yield "pool", Range(*whole.shares[:3, number]), members.mean()
        yield "PPI++", prediction_powered(members, pool.guesses == number, plain), members.mean()
        yield "enlarged to halve", Range(*halved.shares[:3, number]), members.mean()
        for group, found in enumerate(groups):
            name = "large groups" if GROUPS[group] >= 0.1 else "thin groups"
            yield name, Range(*found.shares[:3, number]), members[pool.groups == group].mean()


def measure(protocol: Protocol, runs: int, seed: int) -> dict[str, tuple[float, float]]:
    """Each figure's coverage and median width, over all the intervals that were given for it."""
    results: dict[str, list[tuple[bool, float]]] = {}
    for run in range(runs):
        for name, interval, truth in protocol(np.random.default_rng([seed, run])):
            covered = interval.low - 1e-9 <= truth <= interval.high + 1e-9
            results.setdefault(name, []).append((covered, interval.high - interval.low))
    return {
        name: (np.mean([c for c, _ in found]), np.median([width for _, width in found]))
        for name, found in results.items()
    }


def print_table(protocols: dict[str, Protocol], figures: list[str], runs: int, seed: int) -> None:
    print(f"\n| Case | Audit size | {' | '.join(n[0].upper() + n[1:] for n in figures)} |")
    print("|---" * (2 + len(figures)) + "|")
    for case, protocol in protocols.items():
        found = measure(protocol, runs, seed)
        cells = ["{:.1%} ({:.3f})".format(*found[name]) for name in figures]
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


def fixed_sizes(
    cases: dict[str, dict], world: Callable, sizes: tuple[int, ...], protocol=fixed_size
) -> dict:
    return {
        f"{name} | {size:,}": partial(protocol, size, partial(world, **case))
        for name, case in cases.items()
        for size in sizes
    }


# The truth lies just short of the target, where stopping on good luck misleads most.
SEQUENTIAL = {
    "5.1% wrong, enlarged until advised (ε = 0.05) | 100–1,000": partial(
        enlarged_until, advised(0.05), range(100, 1001, 50), partial(two_classes, blur=0.162)
    ),
    "6% to 2% wrong, audited 10 times until advised (ε = 0.05) | 200": partial(
        repeated_until, advised(0.05), np.linspace(0.19, 0.06, 10)
    ),
    "9% wrong, left once 0.1 wide | 40–1,000": partial(
        enlarged_until, narrow, range(40, 1001, 20), two_classes
    ),
}
CHECKS = {
    f"{name} | {size}": partial(other_checks, size, world)
    for name, world in {
        "Balanced, 9% wrong": two_classes,
        "5% positive": partial(two_classes, positive=0.05),
        "77 classes, 27% wrong": partial(many_classes, classes=77, lead=0.6),
    }.items()
    for size in (100, 400)
}
# The estimator's constants were chosen on the first of these, and the second is for reporting.
SHARES_TRIED = {
    "2 classes": {},
    "2 classes, leaning, too sure": {"lean": 1.0, "sureness": 4},
    "5 uneven classes, leaning": {"classes": 5, "skill": 2, "lean": 1.5, "skew": 1},
    "2 classes, near perfect": {"skill": 3.5, "text": 1.5},
    "20 uneven classes": {"classes": 20, "skill": 2.5, "skew": 1},
}
SHARES = {
    "2 classes, good guesses": {"skill": 1.8, "text": 1},
    "2 classes, poor guesses that lean": {"skill": 0.9, "text": 0.4, "lean": 0.8},
    "2 classes, a model that only repeats the guess": {"text": 0.01},
    "2 classes, guesses and model at chance": {"skill": 0, "text": 0.01},
    "3% positive": {"skew": 5, "skill": 2.5, "text": 1},
    "4 classes, a timid model": {"classes": 4, "skill": 2.2, "text": 1, "sureness": 0.1},
    "6 uneven classes, too sure": {"classes": 6, "skew": 1.5, "lean": 1, "sureness": 5},
    "30 uneven classes": {"classes": 30, "skill": 3, "text": 1.2, "skew": 0.8},
    "40,000 rows, of which 25,000 are scored": {"rows": 40_000, "text": 1},
}
SHARE_FIGURES = ["pool", "PPI++", "large groups", "thin groups", "enlarged to halve"]
FIGURES = ["accuracy", "precision", "recall"]
TABLES = {
    "two": (fixed_sizes(TWO_CLASSES, two_classes, (100, 400)) | SEQUENTIAL, FIGURES),
    "many": (fixed_sizes(MANY_CLASSES, many_classes, (100, 1000)), FIGURES),
    "checks": (CHECKS, ["right, by confidence", "difference"]),
    "shares": (fixed_sizes(SHARES, guessed, (300,), class_shares), SHARE_FIGURES),
    "shares-uneven": (
        fixed_sizes(SHARES, guessed, (300,), partial(class_shares, even=False)),
        SHARE_FIGURES,
    ),
    "shares-tried": (fixed_sizes(SHARES_TRIED, guessed, (50, 300), class_shares), SHARE_FIGURES),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.tables:
        print_table(*TABLES[name], options.runs, options.seed)


if __name__ == "__main__":
    main()
