"""A vector column, whose numbers are features as they stand."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt
from scipy.sparse import csr_array

from sparseband.arrays import Matrix, dense
from sparseband.features.encoder import Encoder, Feature
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column


class VectorEncoder(Encoder):
    type: Literal["vector"] = "vector"
    column: str
    width: PositiveInt
    sparse: bool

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
    first = dense(vectors[:1])
    if isinstance(vectors, csr_array):
        varies = any((vectors[[row]] != vectors[:1]).nnz for row in range(1, len(sample)))
    else:
        varies = any((row != first).any() for row in vectors)
    if not varies:
        return None
    return VectorEncoder(column=column.name, width=vectors.shape[1], sparse=column.sparse)
