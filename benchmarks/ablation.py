"""What each part of `adaptive` buys: its F1 after 100 labels, with one part changed at a time.

    uv run python -m benchmarks.ablation DATA [--runs N] [--only SET …] [--variants NAME …]

DATA is the folder that docs/label-efficiency.md describes. After the first line, a figure is the
change from the whole learner on the same seeds, with its standard error.
"""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.problems import Problem, label_quickly_until, load
from sparseband.learner.decision import classify
from sparseband.learner.guides import dense
from sparseband.learner.pool import ArrayPool, is_straight
from sparseband.learner.strategies.adaptive import band, epoch, pseudolabels, serving

SETS = {
    "Texts, many classes": ("ag_news", "trec", "banking_teams"),
    "Tables, many classes": ("optdigits", "satimage", "splice"),
    "Texts, two classes": ("sms_spam", "youtube_spam", "ag_news_scitech"),
    "Tables, two classes": ("spambase", "adult", "banana"),
    "Planted": ("planted",),
    "Distant": ("distant",),
}
LABELS = 100


@dataclass(frozen=True)
class Variant:
    change: Callable[[], AbstractContextManager] = nullcontext
    pose: Callable[[Problem], Problem] = lambda same: same


def replacing(module: object, name: str, value: object) -> Variant:
    return Variant(lambda: patch.object(module, name, value))


def _without_landmarks(problem: Problem) -> Problem:
    pool = problem.pool
    kept = np.flatnonzero(is_straight(pool.groups))
    groups = [group for group in pool.groups if group.kind != "landmark"]
    narrow = ArrayPool(pool.take(np.arange(pool.size))[:, kept], groups)
    return replace(problem, pool=narrow, held_out=problem.held_out[:, kept])


VARIANTS = {
    "No hinge solve": replacing(serving, "RADIUS", 0.0),
    "No surroundings": replacing(dense, "SURROUNDING_SIGNAL", 1e-6),
    "No landmarks": Variant(pose=_without_landmarks),
    "No offsets": replacing(pseudolabels, "BALANCING", 0.0),
    "No aim at the lead": replacing(serving, "LEAD_SHARE", 0.0),
    "No covering": replacing(band, "_covered", lambda *given: given[-1]),
    "No exploring": replacing(band, "MOST_EXPLORING", 0.0),
    "No sparse guide": replacing(epoch, "fit_sparse_guide", lambda *_: None),
    "No names": Variant(pose=lambda problem: replace(problem, names=None)),
}


def f1_after_labels(problem: Problem, variant: Variant, seeds: range) -> list[float]:
    problem, figures = variant.pose(problem), []
    for seed in seeds:
        run = problem.start(seed)
        with variant.change():
            label_quickly_until(run, LABELS)
        figures.append(problem.f1(classify(run.fits[-1].decision.scores(problem.held_out))))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=6)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    kinds = [[load(options.data, name) for name in SETS[kind]] for kind in options.only]

    def measure(variant: Variant) -> list[np.ndarray]:
        return [
            np.ravel([f1_after_labels(each, variant, seeds) for each in kind]) for kind in kinds
        ]

    whole = measure(Variant())
    print("| |", " | ".join(options.only), "|\n" + "|---" * (len(kinds) + 1) + "|")
    print("| Whole |", " | ".join(f"{each.mean():.3f}" for each in whole), "|", flush=True)
    for name in options.variants:
        changes = map(np.subtract, measure(VARIANTS[name]), whole)
        cells = (
            f"{c.mean():+.3f} ± {c.std() / len(c) ** 0.5:.3f}" * c.any().item() for c in changes
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
