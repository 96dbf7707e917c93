"""What the answers say of themselves: which are in doubt, and whether any can be foreseen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.learner.tags.guide import TagGuide

SLIP_RATE = 0.02  # of the tags that apply, that are left out; as many again are given wrongly
LEAST_DOUBT, MOST_DOUBTS = 0.1, 50
TELLING_DEVIATIONS = 3.0


@dataclass(frozen=True)
class Skill:
    """The covariance of marks with their left-out chances, and its variance were they unrelated."""

    covariance: float = 0.0
    variance: float = 0.0

    def __add__(self, other: "Skill") -> "Skill":
        return Skill(self.covariance + other.covariance, self.variance + other.variance)

    @property
    def is_chance(self) -> bool:
        return bool(self.covariance <= TELLING_DEVIATIONS * np.sqrt(self.variance))


def skill_of(guide: TagGuide) -> Skill:
    known = guide.marks != UNKNOWN
    counts = np.maximum(known.sum(axis=0), 1)
    marks, chances = (
        known * (each - np.sum(each * known, axis=0) / counts)
        for each in (guide.marks == PRESENT, expit(guide.left_out))
    )
    variances = np.sum(marks**2, axis=0) * np.sum(chances**2, axis=0) / counts
    return Skill(float(np.sum(marks * chances)), float(variances.sum()))


def doubts_of(guide: TagGuide) -> list[tuple[float, int, int]]:
    """The chance that a mark is a slip, its answer's position, and its tag."""
    chances, present = expit(guide.left_out), guide.marks == PRESENT
    shares = expit(guide.on_window).mean(axis=0)
    slips = SLIP_RATE * np.where(present, (1 - chances) * shares / (1 - shares + 1e-6), chances)
    wrong = slips / (slips + np.where(present, chances, 1 - chances) + 1e-12)
    wrong[guide.marks == UNKNOWN] = 0
    worst = np.argsort(-wrong, axis=None, kind="stable")[:MOST_DOUBTS]
    return [
        (float(wrong[at, tag]), int(guide.positions[at]), int(guide.tags[tag]))
        for at, tag in zip(*np.unravel_index(worst, wrong.shape), strict=True)
        if wrong[at, tag] >= LEAST_DOUBT
    ]
