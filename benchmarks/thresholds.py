"""How often a threshold keeps its promise on new rows, and what an audit does for probabilities.

    uv run python -m benchmarks.thresholds DATA [--cache FOLDER]

Each session labels 30 rows between fits. At 150 and at 300 labels it is asked for each target, of
the rarer of two classes or the three commonest of more. A refusal is followed by the audit that it
offers, and the question is asked again. Where it offers none, because the target is probably out of
reach, one is drawn all the same, to count what that advice loses.
The audit of the probabilities is drawn at 150 labels.
"""

import argparse
import itertools
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.problems import labeled_sample
from sparseband.arrays import Indices, Matrix, Scores, Vector
from sparseband.learner.audits.evidence import at_same_rank, effective, recalibrate
from sparseband.learner.audits.sampling import chances, draw_rows
from sparseband.learner.audits.thresholds import HIGH, VALUE, trade_off
from sparseband.learner.calibration import Calibration
from sparseband.learner.contract import Labels
from sparseband.learner.decision import classify, margins
from sparseband.learner.epoch import close_epoch
from sparseband.learner.loop import Loop
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from sparseband.service.audits.judges import FOLDS, deal_folds
from sparseband.service.audits.size import TARGETED_SIZE, USUAL_SIZE

CHOSEN_ON = (  # the sets on which the constants were
    *("adult", "sms_spam", "nagtegaal_nudging", "spambase", "trec", "youtube_spam", "mushroom"),
    *("ag_news_scitech", "review_bannach_brown", "satimage", "splice", "banana"),
)
OTHERS = ("ag_news", "optdigits", "banking_teams", "review_kitchenham", "guess_politeness")
MOST_ROWS, POOL_ROWS = 8000, 2500
LABELS, TARGETS = (150, 300), (0.7, 0.8, 0.9, 0.95)


class Snapshot(NamedTuple):
    calibration: Vector
    pool: Scores
    known: Indices  # the classes of the pool
    new: Scores
    truth: Indices  # those of the new rows
    rows: Indices  # that are labeled
    folds: Indices
    stand_ins: Vector  # (folds, pool, classes) probabilities


