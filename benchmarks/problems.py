"""Labeled sets for the learner's benchmarks: the public ones, and more that are made from them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.simulation import Simulation
from sparseband.arrays import Indices, Matrix, Probabilities
from sparseband.features.featurizer import Featurizer, featurize_texts, fit_featurizer
from sparseband.learner.contract import Descriptions
from sparseband.learner.pool import ArrayPool
from sparseband.learner.refits import LABELS_PER_FIT
from sparseband.learner.settings import Settings
from sparseband.learner.sparsify import solve
from sparseband.planted import plant
from sparseband.tables.reading import open_table

MOST_ROWS = 5000


@dataclass(frozen=True)
class Problem:
    pool: ArrayPool
    truth: Indices
    held_out: Matrix
    held_out_truth: Indices
    names: Descriptions | None = None
    guesses: Indices | None = None  # (pool rows, 1)

    @property
    def classes(self) -> int:
        return int(self.truth.max()) + 1

    def start(self, seed: int) -> Simulation:
        """Two classes start from one known example of each, as from a search."""
        run = Simulation(
            Settings(seed=seed), self.pool, self.truth.take, self.classes, descriptions=self.names
        )
        if self.classes == 2:
            random = np.random.default_rng(seed)
            run.reveal(int(random.choice(np.flatnonzero(self.truth == each))) for each in (0, 1))
        return run

    def f1(self, called: Indices) -> float:
        """Of the rarer of two classes, or the mean over more."""
        average = "binary" if self.classes == 2 else "macro"
        return float(f1_score(self.held_out_truth, called, average=average))


def load(data: Path, name: str) -> Problem:
    """`SET/N` deals the classes into N broad ones, `SET:N` keeps N, and `SET?` flips coins."""
    if name == "planted":
        world = plant(MOST_ROWS, 300, 10, held_out=0, seed=0)
        return _split(world.pool, (world.pool @ world.weights > 0).astype(np.intp))
    if name == "distant":
        return _small_distant_classes()
    stem, change, count = re.fullmatch(r"(\w+)([/:?]?)(\d*)", name).groups()
    random, table = np.random.default_rng(1), open_table(data / f"{stem}.csv")
    batch = table.sample(10 * MOST_ROWS)
    names, truth = np.unique(np.array(batch.cells["label"], str), return_inverse=True)
    rows = np.arange(len(truth))
    if change == ":":
        kept = np.sort(random.permutation(len(names))[: int(count)])
        rows, names, truth = rows[np.isin(truth, kept)], names[kept], np.searchsorted(kept, truth)
    elif change == "/":
        truth = (random.permutation(len(names)) % int(count))[truth]
        names = np.array([f"#{number}" for number in range(int(count))])
    elif change == "?":
        truth = random.integers(len(names), size=len(truth))
    rows = random.permutation(rows)[:MOST_ROWS]
    batch, truth = batch.take(rows.tolist()), truth[rows]
    if len(names) == 2 and truth.mean() > 0.5:
        names, truth = names[::-1], 1 - truth
    columns = [each for each in table.columns if each.name not in ("label", "guess")]
    featurizer = fit_featurizer(columns, batch)
    problem = _split(featurizer.transform(batch), truth, featurizer.groups)
    if "guess" in batch.cells:
        numbers = {name: number for number, name in enumerate(names)}
        guesses = np.array([[numbers.get(cell, -1)] for cell in batch.cells["guess"]])
        problem = replace(problem, guesses=guesses[-problem.pool.size :])
    if "text" not in batch.cells:
        return problem
    texts = featurize_texts(featurizer, [name.replace("_", " ") for name in names])
    return replace(problem, names=Descriptions(texts, np.arange(len(names)), names != ""))


def label_quickly_until(run: Simulation, total: int) -> None:
    """The questions do not depend on the served model, so only the last one is made in full."""
    with patch.multiple(solve, MOST_WEIGHTS=1, MOST_EXAMPLES=100, GAP=np.inf):
        run.label_until(total - LABELS_PER_FIT)
    run.label_until(total)


def calibration_error(probabilities: Probabilities, truth: Indices) -> float:
    """Over ten groups of equal size: of the rarer of two classes, or of the likeliest of more."""
    if probabilities.shape[1] == 2:
        claimed, happened = probabilities[:, 1], truth
    else:
        claimed, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    groups = np.array_split(np.argsort(claimed, kind="stable"), 10)
    return float(np.mean([abs(claimed[group].mean() - happened[group].mean()) for group in groups]))


def _split(features: Matrix, truth: Indices, groups: list | None = None) -> Problem:
    held = len(truth) * 3 // 10
    return Problem(ArrayPool(features[held:], groups), truth[held:], features[:held], truth[:held])


def _small_distant_classes() -> Problem:
    """Four large classes that overlap, and four of half a percent each that lie apart."""
    random = np.random.default_rng(0)
    truth = random.choice(8, MOST_ROWS, p=[0.245] * 4 + [0.005] * 4)
    centres = random.standard_normal((8, 20)) * np.repeat([0.5, 1.5], 4)[:, None]
    return _split((centres[truth] + random.standard_normal((MOST_ROWS, 20))).astype("f4"), truth)


def labeled_sample(path: Path, most_rows: int) -> tuple[Featurizer, Matrix, Indices, Indices]:
    """A featurizer, the features, the classes numbered from the commonest, and their sizes."""
    table = open_table(path)
    batch = table.sample(most_rows)
    featurizer = fit_featurizer(table.columns, batch)
    features = featurizer.transform(batch)
    _, places, sizes = np.unique(batch.cells["label"], return_inverse=True, return_counts=True)
    classes = np.argsort(np.argsort(-sizes, kind="stable"), kind="stable")[places]
    return featurizer, features, classes, -np.sort(-sizes)
