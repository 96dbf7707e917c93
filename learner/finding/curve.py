"""What the recall curve says about the positives among the unread rows.

The test is that of Callaghan and Müller-Hansen (2020), "Statistical stopping criteria for automated
screening in systematic reviews". It takes each latest stretch of the reading as a random sample of
the rows that were unread when the stretch began, and asks whether it found too few positives for
many to be left.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.learner.finding.urn import RISK, chance_of_so_few, chances_of_so_few, most_left

_STRETCHES_PER_SEARCH = 30


@dataclass(frozen=True, eq=False)
class Curve:
    """The answers to the rows that the session drew, in the order drawn.

    Rows that a person searched for or imported are no draws, and have no place here.
    """

    positive: NDArray[np.bool_]

    def p_value(self, missed: int, unread: int) -> float:
        """Of the hypothesis that at least `missed` of the unread rows are positive."""
        return chance_of_so_few(*self._stretches, unread, missed)

    def most_left(self, unread: int) -> int:
        """The most positives that the test does not reject."""
        hits, drawn = self._stretches
        while True:
            # Neighbours say much the same, so search a few, and then any that reject the result.
            some = np.unique(np.geomspace(1, len(hits), _STRETCHES_PER_SEARCH).round()).astype(int)
            most = most_left(hits[some - 1], drawn[some - 1], unread)
            rejecting = chances_of_so_few(hits, drawn, unread, most) < RISK
            if not rejecting.any():
                return most
            hits, drawn = hits[rejecting], drawn[rejecting]

    @cached_property
    def _stretches(self) -> tuple[Indices, Indices]:
        """For 0, 1, 2, … positives, the length of the longest latest stretch that holds no more."""
        lengths = np.append(np.flatnonzero(self.positive[::-1]), len(self.positive))
        return np.arange(len(lengths)), lengths
