"""Sets with tags: the public ones, and more that are made from sets with classes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparseband.arrays import Marks, Matrix
from sparseband.features.featurizer import featurize_texts, fit_featurizer
from sparseband.learner.contract import Descriptions, Outcome, TagGuesses, TagLabels, TagTask
from sparseband.learner.pool import ArrayPool
from sparseband.learner.settings import Settings
from sparseband.learner.tags.epoch import close_epoch
from sparseband.tables.batch import Batch
from sparseband.tables.reading import open_table
from sparseband.tables.schema import Column

MOST_ROWS, BATCH = 3000, 10


@dataclass(frozen=True)
class Problem:
    pool: ArrayPool
    truth: Marks
    held_out: Matrix
    held_out_truth: Marks
    names: Descriptions | None

    def answer(
        self, checkpoints: list[int], settings: Settings, guesses: TagGuesses | None = None
    ) -> list[Outcome]:
        """The fits at these numbers of answers, with a fit after every batch."""
        rows, kept = np.empty(0, np.intp), []
        while len(rows) <= checkpoints[-1]:
            labels, none = TagLabels(rows, self.truth[rows]), rows[:0]
            outcome = close_epoch(
                TagTask(settings, self.pool, labels, none, descriptions=self.names, guesses=guesses)
            )
            kept += [outcome] * (len(rows) in checkpoints)
            rows = np.append(rows, outcome.band.rows[:BATCH])
        return kept


def load(data: Path, name: str, seed: int) -> Problem:
    """`SET+N` joins one to three texts from N classes of a set, and has their classes as tags."""
    stem, _, classes = name.partition("+")
    random = np.random.default_rng(seed)
    cells = open_table(data / f"{stem}.csv").sample(10 * MOST_ROWS).cells
    texts, given = cells["text"], [(cell or "").split(";") for cell in cells["label"]]
    if classes:
        kept = random.permutation(sorted(set(cells["label"])))[: int(classes)]
        usable = np.flatnonzero(np.isin(cells["label"], kept))
        rows = random.permutation(usable)
        joined = np.split(rows, np.cumsum(random.integers(1, 4, len(rows) // 3)))[:-1]
        texts = [" ".join(texts[row] for row in each) for each in joined]
        given = [[given[row][0] for row in each] for each in joined]
    order = random.permutation(len(texts))[:MOST_ROWS]
    tags = sorted({tag for row in given for tag in row} - {""})
    truth = np.array([np.isin(tags, given[row]) for row in order], np.int8)
    batch = Batch(list(map(str, order)), {"text": [texts[row] for row in order]}, {})
    held = len(order) * 3 // 10
    featurizer = fit_featurizer(
        [Column(name="text", kind="text")], batch.take(range(held, len(order)))
    )
    features = featurizer.transform(batch)
    named = featurize_texts(featurizer, [tag.replace("_", " ") for tag in tags])
    names = Descriptions(named, np.arange(len(tags)), np.ones(len(tags), bool))
    pool = ArrayPool(features[held:], featurizer.groups)
    return Problem(pool, truth[held:], features[:held], truth[:held], names)


def f1_scores(truth: Marks, called: np.ndarray) -> tuple[float, float]:
    """Micro, and macro."""
    hits, sizes = 2 * (truth * called).sum(axis=0), truth.sum(axis=0) + called.sum(axis=0)
    return hits.sum() / sizes.sum(), float(np.mean(hits / np.maximum(sizes, 1)))
