"""What else an audit's answers can tell: about probabilities, and about another model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector
from sparseband.learner.audits.answers import Counted
from sparseband.learner.audits.shares import Rows, share

CONFIDENCE_EDGES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0)


@dataclass(frozen=True)
class Range:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class ConfidenceBin:
    """The rows whose predicted class has a probability between two edges."""

    lowest: float
    highest: float
    answers: int
    share: float  # of the pool
    claimed: float  # their mean probability
    right: Range  # the share of them that is predicted rightly


@dataclass(frozen=True)
class CalibrationCheck:
    claimed: float  # the accuracy that the probabilities promise
    right: Range
    bins: list[ConfidenceBin]

    @property
    def verdict(self) -> Literal["consistent", "overconfident", "underconfident"]:
        if self.claimed > self.right.high:
            return "overconfident"
        return "underconfident" if self.claimed < self.right.low else "consistent"


@dataclass(frozen=True)
class Comparison:
    accuracy: Range  # of the other model
    difference: Range  # its accuracy less the audited model's
    mended: int  # answered draws that only the other model gets right
    broken: int  # those that only the audited one does


def check_calibration(counted: Counted, confidences: Vector) -> CalibrationCheck:
    """`confidences` has, for each draw, the probability that the model gave its prediction."""
    weights, confidences = counted.weights, confidences[: len(counted.labels)]
    right = counted.labels == counted.predictions
    bin_of = np.digitize(confidences, CONFIDENCE_EDGES[1:-1])
    bins = []
    for number in np.unique(bin_of[counted.answered]).tolist():
        inside = counted.answered & (bin_of == number)
        # The strata are cut by confidence too, so only those that reach into the bin can add to it.
        heaviest = counted.stratum_weights[counted.stratum_of[bin_of == number]].max()
        bins.append(
            ConfidenceBin(
                lowest=CONFIDENCE_EDGES[number],
                highest=CONFIDENCE_EDGES[number + 1],
                answers=int(inside.sum()),
                share=float(weights @ inside / weights.sum()),
                claimed=float(np.average(confidences, weights=weights * inside)),
                right=_share_of(right, weights * inside, heaviest),
            )
        )
    overall = _share_of(right, weights, counted.stratum_weights.max())
    return CalibrationCheck(float(np.average(confidences, weights=weights)), overall, bins)


def compare(counted: Counted, audited: Indices, other: Indices) -> Comparison:
    """Another model with the audited one, given their predictions for each draw.

    Only the rows on which the two differ bear on the difference, so its interval is far narrower
    than those of the two accuracies suggest.
    """
    was_right, is_right = (
        counted.labels == each[: len(counted.labels)] for each in (audited, other)
    )
    mended, broken = is_right & ~was_right, was_right & ~is_right
    accuracy, gain, loss = (
        _share_of(kind, counted.weights, counted.stratum_weights.max())
        for kind in (is_right, mended, broken)
    )
    # The ends of a difference, from the ends of its terms (Newcombe, 1998).
    value = gain.value - loss.value
    low = value - float(np.hypot(gain.value - gain.low, loss.high - loss.value))
    high = value + float(np.hypot(gain.high - gain.value, loss.value - loss.low))
    return Comparison(accuracy, Range(value, low, high), int(mended.sum()), int(broken.sum()))


def _share_of(kind: NDArray[np.bool_], weights: Vector, heaviest: float) -> Range:
    part, rest = (Rows.among(members[None], weights, heaviest) for members in (kind, ~kind))
    return Range(*share(part, rest)[:, 0].tolist())
