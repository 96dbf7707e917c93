"""How true a served model's probabilities are, and what making it plain costs.

    uv run python -m benchmarks.served DATA

Each session starts from one example of each of two classes, and labels 20 rows between fits.
Figures are on a quarter of the rows, which the session never sees.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.problems import calibration_error, labeled_sample
from sparseband.arrays import Indices, Matrix
from sparseband.learner.decision import Decision, classify
from sparseband.learner.loop import Loop
from sparseband.learner.pool import ArrayPool
from sparseband.learner.scorecard import simplify
from sparseband.learner.settings import Settings

SETS = (
    *("sms_spam", "youtube_spam", "ag_news_scitech", "nagtegaal_nudging", "spambase", "adult"),
    *("ag_news", "trec", "satimage"),
)
MOST_ROWS = 6000


def plain_figures(loop: Loop, rows: Matrix, truth: Indices) -> Iterator[tuple[str, float]]:
    def f1(decision: Decision) -> float:
        average = "binary" if loop.classes == 2 else "macro"
        return f1_score(truth, classify(decision.scores(rows)), average=average)

    full = loop.fits[-1]
    yield "F1", f1(full.decision)
    for size in (25, 50):
        plain = simplify(replace(loop.task(), settings=loop.settings.but(sparsity=size)), full)
        yield f"F1 of {size} lines", f1(plain.decision)


def measure(path: Path, strategy: str, seeds: range) -> dict[str, list[float]]:
    featurizer, features, classes, sizes = labeled_sample(path, MOST_ROWS)
    figures = defaultdict(list)
    for seed in seeds:
        test, kept = np.split(
            np.random.default_rng(seed).permutation(len(classes)), [len(classes) // 4]
        )
        pool, known, held_out = features[kept], classes[kept], (features[test], classes[test])
        settings = Settings(strategy=strategy, seed=seed)
        loop = Loop(settings, ArrayPool(pool, featurizer.groups), len(sizes))
        loop.tell({int(np.argmax(known == number)): number for number in (0, 1)})
        for total in (100, 300):
            while (spent := len(loop.labels)) < total:
                loop.tell({row: known[row] for row in loop.ask(20 - spent % 20).tolist()})
            fit = loop.fits[-1]
            probabilities = fit.calibration.probabilities(fit.decision.scores(held_out[0]))
            figures[f"error at {total}"].append(calibration_error(probabilities, held_out[1]))
        for name, figure in plain_figures(loop, *held_out):
            figures[name].append(figure)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--strategy", default="adaptive")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    for name in options.sets:
        figures = measure(options.data / f"{name}.csv", options.strategy, seeds)
        means = (f"{figure} {np.mean(values):.3f}" for figure, values in figures.items())
        print(f"{name}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
