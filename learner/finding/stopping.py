"""How many positives remain, by the curve and by a random check, and whether that is few enough."""

from dataclasses import dataclass
from typing import Literal

from sparseband.learner.finding.check import RandomCheck
from sparseband.learner.finding.curve import Curve
from sparseband.learner.finding.urn import Bounds, most_missed

Evidence = Literal["curve", "check"]


@dataclass(frozen=True)
class Standing:
    """Each row of the pool is labeled, undecided or unread."""

    found: int  # positives, however they were come by
    # Skipped, tied or passed over. The ranking had picked them out, so any may be a positive.
    undecided: int
    unread: int
    curve: Curve
    check: RandomCheck | None = None  # the latest one that was finished
    unchecked: int = 0  # undecided and unread rows that are not of that check's population
    removed: int = 0  # from the pool, since the curve began. They thinned the draws all the same


@dataclass(frozen=True)
class Assessment:
    remaining: Bounds
    evidence: Evidence  # what the upper bound rests on
    met: bool  # the target, if no more than the upper bound remain
    met_but_for_undecided: bool
    p_value: float  # of the published test. With no check, it is below RISK just when `met`


def assess(standing: Standing, recall: float) -> Assessment:
    unlabeled = standing.unread + standing.undecided
    among_unread = min(
        standing.curve.most_left(standing.unread + standing.removed), standing.unread
    )
    remaining = Bounds(0, among_unread + standing.undecided)
    evidence: Evidence = "curve"
    if standing.check:
        low, high = standing.check.missed
        low, high = min(low, unlabeled), min(high + standing.unchecked, unlabeled)
        refutes_the_curve = low > remaining.high
        if refutes_the_curve or high <= remaining.high:
            remaining, evidence = Bounds(low, high), "check"
        else:
            remaining = Bounds(low, remaining.high)
    allowed = most_missed(standing.found, recall)
    return Assessment(
        remaining=remaining,
        evidence=evidence,
        met=remaining.high <= allowed,
        met_but_for_undecided=remaining.high - standing.undecided <= allowed < remaining.high,
        p_value=_p_value(standing, allowed),
    )


def _p_value(standing: Standing, allowed: int) -> float:
    """Of the hypothesis that the target is missed, if every undecided row is positive."""
    missed = allowed + 1 - standing.undecided
    if missed > standing.unread:
        return 0.0
    return standing.curve.p_value(missed, standing.unread + standing.removed)
