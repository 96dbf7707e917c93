"""The ways in which a row can be far from the pool: in its words, its vectors and its cells.

Each view is fitted on some of the pool's rows, and keeps its own list of the words and values that
it knows. The featurizer's lists owe something to every row, so no row would be new to them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field, InstanceOf
from scipy.sparse import csr_array

from sparseband.arrays import Block, Matrix, Vector, dense
from sparseband.features.categories import CategoryEncoder
from sparseband.features.embeddings import EmbeddingEncoder
from sparseband.features.encoded import Encoded
from sparseband.features.encoder import Floats, Stored, require
from sparseband.features.numbers import SPREAD, NumberEncoder
from sparseband.features.privacy import FEWEST_ROWS
from sparseband.learner.novelty.prototypes import (
    FEWEST_MEMBERS,
    distances,
    fit_prototypes,
    squared_lengths,
)

MOST_TEXTS = 4  # columns, those with the most words
TEXT_PROTOTYPES, OTHER_PROTOTYPES = 200, 48
MOST_PROTOTYPE_CELLS = 500_000
MOST_CATEGORY_VALUES = 256
USUAL_RANGE = (0.005, 0.995)


def _finite(matrix: csr_array) -> csr_array:
    require(matrix.dtype.kind == "f" and bool(np.isfinite(matrix.data).all()), "finite floats")
    return matrix


Sparse: TypeAlias = Annotated[InstanceOf[csr_array], AfterValidator(_finite)]


class Words(Stored):
    """A text's angle to the nearest prototype, where unknown words point away from them all."""

    type: Literal["words"] = "words"
    column: str
    terms: list[str]
    weights: Floats  # for each term, and then for an unknown word
    prototypes: Sparse

    def distances(self, rows: Encoded) -> list[Vector]:
        points = _weighted_words(rows, self.column, self.terms, self.weights)
        return [1 - dense(points @ self._facing).max(axis=1).astype(np.float64)]

    @cached_property
    def _facing(self) -> Block:
        """Dense, as the commonest words are in nearly every prototype."""
        return np.ascontiguousarray(self.prototypes.T.toarray())


class Points(Stored):
    """A vector's distance to the nearest prototype, be it the user's own or an embedding."""

    type: Literal["points"] = "points"
    column: str
    origin: Floats  # taken off first, as an offset would swamp 32 bits. Empty for sparse vectors
    unit: float = Field(gt=0)
    prototypes: Floats | Sparse

    def distances(self, rows: Encoded) -> list[Vector]:
        points = _placed(_vectors(rows)[self.column], self.origin, self.unit)
        return [distances(points, self.prototypes)]


class Cells(Stored):
    """A table row's distance to the nearest prototype, and how much of it is out of bounds."""

    type: Literal["cells"] = "cells"
    values: dict[str, list[int]]  # by category column, the places of those that it knows
    bounds: Floats  # (2, numbers): the usual range of each
    prototypes: Floats

    def distances(self, rows: Encoded) -> list[Vector]:
        numbers, known = _numbers(rows), _known_values(rows, self.values)
        beyond = np.abs(numbers - numbers.clip(*self.bounds)).sum(axis=1, dtype=np.float64)
        beyond += sum(np.diff(each.indptr) == 0 for each in known)
        return [distances(_table(numbers, known), self.prototypes), beyond]


View: TypeAlias = Annotated[Words | Points | Cells, Field(discriminator="type")]


def fit_views(rows: Encoded, embeddings: bool) -> Iterator[View]:
    """`rows` are distinct, and in random order."""
    wordiest = sorted(rows.words, key=lambda column: -rows.words[column].known.nnz)
    yield from (_fit_words(rows, column) for column in wordiest[:MOST_TEXTS])
    embedded = {each.column for each, _ in rows.blocks if isinstance(each, EmbeddingEncoder)}
    for column, vectors in _vectors(rows).items():
        if embeddings or column not in embedded:
            yield _fit_points(column, vectors)
    if _numbers(rows).size or _categories(rows):
        yield _fit_cells(rows)


def _fit_words(rows: Encoded, column: str) -> Words:
    counts = rows.words[column]
    holders = np.bincount(counts.known.indices, minlength=len(counts.places))
    terms = [term for term, place in counts.places.items() if holders[place] >= FEWEST_ROWS]
    holders = np.append(holders[holders >= FEWEST_ROWS], 1)
    weights = (1 + np.log((1 + len(counts.lengths)) / (1 + holders))).astype(np.float32)
    prototypes = fit_prototypes(_weighted_words(rows, column, terms, weights), TEXT_PROTOTYPES)
    return Words(column=column, terms=terms, weights=weights, prototypes=csr_array(prototypes))


