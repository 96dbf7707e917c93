"""An audit of tags: each one's precision and recall, and the F1 of all together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Marks, Vector
from sparseband.learner.audits.answers import Counted
from sparseband.learner.audits.estimates import ClassEstimates, Estimates, Forecast, Interval
from sparseband.learner.audits.sampling import chances, sizes
from sparseband.learner.audits.shares import TAIL, Rows, share
from sparseband.learner.tags import ABSENT, PRESENT, UNKNOWN

NO_TAG = -2  # the prediction of the strata whose rows get none
RESAMPLES = 400

Called = NDArray[np.bool_]  # (rows, tags)


@dataclass(frozen=True)
class TagEstimates(Estimates):
    """A row counts toward `accuracy` if all of its tags are right."""

    micro_f1: Interval | None
    macro_f1: Interval | None


def rarest_tags(called: Called, ranks: Vector) -> Indices:
    """What to stratify by, so that a rare tag's rows get their turn."""
    return np.where(called.any(axis=1), np.where(called, ranks, np.inf).argmin(axis=1), NO_TAG)


def is_right(marks: Marks, called: Called) -> NDArray[np.bool_]:
    return np.asarray(((marks == UNKNOWN) | ((marks == PRESENT) == called)).all(axis=1))


def estimate_tags(
    counted: Counted, marks: Marks, called: Called, shares: Vector, reaches: Called
) -> TagEstimates:
    """`shares` has each tag's predicted share of the pool. `reaches` is (tags, strata), and says
    where the rows that are given a tag can lie.

    An unknown mark is left out as a skipped row is, and widens the ends that allow for skips.
    """

    def figures(weights: Vector, told: Marks) -> Vector:
        return _figures(np.maximum(weights, 1), counted.stratum_of, told, called, shares, reaches)

    seen = worst = best = figures(counted.stratum_weights, marks)
    if (unknown := marks == UNKNOWN).any():
        every = 1 / chances(counted.strata, counted.stratum_of)
        worst, best = (figures(every, np.where(unknown, each, marks)) for each in (~called, called))
    ends = np.vstack([seen, np.fmin(seen[1], worst[1]), np.fmax(seen[2], best[2])])
    accuracy, micro, macro, *by_tag = (
        None if np.isnan(column[0]) else Interval(*column.tolist()) for column in ends.T
    )
    assert accuracy is not None
    answers, answered = np.sum(marks == PRESENT, axis=0).tolist(), int(counted.answered.sum())
    each = zip(shares.tolist(), answers, by_tag, by_tag[len(shares) :], strict=False)
    tags = [ClassEstimates(*fields) for fields in each]
    return TagEstimates(
        answered, len(marks) - answered, counted.complete, accuracy, tags, [], micro, macro
    )


def forecast_tags(counted: Counted, found: Estimates, size: int) -> Forecast:
    """Widths shrink as the sampling error of a mean does."""
    rows = sizes(counted.strata).sum()
    shrinkage = np.sqrt(
        max(1 / size - 1 / rows, 0) / max(1 / len(counted.labels) - 1 / rows, 1e-12)
    )

    def widths(intervals: Sequence[Interval | None]) -> list[float | None]:
        return [float(shrinkage * (each.high - each.low)) if each else None for each in intervals]

    return Forecast(
        widths([found.accuracy])[0] or 0.0,
        widths([tag.precision for tag in found.classes]),
        widths([tag.recall for tag in found.classes]),
    )


def _figures(
    stratum_weights: Vector,
    stratum_of: Indices,
    marks: Marks,
    called: Called,
    shares: Vector,
    reaches: Called,
) -> Vector:
    """Values, low ends and high ends: accuracy, micro and macro F1, each precision, each recall."""
    weights, heaviest = stratum_weights[stratum_of], stratum_weights.max()
    within = np.max(stratum_weights * reaches, axis=1)
    hits, false = ((called & (marks == mark)).T for mark in (PRESENT, ABSENT))
    missed = (~called & (marks == PRESENT)).T
    right, answered = is_right(marks, called), (marks != UNKNOWN).any(axis=1)
    rows = (Rows.among((kind & answered)[None], weights, heaviest) for kind in (right, ~right))
    return np.hstack(
        [
            share(*rows),
            _f1(hits, false | missed, weights, shares > 0),
            share(Rows.among(hits, weights, within), Rows.among(false, weights, within)),
            share(Rows.among(hits, weights, within), Rows.among(missed, weights, heaviest)),
        ]
    )


def _f1(hits: Called, errors: Called, weights: Vector, is_given: NDArray[np.bool_]) -> Vector:
    """(3, 2): micro and macro, by a Bayesian bootstrap of whole rows, whose tags go together.

    A tag with few draws has had no chance to show a mistake, or a hit, so each end makes one up.
    """
    random = np.random.default_rng(0)  # a question has one answer
    unseen = np.sqrt(1 - 1 / weights)[:, None]  # a draw that stands for itself alone is certain
    resampled = weights[:, None] * (
        1 + unseen * (random.exponential(size=(len(weights), RESAMPLES)) - 1)
    )
    good, bad = 2 * hits @ resampled, errors @ resampled
    made_up = (weights.mean() - 1) * random.exponential(size=good.shape)
    once = made_up[0]
    counts = 2 * hits @ weights, errors @ weights
    matters = is_given | (counts[1] > 0)  # or nothing says that the pool has the tag
    if not (shown := counts[0] + counts[1] > 0).any():
        return np.full((3, 2), np.nan)

    def ratio(part: Vector, rest: Vector) -> Vector:
        return np.asarray(part / np.maximum(part + rest, 1e-12))

    values = ratio(counts[0].sum(), counts[1].sum()), ratio(*counts)[shown].mean()
    lows = (
        ratio(good.sum(axis=0), bad.sum(axis=0) + once),
        ratio(good, bad + made_up)[matters].mean(axis=0),
    )
    highs = (
        ratio(good.sum(axis=0) + 2 * once, bad.sum(axis=0)),
        ratio(good + made_up * is_given[:, None], bad)[matters].mean(axis=0),
    )
    low, high = np.quantile(lows, TAIL, axis=1), np.quantile(highs, 1 - TAIL, axis=1)
    return np.array([values, np.minimum(low, values), np.maximum(high, values)])
