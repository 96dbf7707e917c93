"""Each class's true share of the pool, and of groups of its rows.

This is the regression estimator of survey sampling. Answered rows count as they are. The others get
the model's mean probability, plus the mean by which that falls short on the answered rows. So
whatever the model gets wrong is taken back out, and a better model only narrows the interval.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from sparseband.arrays import Block, Indices, Probabilities, Vector
from sparseband.learner.audits.answers import Counted
from sparseband.learner.audits.correction import correct
from sparseband.learner.audits.sampling import chances, sizes
from sparseband.learner.audits.shares import TAIL

_Z = float(ndtri(1 - TAIL))


class Rows(NamedTuple):
    probabilities: Probabilities
    groups: Indices  # each row's number among the groups


@dataclass(frozen=True)
class Prevalence:
    rows: int
    answered: int
    # Shape (5, classes): the value, which is NaN with no answer; the low and high ends; and the
    # ends if no skipped row were of the class, and if all were.
    shares: Block


def estimate_prevalence(
    counted: Counted, drawn: Rows, others: Rows, group_rows: Indices
) -> tuple[Prevalence, list[Prevalence]]:
    """Of the pool, and of each group.

    `drawn` has the counted draws. `others` has all other rows, or a simple random sample of them.
    """
    answered, classes = counted.answered, drawn.probabilities.shape[1]
    fitted = np.empty(drawn.probabilities.shape)
    fitted[answered], rest = correct(
        drawn.probabilities[answered],
        counted.labels[answered],
        counted.weights[answered],
        np.vstack([others.probabilities, drawn.probabilities[~answered]]),
    )
    unseen, fitted[~answered] = np.split(rest, [len(others.groups)])
    answers = np.eye(classes)[counted.labels]
    weights = 1 / chances(counted.strata, counted.stratum_of)[counted.stratum_of]
    answer_weights = counted.weights

    def of_group(group: int | None, rows: int) -> Prevalence:
        inside, beside = ((each.groups == group) | (group is None) for each in (drawn, others))
        seen, skipped = inside & answered, inside & ~answered
        sample = _Sample(rows, answers[seen], fitted[seen], answer_weights[seen], unseen[beside])
        strata = counted.stratum_of if group is None else np.zeros(len(answers), np.intp)
        like_the_rest = replace(sample, unseen=np.vstack([sample.unseen, fitted[skipped]]))
        value, low, high = lowest = highest = like_the_rest.shares(strata[seen])
        if skipped.any():
            supposed = (np.where(answered[:, None], answers, end)[inside] for end in (0, 1))
            lowest, highest = (
                _Sample(rows, each, fitted[inside], weights[inside], sample.unseen).shares(
                    strata[inside]
                )
                for each in supposed
            )
        value = (value / value.sum()).clip(low, high)  # rare classes may have been raised to zero
        ends = [low, high, np.minimum(low, lowest[1]), np.maximum(high, highest[2])]
        return Prevalence(rows, int(seen.sum()), np.array([value, *ends]))

    groups = [of_group(group, rows) for group, rows in enumerate(group_rows.tolist())]
    return of_group(None, int(sizes(counted.strata).sum())), groups


def answers_to_halve(answered: int, rows: int) -> int:
    """How many more halve a width, which goes with the root of 1 / answered - 1 / rows."""
    return math.ceil(4 * answered * rows / (rows + 3 * answered)) - answered


@dataclass(frozen=True)
class _Sample:
    rows: int
    answers: Block  # one-hot
    fitted: Block
    weights: Vector
    unseen: Block  # the fitted values of the rows with no answer, or of a sample of them

    def shares(self, stratum_of: Indices) -> Block:
        """The values, low ends and high ends. What is in doubt is the share of the unseen rows."""
        known, left = self.answers.sum(axis=0), self.rows - len(self.answers)
        if left and np.sum(self.weights > 1) > 1:
            among_unseen = self._among_unseen(left, stratum_of)
        else:
            guess = known / len(self.answers) if len(self.answers) else known + np.nan
            among_unseen = np.array([guess, 0 * known, 0 * known + 1])
        return np.asarray((known + left * among_unseen) / self.rows)

    def _among_unseen(self, left: int, stratum_of: Indices) -> Block:
        stands_for = np.maximum(self.weights - 1, 0)
        parts = stands_for / stands_for.sum()
        sways = np.sqrt(self.weights * stands_for) / stands_for.sum()
        value, variance, residuals = 0.0, 0.0, self.answers
        if len(self.unseen) >= min(left, len(self.answers)):  # else the answers alone say more
            value, residuals = self.unseen.mean(axis=0), self.answers - self.fitted
            variance = self.unseen.var(axis=0) * (1 / len(self.unseen) - 1 / left)
        value = (value + parts @ residuals).clip(0, 1)
        errors = sways[:, None] * _centred(residuals, parts, stratum_of)
        variance += (errors**2).sum(axis=0)
        # As in Wilson's interval, the variance is that which would hold at each end.
        quantile = stdtrit(max(1 / (parts @ parts) - 1, 1), 1 - TAIL)
        skew = _Z**2 / 2 * (errors**3).sum(axis=0) / (variance + 1e-30)
        reach = np.sqrt(quantile**2 * variance + skew**2)
        # A model that made no mistake on these answers may still make some.
        down, up = (_unnoticed(kind, parts, sways) for kind in (self.answers, 1 - self.answers))
        low = value - np.maximum(reach - skew, value * down)
        high = value + np.maximum(reach + skew, (1 - value) * up)
        return np.array([value, low, high]).clip(0, 1)


def _centred(residuals: Block, parts: Vector, stratum_of: Indices) -> Block:
    """Less the mean of their stratum, where it has one to speak of, and scaled for that loss."""
    centred = (residuals - parts @ residuals) / np.sqrt(1 - parts @ parts + 1e-12)
    counts = np.bincount(stratum_of)
    if len(counts) > 1 and counts.min() > 1:
        for stratum, count in enumerate(counts):
            own = residuals[stratum_of == stratum]
            centred[stratum_of == stratum] = (own - own.mean(axis=0)) / np.sqrt(1 - 1 / count)
    return np.asarray(centred)


def _unnoticed(kind: Block, parts: Vector, sways: Vector) -> Vector:
    """Wilson's bound on a rate, when it was zero among the answers of a kind."""
    effective = (parts @ kind) ** 2 / (sways**2 @ kind + 1e-30)
    return np.asarray(_Z**2 / (_Z**2 + effective))
