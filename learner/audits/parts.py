"""Accuracy on a part of the pool that has strata of its own, such as the new rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparseband.learner.audits.answers import Counted
from sparseband.learner.audits.sampling import Stratum, sizes
from sparseband.learner.audits.shares import Rows, share


@dataclass(frozen=True)
class Part:
    rows: int
    answered: int
    skipped: int
    accuracy: tuple[float, float, float] | None  # with its two ends; None before an answer


def estimate_part(counted: Counted, belongs: Callable[[Stratum], bool]) -> Part:
    strata = np.array([belongs(stratum) for stratum in counted.strata])
    drawn = strata[counted.stratum_of]
    answered, accuracy = drawn & counted.answered, None
    if answered.any():
        weights = np.maximum(counted.stratum_weights, 1)
        right = counted.labels == counted.predictions
        hits, misses = (
            Rows.among([answered & side], weights[counted.stratum_of], [weights[strata].max()])
            for side in (right, ~right)
        )
        value, low, high = share(hits, misses)[:, 0].tolist()
        accuracy = value, low, high
    rows = int(sizes(counted.strata) @ strata)
    return Part(rows, int(answered.sum()), int(drawn.sum() - answered.sum()), accuracy)