def label(path: Path, seeds: range) -> Iterator[Snapshot]:
    featurizer, features, classes, sizes = labeled_sample(path, MOST_ROWS)
    for seed in seeds:
        order = np.random.default_rng(seed).permutation(len(classes))
        kept, test = np.split(order, [min(POOL_ROWS, len(order) * 6 // 10)])
        pool, known = features[kept], classes[kept]
        loop = Loop(Settings(seed=seed), ArrayPool(pool, featurizer.groups), len(sizes))
        loop.labels = {int(np.argmax(known == number)): number for number in (0, 1)}
        for total in LABELS:
            while (spent := len(loop.labels)) < total:
                loop.labels |= {row: known[row] for row in loop.ask(30 - spent % 30).tolist()}
                loop.close()
            fit = loop.fits[-1]
            scores, new = fit.decision.scores(pool), fit.decision.scores(features[test])
            served = np.array(astuple(fit.calibration)), scores, known, new, classes[test]
            yield Snapshot(*served, *cross_validate(loop, pool))


def cross_validate(loop: Loop, pool: Matrix) -> tuple[Indices, Indices, Vector]:
    task, stand_ins = replace(loop.task(), previous=None, state={}), []
    rows, classes = task.labels.rows, task.labels.classes
    folds = deal_folds(classes, np.random.default_rng(loop.settings.seed))
    for fold in range(FOLDS):
        rest = Labels(rows[folds != fold], classes[folds != fold])
        if fit := close_epoch(replace(task, labels=rest)).fit:
            stand_ins.append(fit.calibration.probabilities(fit.decision.scores(pool)))
        else:
            stand_ins.append(np.zeros((pool.shape[0], loop.classes)))
    return rows, folds, np.array(stand_ins)


def load(path: Path, seeds: range, cache: Path) -> list[Snapshot]:
    files = [cache / f"{path.stem}-{seed}-{total}.npz" for seed in seeds for total in LABELS]
    if not all(file.exists() for file in files):
        for file, snapshot in zip(files, label(path, seeds), strict=True):
            np.savez(file, **snapshot._asdict())
    return [Snapshot(**np.load(file)) for file in files]


def audit(
    run: Snapshot, called: Indices, distances: Vector, size: int, seed: int, focus: list[int]
) -> tuple[Indices, Vector]:
    """The drawn rows that the model has not learned, and their weights."""
    draws = draw_rows(called, distances, size, np.random.default_rng(seed), focus)
    weights = 1 / chances(draws.strata, draws.stratum_of)[draws.stratum_of]
    unseen = ~np.isin(draws.rows, run.rows)
    return draws.rows[unseen], weights[unseen]


def promises(run: Snapshot, positive: int, seed: int) -> Iterator[tuple[str, str]]:
    """Each question's measure, and what came of it."""
    pool, new = (
        Calibration(*run.calibration).probabilities(each)[:, positive]
        for each in (run.pool, run.new)
    )
    members, truth = 1.0 * (run.known == positive), run.truth == positive
    claimed, ones = np.empty(len(run.rows)), np.ones(len(run.rows))
    for fold, theirs in enumerate(run.stand_ins[..., positive]):
        claimed[run.folds == fold] = at_same_rank(theirs[run.rows[run.folds == fold]], theirs, pool)
    pool[run.rows] = claimed  # as they would score if they were new
    at_once = trade_off(pool, claimed, members[run.rows], ones)
    for measure, wanted in itertools.product(("precision", "recall"), TARGETS):
        found, stage = at_once, "at once"
        if found.choose(measure, wanted) is None:
            stage = "unlikely" if found.choose(measure, wanted, VALUE) is None else "audited"
            hopes = (found.choose(measure, wanted, end) for end in (VALUE, HIGH))
            if (hope := next((place for place in hopes if place is not None), None)) is not None:
                above = pool - found.threshold[hope]
                focus = [int(measure == "precision")]
                rows, weights = audit(run, 1 * (above >= 0), abs(above), TARGETED_SIZE, seed, focus)
                answers = np.r_[claimed, pool[rows]], members[np.r_[run.rows, rows]]
                found = trade_off(pool, *answers, np.r_[ones, effective(weights, pool[rows])])
        place = found.choose(measure, wanted)
        yield measure, "refused" if place is None and stage == "audited" else stage
        if place is None:
            continue
        called = new >= found.threshold[place]
        got = (called & truth).sum() / max((called if measure == "precision" else truth).sum(), 1)
        if got >= wanted:
            yield measure, f"kept {stage}"


def loss_change(earlier: Snapshot, later: Snapshot, seed: int) -> float:
    """Of the later model's log loss on new rows, by an audit of the earlier one."""
    rows, weights = audit(
        later, classify(earlier.pool), margins(earlier.pool), USUAL_SIZE, seed, []
    )
    prior = Calibration(*later.calibration)
    refined = recalibrate(prior, later.pool[rows], later.known[rows], effective(weights))
    before, after = (
        -np.log(each.probabilities(later.new)[np.arange(len(later.truth)), later.truth]).mean()
        for each in (prior, refined)
    )
    return after - before


def line(name: str, counts: Counter, changes: list[float]) -> str:
    cells = [
        f"{counts[measure, f'kept {stage}']} of {counts[measure, stage]}"
        if stage != "refused"
        else str(counts[measure, stage])
        for measure in ("precision", "recall")
        for stage in ("at once", "audited", "refused", "unlikely")
    ]
    return f"| {name} | {' | '.join(cells)} | {np.mean(changes):+.3f}, {max(changes):+.3f} |"


def report(title: str, runs: dict[str, list[Snapshot]]) -> None:
    counts, changes = defaultdict(Counter), defaultdict(list)
    for name, snapshots in runs.items():
        for seed, run in enumerate(snapshots):
            for positive in [1] if run.pool.ndim == 1 else range(3):
                counts[name].update(promises(run, positive, seed))
        for pair, seed in itertools.product(range(0, len(snapshots), 2), range(10)):
            changes[name].append(loss_change(*snapshots[pair : pair + 2], seed))
        print(line(name, counts[name], changes[name]), flush=True)
    print(line(title, sum(counts.values(), Counter()), [*itertools.chain(*changes.values())]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=6)
    parser.add_argument("--cache", type=Path, help="A folder that keeps the sessions' scores.")
    options = parser.parse_args()
    stages = "kept at once | after an audit | refused again | kept, of those told unlikely"
    print(f"| Set | Precision: {stages} | Recall: {stages} | Log loss: mean, worst change |")
    print("|---" * 10 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        cache, seeds = options.cache or Path(scratch), range(options.runs)
        for title, names in (("Constants' sets", CHOSEN_ON), ("Other sets", OTHERS)):
            report(title, {n: load(options.data / f"{n}.csv", seeds, cache) for n in names})


if __name__ == "__main__":
    main()
