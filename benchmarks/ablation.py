"""What each part of `adaptive` buys: its F1 after 100 labels, with one part changed at a time.

    uv run python -m benchmarks.ablation DATA [--runs N] [--only SET …] [--variants NAME …]

DATA is the folder that docs/label-efficiency.md describes. A figure is the F1 of the rarer of two
classes, or the mean F1 of more, on rows that the learner never saw.
"""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.simulation import Simulation
from sparseband.arrays import Indices, Matrix
from sparseband.features.featurizer import featurize_texts, fit_featurizer
from sparseband.learner.contract import Descriptions
from sparseband.learner.decision import classify
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from sparseband.learner.strategies.adaptive import band, epoch, pseudolabels, smoothing, solve
from sparseband.planted import plant
from sparseband.tables.reading import open_table

SETS = {
    "texts, many classes": ("ag_news", "trec", "banking77"),
    "tables, many classes": ("optdigits", "satimage", "splice"),
    "texts, two classes": ("sms_spam", "youtube_spam", "ag_news_scitech", "nagtegaal_nudging"),
    "tables, two classes": ("spambase", "adult", "mushroom"),
    "planted": ("planted",),
}
MOST_ROWS, LABELS = 5000, 100


@dataclass(frozen=True)
class Problem:
    pool: ArrayPool
    truth: Indices
    held_out: Matrix
    held_out_truth: Indices
    names: Descriptions | None = None


@dataclass(frozen=True)
class Variant:
    change: Callable[[], AbstractContextManager] = nullcontext
    # From the class numbers, the class that each name is given to. None leaves the names out.
    naming: Callable[[Indices], Indices | None] | None = None


def replacing(module: object, name: str, value: object) -> Variant:
    return Variant(lambda: patch.object(module, name, value))


def _first_half_rotated(classes: Indices) -> Indices:
    half = len(classes) // 2
    return np.append(np.roll(classes[:half], 1), classes[half:])


VARIANTS = {
    "whole": Variant(),
    "no hinge solve": replacing(solve, "RADIUS", 0.0),
    "no smoothing": replacing(pseudolabels, "neighbour_share", lambda *_: 0.0),
    "no self-training": replacing(smoothing, "_self_trained", lambda _, same: same),
    "no offsets": replacing(pseudolabels, "_f1_offsets", lambda _, p, __: np.zeros(p.shape[1])),
    "no covering": replacing(
        band, "_covering_order", lambda _, gaps, *__: np.arange(len(gaps))[: band.BAND_ROWS]
    ),
    "no exploring": replacing(band, "MOST_EXPLORING", 0.0),
    "no sparse guide": replacing(epoch, "fit_sparse_guide", lambda *_: None),
    "no names": Variant(naming=lambda _: None),
    "all names swapped": Variant(naming=lambda classes: np.roll(classes, 1)),
    "half the names swapped": Variant(naming=_first_half_rotated),
}


def load(data: Path, name: str) -> Problem:
    if name == "planted":
        world = plant(2 * MOST_ROWS, 300, 10, held_out=0, seed=0)
        rows, truth = world.pool, (world.pool @ world.weights > 0).astype(np.intp)
        return Problem(
            ArrayPool(rows[:MOST_ROWS]), truth[:MOST_ROWS], rows[MOST_ROWS:], truth[MOST_ROWS:]
        )
    table = open_table(data / f"{name}.csv")
    batch = table.sample(MOST_ROWS)
    names, truth = np.unique(np.array(batch.cells["label"], str), return_inverse=True)
    if len(names) == 2 and truth.mean() > 0.5:
        names, truth = names[::-1], 1 - truth
    featurizer = fit_featurizer([each for each in table.columns if each.name != "label"], batch)
    features = featurizer.transform(batch)
    test, pool = np.split(np.random.default_rng(0).permutation(len(truth)), [len(truth) * 3 // 10])
    problem = Problem(
        ArrayPool(features[pool], featurizer.groups), truth[pool], features[test], truth[test]
    )
    if "text" not in batch.cells or len(names) == 2:
        return problem
    texts = featurize_texts(featurizer, [name.replace("_", " ") for name in names])
    return replace(problem, names=Descriptions(texts, np.arange(len(names)), names != ""))


def f1_after_labels(problem: Problem, variant: Variant, seed: int) -> float:
    classes, names = int(problem.truth.max()) + 1, problem.names
    if names and variant.naming:
        owners = variant.naming(names.classes)
        names = None if owners is None else replace(names, classes=owners)
    run = Simulation(
        Settings(seed=seed), problem.pool, problem.truth.take, classes, descriptions=names
    )
    if classes == 2:  # one known example of each, as from a search
        random = np.random.default_rng(seed)
        run.reveal(int(random.choice(np.flatnonzero(problem.truth == each))) for each in (0, 1))
    with variant.change():
        # The questions do not depend on the served model, so only the last one is made in full.
        with patch.multiple(solve, MOST_WEIGHTS=1, RADIUS=0.0):
            run.label_until(LABELS - 10)
        run.label_until(LABELS)
    called = classify(run.fits[-1].decision.scores(problem.held_out))
    average = "binary" if classes == 2 else "macro"
    return float(f1_score(problem.held_out_truth, called, average=average))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[n for names in SETS.values() for n in names])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()

    figures: dict[tuple[str, str], list[float]] = {}  # by variant and kind of set
    for kind, names in SETS.items():
        for name in (name for name in names if name in options.only):
            problem = load(options.data, name)
            for label in options.variants:
                if problem.names or not VARIANTS[label].naming:
                    runs = [
                        f1_after_labels(problem, VARIANTS[label], s) for s in range(options.runs)
                    ]
                    figures.setdefault((label, kind), []).append(float(np.mean(runs)))
                    print(
                        f"{name:18} {label:23} {np.mean(runs):.3f} ± {np.std(runs):.3f}", flush=True
                    )

    print("\n| |", " | ".join(SETS), "|\n" + "|---" * (len(SETS) + 1) + "|")
    for label in options.variants:
        cells = [figures.get((label, kind)) for kind in SETS]
        print(f"| {label} |", " | ".join(f"{np.mean(c):.3f}" if c else "" for c in cells), "|")


if __name__ == "__main__":
    main()
