"""A vector column, whose numbers are features as they stand."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from sparseband.arrays import Matrix
from sparseband.features.encoder import Encoder, Feature
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column


class VectorEncoder(Encoder):
    type: Literal["vector"] = "vector"
    column: str
    width: PositiveInt
    sparse: bool

    def reads(self) -> list[str]:
        return [self.column]

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [("vector", self.width)]

    def encode(self, batch: Batch) -> list[Matrix]:
        return [batch.vectors[self.column].astype(np.float32, copy=False)]

    def feature(self, kind: GroupKind, index: int) -> Feature:
        return Feature(f"{self.column}[{index}]", self.column, kind, slope=1.0)

    def is_sparse(self) -> bool:
        return self.sparse


def fit_vector(column: Column, sample: Batch) -> VectorEncoder | None:
    vectors = sample.vectors[column.name]
    highest, lowest = vectors.max(axis=0), vectors.min(axis=0)
    if not np.sum(highest != lowest):
        return None
    return VectorEncoder(column=column.name, width=vectors.shape[1], sparse=column.sparse)
