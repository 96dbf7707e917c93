"""A row's novelty: the share of held-out rows of the pool that are less strange than it.

Each view's distance, and the model's doubt if it is given, becomes a rank among the held-out rows.
Fisher's method joins the ranks, and the result is ranked once more, so it is a conformal p-value.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, model_validator

from sparseband.arrays import Scores, Vector
from sparseband.container import Format
from sparseband.features.encoded import Encoded
from sparseband.features.encoder import Floats, Packed, Stored, require
from sparseband.learner.novelty.confidence import confidences
from sparseband.model.novelty.views import View, Words, fit_views

_FORMAT = Format("sparseband novelty", 1)
KNOTS = 1 - np.linspace(1, 0, 150) ** 2  # shares of the held-out rows, closest near the top
KNOT_BITS = 10  # knots are no closer than this precision, so rounding errors move no rank far


class Ranks(Stored):
    """For each knot, the share of the held-out rows that lie below it."""

    knots: Floats
    shares: Floats

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.knots.shape == self.shares.shape == (len(self.knots),), "a share a knot")
        require(bool(((self.shares >= 0) & (self.shares < 1)).all()), "shares below 1")
        return self

    @classmethod
    def among(cls, values: Vector) -> Self:
        fractions, exponents = np.frexp(values)
        rounded = np.ldexp(np.ceil(np.ldexp(fractions, KNOT_BITS)), exponents - KNOT_BITS)
        knots = np.unique(np.quantile(rounded, KNOTS, method="higher"))
        knots = np.append(knots, knots[-1] + max(float(values.std()), 1e-3))
        return cls(knots=knots, shares=np.sort(rounded).searchsorted(knots) / (len(values) + 1))

    def of(self, values: Vector) -> Vector:
        return np.asarray(np.interp(values, self.knots, self.shares))


class Reference(Packed):
    """What is kept of a pool. It owes nothing to labels, so the models of one pool share it."""

    FORMAT = _FORMAT

    views: list[View]
    ranks: list[Ranks]  # for each distance that the views give
    held_out: int  # how many rows the ranks are among

    def surprise(self, rows: Encoded) -> Vector:
        return _surprise(self.ranks, _distances(self.views, rows), rows)

    @property
    def bytes_in_use(self) -> int:
        shapes = (view.prototypes.shape for view in self.views if isinstance(view, Words))
        return 4 * sum(a * b for a, b in shapes) + 8 * sum(v.prototypes.size for v in self.views)

    @property
    def words(self) -> dict[str, list[str]]:
        """By column, those that the featurizer must go on counting."""
        return {view.column: view.terms for view in self.views if isinstance(view, Words)}


class Scale(Packed):
    """What is one model's own."""

    FORMAT = _FORMAT

    doubts: Ranks | None  # None where its confidence plays no part
    totals: Ranks
    slope: PositiveFloat | None = None  # with `catch_all`, what makes confidences of its scores
    catch_all: NonNegativeInt | None = None


class Detector(Stored):
    reference: Reference
    scale: Scale

    def of(self, rows: Encoded, confidence: Vector | None = None) -> Vector:
        """It needs the rows' confidences if the scale was fitted with some."""
        total = _total(self.reference.surprise(rows), self.scale.doubts, confidence)
        return self.scale.totals.of(total)

    def of_scored(self, rows: Encoded, scores: Scores) -> Vector:
        """For a classifier, from its scores."""
        slope, catch_all = self.scale.slope, self.scale.catch_all
        return self.of(rows, confidences(scores, slope, catch_all) if slope else None)


def fit_reference(rows: Encoded, held_out: Encoded, embeddings: bool = True) -> Reference:
    """Of two random parts of the pool's distinct rows."""
    views = list(fit_views(rows, embeddings))
    ranks = [Ranks.among(each) for each in _distances(views, held_out)]
    return Reference(views=views, ranks=ranks, held_out=held_out.features.shape[0])


def fit_scale(surprise: Vector, confidence: Vector | None = None, **fields: Any) -> Scale:
    """Of the held-out rows."""
    doubts = None if confidence is None else Ranks.among(1 - confidence)
    return Scale(doubts=doubts, totals=Ranks.among(_total(surprise, doubts, confidence)), **fields)


def _distances(views: Sequence[View], rows: Encoded) -> list[Vector]:
    return [each for view in views for each in view.distances(rows)]


def _surprise(ranks: Sequence[Ranks], distances: Sequence[Vector], rows: Encoded) -> Vector:
    parts = (-np.log1p(-each.of(far)) for each, far in zip(ranks, distances, strict=True))
    return sum(parts, np.zeros(rows.features.shape[0]))


def _total(surprise: Vector, doubts: Ranks | None, confidence: Vector | None) -> Vector:
    if doubts is None or confidence is None:
        return surprise
    return surprise - np.log1p(-doubts.of(1 - confidence))
