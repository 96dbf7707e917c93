"""The decision function of a session with tags."""

from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Block, Marks, Scores, Vector
from sparseband.learner.decision import Halfspace, Multiclass
from sparseband.learner.tags import UNKNOWN


@dataclass(frozen=True, eq=False)
class Tagger(Multiclass):
    """A scorer for each tag, above zero where it applies. A tag with none yet scores −∞.

    A tag's log odds are slope · score + offset, so its threshold is the chance at a score of zero.
    """

    slopes: Vector  # (tags,)
    offsets: Vector
    # Where a row has a guess about a tag, the log odds are those times `reliance`, plus `bias`,
    # plus the `points` of each source that guesses: for the tag's absence, or for its presence.
    reliance: Vector
    bias: Vector
    points: Block  # (sources, 2, tags)

    @property
    def thresholds(self) -> Vector:
        return logistic(self.offsets)

    def log_odds(self, scores: Scores, guesses: Marks | None = None) -> Scores:
        """`guesses` is (rows, sources, tags), and may leave the last sources out."""
        own = np.where(np.isfinite(scores), scores, 0) * self.slopes + self.offsets
        if guesses is None:
            return np.asarray(own)
        weighed = self.reliance * own + self.bias
        for marks, (against, toward) in zip(guesses.transpose(1, 0, 2), self.points, strict=False):
            weighed += np.where(marks == UNKNOWN, 0, np.where(marks, toward, against))
        return np.where((guesses != UNKNOWN).any(axis=1) & np.isfinite(scores), weighed, own)


def no_tags(count: int) -> Tagger:
    """All that answers which give no model can teach."""
    never, ones = Halfspace(np.empty(0, np.intp), np.empty(0), -3.0), np.ones(count)
    return Tagger((never,) * count, ones, 0 * ones, ones, 0 * ones, np.empty((0, 2, count)))


def logistic(log_odds: Scores) -> Scores:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))  # SciPy's is slow to import
