"""The served model beside a plain dense fit to the same labels and features, and its calibration.

    uv run python -m benchmarks.plain_fit DATA [--sets SET …]

The rival is kernel ridge regression, whose probabilities are averaged over each row's ten nearest
neighbours, balanced, and fitted again on the whole pool. It has a weight for every feature.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.linalg import solve as solve_linear
from scipy.special import softmax

from benchmarks.problems import Problem, calibration_error, label_quickly_until, load
from sparseband.arrays import Indices, dense
from sparseband.learner.decision import classify

SETS = (
    "banking_teams",
    "banking77/10",
    "banking77:30",
    "ag_news",
    "trec",
    "splice",
    "optdigits",
    "banana",
    "sms_spam?",
)
CHECKPOINTS = (100, 200, 400)
RIDGE, SHARPNESS, NEIGHBOURS, ROUNDS, OWN_SHARE = 0.3, 6, 10, 6, 0.3


def plain_fit(problem: Problem) -> Callable[[Indices], Indices]:
    """From the labeled rows to the classes that it gives the held-out ones."""
    features = problem.pool.take(np.arange(problem.pool.size))
    kernel, across = dense(features @ features.T), dense(problem.held_out @ features.T)
    unit = np.diag(kernel).mean()
    kernel, across = kernel / unit, across / unit
    cosines = kernel / np.sqrt(np.diag(kernel) + 1e-9)
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    ridge = RIDGE * np.eye(len(kernel))
    refit = solve_linear(kernel + ridge, across.T, assume_a="pos").T

    def call(rows: Indices) -> Indices:
        targets = np.eye(problem.classes)[problem.truth[rows]]
        duals = np.linalg.solve((kernel + ridge)[np.ix_(rows, rows)], targets)
        mixed = own = softmax(SHARPNESS * kernel[:, rows] @ duals, axis=1)
        for _ in range(ROUNDS):
            mixed = OWN_SHARE * own + (1 - OWN_SHARE) * mixed[nearest].mean(axis=1)
        return (refit @ (mixed / mixed.mean(axis=0))).argmax(axis=1)

    return call


def measure(problem: Problem, seeds: range) -> np.ndarray:
    """(4, checkpoints): our F1, the rival's, our calibration error and our mean confidence."""
    rival, figures = plain_fit(problem), []
    for seed in seeds:
        run = problem.start(seed)
        for total in CHECKPOINTS:
            label_quickly_until(run, total)
            scores = run.fits[-1].decision.scores(problem.held_out)
            chances = run.fits[-1].calibration.probabilities(scores)
            ours, theirs = classify(scores), rival(np.array(list(run.labels)))
            error = calibration_error(chances, problem.held_out_truth)
            figures.append(
                (problem.f1(ours), problem.f1(theirs), error, chances.max(axis=1).mean())
            )
    return np.reshape(figures, (len(seeds), len(CHECKPOINTS), -1)).mean(axis=0).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    print("| Set | F1 | The plain fit's | Calibration error | Confidence |\n" + "|---" * 5 + "|")
    for name in options.sets:
        figures = measure(
            load(options.data, name), range(options.seed, options.seed + options.runs)
        )
        cells = (", ".join(f"{figure:.3f}" for figure in each) for each in figures)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
