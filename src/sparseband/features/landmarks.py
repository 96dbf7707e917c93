"""How near a row's numbers lie to each of some typical points of the pool.

A halfspace over these features can bend, as a radial basis function network does.
"""

import warnings
from collections.abc import Set
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from sparseband.arrays import Matrix
from sparseband.features.encoder import Encoder, Feature, Floats, require
from sparseband.features.numbers import NumberEncoder
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch

MOST_COLUMNS = 100  # among more, every row is about as far from every point
MOST_LANDMARKS = 128
LANDMARKS_ALONG_A_COLUMN = 8
ROWS_PER_LANDMARK = 15
FEWEST_ROWS = 5  # that a landmark is the mean of, so that it gives none of them away
MOST_ROWS = 4000
REACH = 6  # a landmark fades at about the distance of the one that is this many places away
NAMED_COLUMNS = 3


class LandmarkEncoder(Encoder):
    type: Literal["landmarks"] = "landmarks"
    numbers: NumberEncoder
    points: Floats  # (landmarks, columns), as `numbers.coordinates` gives them
    height: float  # a feature's value at its landmark

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.points.shape[1:] == (len(self.numbers.valued),), "a place in each column")
        require(len(self.points) > 1, "two landmarks or more")
        return self

    def _squared_distances(self, rows: Floats) -> Floats:
        from scipy.spatial.distance import cdist  # slow to import, and most models never need it

        return np.asarray(cdist(rows, self.points, "sqeuclidean"))

    @cached_property
    def width(self) -> float:
        distances = np.sort(self._squared_distances(self.points), axis=1)
        return float(np.median(distances[:, : REACH + 1][:, -1])) or 1.0

    def reads(self) -> list[str]:
        return [self.numbers.columns[place] for place in self.numbers.valued]

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [("landmark", len(self.points))]

    def encode(self, batch: Batch) -> list[Matrix]:
        distances = self._squared_distances(self.numbers.coordinates(batch))
        # The floor keeps out subnormal numbers, which slow every product that they enter.
        nearness = np.exp(-np.minimum(distances / self.width, 30))
        return [(self.height * nearness).astype(np.float32)]

    def without(self, columns: Set[str]) -> Self | None:
        """The same landmarks, seen in the other columns."""
        kept = [name not in columns for name in self.reads()]
        if not (any(kept) and (numbers := self.numbers.without(columns))):
            return None
        return self.replace(numbers=numbers, points=self.points[:, kept])

    def feature(self, kind: GroupKind, index: int) -> Feature:
        """Named by the columns in which it lies furthest from the middle."""
        point, names = self.points[index], self.reads()
        telling = np.argsort(-np.abs(point), kind="stable")[:NAMED_COLUMNS].tolist()
        cells = [f"{names[at]} = {self.numbers.spell(at, point[at])}" for at in sorted(telling)]
        more = ", …" * (len(names) > NAMED_COLUMNS)
        return Feature(f"near {', '.join(cells)}{more}", names[telling[0]], kind)


def fit_landmarks(numbers: NumberEncoder, sample: Batch) -> LandmarkEncoder | None:
    """The centres of k-means. Together they vary as much as the columns themselves."""
    from scipy.cluster.vq import kmeans2  # slow to import, and predicting never needs it

    if not 0 < len(numbers.valued) <= MOST_COLUMNS:
        return None
    random = np.random.default_rng(0)
    rows = random.permutation(np.unique(numbers.coordinates(sample), axis=0))[:MOST_ROWS]
    count = min(
        MOST_LANDMARKS, LANDMARKS_ALONG_A_COLUMN ** rows.shape[1], len(rows) // ROWS_PER_LANDMARK
    )
    if count <= REACH:
        return None
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which is left out below
        centres, members = kmeans2(rows, rows[:count], minit="matrix")
    points = centres[np.bincount(members, minlength=count) >= FEWEST_ROWS]
    if len(points) <= REACH:
        return None
    unscaled = LandmarkEncoder(numbers=numbers, points=points, height=1)
    height = np.linalg.norm(rows.std(axis=0)) / np.linalg.norm(unscaled.spread(sample))
    return unscaled.replace(height=float(height))
