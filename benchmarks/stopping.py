"""What it costs to stop labeling when the advice first says so, with `adaptive` and no audit.

    uv run python -m benchmarks.stopping DATA [--sets NAME …] [--runs 10] [--seed 0]

DATA holds CSV files with a `label` column. A stop is early if labeling on would have lowered the
held-out error by more than epsilon.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.simulation import Simulation
from sparseband.arrays import Indices, Matrix
from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.decision import classify
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from sparseband.learner.stopping import Progress, Step, judge_learning
from sparseband.planted import plant
from sparseband.tables.reading import open_table

MOST_LABELS = 600
MOST_ROWS = 4000
FINAL_FITS = 3  # whose errors are averaged, so that one fit's luck makes no stop look early
EPSILON = Settings().epsilon
PLANTED = {"planted": 0.0, "planted_noisy": 0.1}  # with the share of labels flipped


class Case(NamedTuple):
    pool: ArrayPool
    labels: Indices
    held_out: Matrix
    truth: Indices


class Run(NamedTuple):
    stop: tuple[int, float] | None  # the labels and the error when the advice first said so
    final_error: float


def planted_cases(flips: float, seeds: range) -> Iterator[Case]:
    for seed in seeds:
        world = plant(seed=seed)
        flipped = np.random.default_rng(seed).random(len(world.pool)) < flips
        labels = (world.is_positive(world.pool) ^ flipped).astype(np.intp)
        yield Case(ArrayPool(world.pool), labels, world.held_out, world.is_positive(world.held_out))


def real_cases(path: Path, seeds: range) -> Iterator[Case]:
    table = open_table(path)
    batch = table.sample(MOST_ROWS)
    featurizer = fit_featurizer(table.columns, batch)
    features = featurizer.transform(batch)
    _, labels = np.unique(batch.cells["label"], return_inverse=True)
    for seed in seeds:
        order = np.random.default_rng(seed).permutation(len(labels))
        test, rest = np.split(order, [len(order) * 3 // 10])
        pool = ArrayPool(features[rest], featurizer.groups)
        yield Case(pool, labels[rest], features[test], labels[test])


def label(case: Case, seed: int) -> Run:
    classes = int(case.labels.max()) + 1
    session = Simulation(Settings(seed=seed), case.pool, case.labels.take, classes)
    history, errors, before, stop = [], [], None, None
    while len(session.labels) < MOST_LABELS and not session.finished:
        if fit := session.step().fit:
            called = classify(fit.decision.scores(case.pool.window(0).features))
            movement = None if before is None else float(np.mean(called != before))
            shares, before = np.bincount(called, minlength=classes) / len(called), called
            history.append(Step(fit.labels_used, movement, shares.tolist()))
            errors.append(np.mean(classify(fit.decision.scores(case.held_out)) != case.truth))
            unseen = [str(number) for number in set(range(classes)) - {*session.labels.values()}]
            if stop is None and judge_learning(Progress(history, unseen), EPSILON).stop:
                stop = fit.labels_used, errors[-1]
    return Run(stop, np.mean(errors[-FINAL_FITS:]))


def summary(runs: list[Run]) -> str:
    stopped = [(*run.stop, run.final_error) for run in runs if run.stop]
    if not stopped:
        return f"0 of {len(runs)} | – | –, {np.mean([run.final_error for run in runs]):.1%} | –"
    labels, errors, final = np.array(stopped).T
    return (
        f"{len(stopped)} of {len(runs)} "
        f"| {np.median(labels):.0f} ({labels.min():.0f} to {labels.max():.0f}) "
        f"| {errors.mean():.1%}, {final.mean():.1%} | {np.sum(errors - final > EPSILON)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", help="File names less .csv; by default, all.")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    print(f"| Data | Runs that stop | At labels | Error then, and at {MOST_LABELS} | Early stops |")
    print("|---|---|---|---|---|")
    for name in options.sets or [*PLANTED, *sorted(p.stem for p in options.data.glob("*.csv"))]:
        if name in PLANTED:
            cases = planted_cases(PLANTED[name], seeds)
        else:
            cases = real_cases(options.data / f"{name}.csv", seeds)
        print(f"| {name} | {summary(list(map(label, cases, seeds)))} |", flush=True)


if __name__ == "__main__":
    main()
