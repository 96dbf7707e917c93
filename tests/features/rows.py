"""Made-up rows, and the short way from rows to features."""

import numpy as np

from sparseband.arrays import dense
from sparseband.features.featurizer import fit_featurizer
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column

GARDEN = [
    "rose",
    "tulip",
    "spade",
    "compost",
    "seedling",
    "hedge",
    "prune",
    "mulch",
    "blossom",
    "trellis",
]
HARBOUR = [
    "anchor",
    "ferry",
    "buoy",
    "sailor",
    "mast",
    "tide",
    "cargo",
    "pier",
    "rudder",
    "lighthouse",
]
FILLER = ["the", "a", "of", "and", "near", "with", "today", "again", "very", "old", "new", "our"]


def batch_of(**columns):
    vectors = {name: cells for name, cells in columns.items() if not isinstance(cells, list)}
    cells = {name: cells for name, cells in columns.items() if isinstance(cells, list)}
    first = next(iter(columns.values()))
    rows = len(first) if isinstance(first, list) else first.shape[0]
    return Batch([str(row) for row in range(rows)], cells, vectors)


def fit(kind, cells):
    return fit_featurizer([Column(name="x", kind=kind)], batch_of(x=cells))


def thrice(*texts):
    """Each in three distinct rows, which is what makes its words features."""
    return [f"{text} {3 * place + n}" for place, text in enumerate(texts) for n in range(3)]


def fit_beside_numbers(kind, cells):
    """Rows that share a cell are then not copies of each other."""
    columns = [Column(name="x", kind=kind), Column(name="n", kind="number")]
    return fit_featurizer(columns, batch_of(x=cells, n=list(range(len(cells))))).without({"n"})


def names(featurizer, kind=None):
    groups = [
        group
        for group in featurizer.groups
        if group.kind == kind or not (kind or group.kind == "landmark")
    ]
    return [featurizer.name(i) for group in groups for i in range(group.start, group.stop)]


def active(featurizer, cell, kind=None):
    """The nonzero features of one cell of the column x, by name."""
    row = dense(featurizer.transform(batch_of(x=[cell])))[0]
    features = {index: featurizer.feature(index) for index in np.flatnonzero(row)}
    return {f.name: row[index] for index, f in features.items() if kind in (None, f.kind)}


def notes(count, seed=0):
    """Texts about a garden (even rows) or a harbour (odd rows)."""
    rng = np.random.default_rng(seed)
    subjects = [rng.choice((GARDEN, HARBOUR)[row % 2], 4) for row in range(count)]
    return [" ".join(rng.permutation([*words, *rng.choice(FILLER, 3)])) for words in subjects]


MIXED_COLUMNS = [
    Column(name="note", kind="text"),
    Column(name="price", kind="number"),
    Column(name="town", kind="category"),
    Column(name="seen", kind="date"),
    Column(name="position", kind="vector", width=3),
]


def mixed_records(count, seed=0):
    rng = np.random.default_rng(seed)
    start = np.datetime64("2024-01-01T00:00:00")
    return [
        {
            "note": f"{note} £{rng.integers(10, 99)}",
            "price": None if row % 7 == 3 else round(float(rng.lognormal(3, 1.5)), 2),
            "town": [None, "Aston", "Brill", "Cowes"][rng.integers(4)],
            "seen": str(start + np.timedelta64(rng.integers(9000), "h")),
            "position": (rng.integers(-40, 40, 3) / 8).tolist(),
        }
        for row, note in enumerate(notes(count, seed))
    ]
