"""Finding a source's wrong guesses, and people's own slips, beside cleanlab.

    uv run --group benchmarks python -m benchmarks.wrong_labels DATA

Each side checks rows in its own order and is told their true classes. cleanlab ranks by its label
quality score, from cross-validated logistic regression on sparseband's features, and is run again
on the corrected labels after every 50 checks. `first` is the average precision before any check.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from benchmarks.problems import Problem, load
from sparseband.arrays import Indices, Matrix, Vector
from sparseband.learner.loop import Loop
from sparseband.learner.settings import Settings

GUESSED = ("guess_ag_news_crowd", "guess_misinfo", "guess_politeness", "guess_trec_rules")
SLIPPED = ("sms_spam", "ag_news", "spambase", "optdigits")
CHECKS, BATCH = 300, 50
LABELS, SLIPS, SHOWN = 160, 6, 10


@dataclass(frozen=True)
class Column:
    guesses: Indices

    def of(self, rows: Indices) -> Indices:
        return self.guesses[rows]


def cleanlab_doubts(features: Matrix, labels: Indices) -> Vector:
    model = LogisticRegression(C=3, max_iter=300)
    chances = cross_val_predict(model, features, labels, cv=5, method="predict_proba")
    return -get_label_quality_scores(np.unique(labels, return_inverse=True)[1], chances)


def check_guesses(problem: Problem) -> list[tuple[float, int]]:
    """For us and for cleanlab: the first list's average precision, and the errors found."""
    rows = np.flatnonzero(problem.guesses[:, 0] >= 0)
    features, guesses, truth = problem.pool.take(rows), problem.guesses[rows], problem.truth[rows]

    def ours(checked: Indices) -> Vector:
        loop = Loop(
            Settings(), problem.pool, problem.classes, problem.names, Column(problem.guesses)
        )
        loop.labels = dict(zip(rows[checked].tolist(), truth[checked].tolist(), strict=True))
        fit = loop.close().fit
        chances = fit.calibration.probabilities(fit.decision.scores(features))
        chances = fit.trust.probabilities(chances, guesses) if fit.trust else chances
        return -np.take_along_axis(chances, guesses, axis=1)[:, 0]

    def theirs(checked: Indices) -> Vector:
        labels = guesses[:, 0].copy()
        labels[checked] = truth[checked]
        return cleanlab_doubts(features, labels)

    wrong, figures = guesses[:, 0] != truth, []
    for rank in (ours, theirs):
        checked = np.empty(0, np.intp)
        while len(checked) < CHECKS:
            doubts = rank(checked)
            if not len(checked):
                first = average_precision_score(wrong, doubts)
            doubts[checked] = -np.inf
            checked = np.append(checked, np.argsort(-doubts)[:BATCH])
        figures.append((first, int(wrong[checked].sum())))
    return figures


def find_slips(problem: Problem, seed: int) -> tuple[int, int]:
    """How many slips in a session's labels are among our first ten doubts, and cleanlab's."""
    run, random = problem.start(seed), np.random.default_rng(seed)
    slips = random.choice(np.arange(10, LABELS), SLIPS, replace=False)
    while len(run.labels) < LABELS:
        for row in run.ask(10 - len(run.labels) % 10).tolist():
            shift = random.integers(1, problem.classes) * (len(run.labels) in slips)
            run.labels[row] = int(problem.truth[row] + shift) % problem.classes
        run.close()
    rows, labels = np.array(list(run.labels.items())).T
    theirs = np.argsort(-cleanlab_doubts(problem.pool.take(rows), labels))
    return tuple(
        np.isin(order[:SHOWN], slips).sum() for order in (list(run.fits[-1].doubts), theirs)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for name in GUESSED:
        (first, found), (their_first, they_found) = check_guesses(load(options.data, name))
        print(
            f"{name}: first {first:.3f}, cleanlab {their_first:.3f}; "
            f"errors in {CHECKS} checks {found}, cleanlab {they_found}",
            flush=True,
        )
    for name in SLIPPED:
        problem = load(options.data, name)
        ours, theirs = np.mean([find_slips(problem, seed) for seed in range(options.runs)], axis=0)
        print(
            f"{name}: {ours:.1f} of {SLIPS} slips in {SHOWN} doubts, cleanlab {theirs:.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
