"""How often an audit's 95% intervals hold the truth, on pools where the truth is known.

uv run python -m benchmarks.audit_coverage [--tables two many checks] [--runs 1000] [--seed 0]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sparseband.learner.audits.answers import Counted, count_answers
from sparseband.learner.audits.checks import CONFIDENCE_EDGES, check_calibration, compare
from sparseband.learner.audits.estimates import Estimates, estimate
from sparseband.learner.audits.sampling import Draws, draw_rows
from sparseband.learner.stopping import Progress
from sparseband.service.audits.verdict import Audited, advise


class World(NamedTuple):
    predictions: np.ndarray
    margins: np.ndarray
    truth: np.ndarray
    classes: int

    def draw(self, count: int, random: np.random.Generator) -> Draws:
        return draw_rows(self.predictions, self.margins, count, random)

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
    print(f"\n| Case | Audit size | {' | '.join(name.capitalize() for name in figures)} |")
    print("|---" * (2 + len(figures)) + "|")
    for case, protocol in protocols.items():
        found = measure(protocol, runs, seed)
        cells = ["{:.1%} ({:.2f})".format(*found[name]) for name in figures]
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


def fixed_sizes(cases: dict[str, dict], world: Callable, sizes: tuple[int, ...]) -> dict:
    return {
        f"{name} | {size:,}": partial(fixed_size, size, partial(world, **case))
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
FIGURES = ["accuracy", "precision", "recall"]
TABLES = {
    "two": (fixed_sizes(TWO_CLASSES, two_classes, (100, 400)) | SEQUENTIAL, FIGURES),
    "many": (fixed_sizes(MANY_CLASSES, many_classes, (100, 1000)), FIGURES),
    "checks": (CHECKS, ["right, by confidence", "difference"]),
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