def _weighted_words(rows: Encoded, column: str, terms: Sequence[str], weights: Block) -> csr_array:
    """Of length 1, but for the part that the unknown words take."""
    counts = rows.words[column]
    points = counts.known[:, [counts.places[term] for term in terms]]
    unknown = counts.lengths - points.sum(axis=1)
    points.data = weights[points.indices]
    lengths = np.sqrt(squared_lengths(points) + unknown * weights[-1] ** 2)
    points.data /= np.repeat(lengths, np.diff(points.indptr))
    return points


def _fit_points(column: str, vectors: Matrix) -> Points:
    origin, unit = np.empty(0, np.float32), 1.0
    if not isinstance(vectors, csr_array):
        origin = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        origin *= len(vectors) >= FEWEST_MEMBERS
        unit = float(np.sqrt(np.mean(np.square(vectors - origin, dtype=np.float64)))) or 1.0
    prototypes = fit_prototypes(_placed(vectors, origin, unit), _affordable(len(origin)))
    return Points(column=column, origin=origin, unit=unit, prototypes=prototypes)


def _placed(vectors: Matrix, origin: Block, unit: float) -> Matrix:
    if isinstance(vectors, csr_array):
        wide = vectors.astype(np.float64)
        wide.data /= np.repeat(np.sqrt(squared_lengths(wide)).clip(1e-300), np.diff(wide.indptr))
        return wide
    with np.errstate(over="ignore"):
        points = vectors - origin
        points /= unit
    return np.asarray(points.clip(-1e6, 1e6, out=points))


def _fit_cells(rows: Encoded) -> Cells:
    numbers, values = _numbers(rows), {}
    for column, marks in _categories(rows).items():
        holders = np.bincount(marks.indices, minlength=marks.shape[1])
        values[column] = np.flatnonzero(holders >= FEWEST_ROWS).tolist()
    points = _table(numbers, _known_values(rows, values))
    # Rounded outward, since a quantile may be one row's cell.
    low, high = 4 * np.quantile(numbers, USUAL_RANGE, axis=0).reshape(2, -1)
    bounds = np.array([np.floor(low), np.ceil(high)], np.float32) / 4
    return Cells(
        values=values,
        bounds=bounds,
        prototypes=fit_prototypes(points, _affordable(points.shape[1])),
    )


def _affordable(width: int) -> int:
    return min(OTHER_PROTOTYPES, MOST_PROTOTYPE_CELLS // max(width, 1))


def _table(numbers: Block, known: Sequence[csr_array]) -> Block:
    most = MOST_CATEGORY_VALUES // max(len(known), 1) + 1  # the commonest come first
    return np.hstack([numbers, *(each[:, :most].toarray() / SPREAD / 2 for each in known)])


def _numbers(rows: Encoded) -> Block:
    """In deviations, with long tails drawn in. Dates are left out, as every new row's is new."""
    parts = [np.empty((rows.features.shape[0], 0), np.float32)]
    for encoder, blocks in rows.blocks:
        if isinstance(encoder, NumberEncoder):
            for block, places in ((blocks[0], encoder.valued), (blocks[2], encoder.marked)):
                undated = [encoder.columns[place] not in encoder.dates for place in places]
                parts.append(np.arcsinh(dense(block)[:, np.array(undated, bool)] / SPREAD))
    return np.hstack(parts)


def _categories(rows: Encoded) -> dict[str, csr_array]:
    return {
        encoder.column: csr_array(blocks[0])
        for encoder, blocks in rows.blocks
        if isinstance(encoder, CategoryEncoder) and encoder.part is None
    }


def _known_values(rows: Encoded, values: dict[str, list[int]]) -> list[csr_array]:
    marks = _categories(rows)
    return [marks[column][:, places] for column, places in values.items()]


def _vectors(rows: Encoded) -> dict[str, Matrix]:
    """By the column that they are, or that they are derived from."""
    return {
        encoder.reads()[0]: blocks[0]
        for encoder, blocks in rows.blocks
        if encoder.layout()[0][0] in ("vector", "embedding")
    }
