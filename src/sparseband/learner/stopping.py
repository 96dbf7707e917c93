"""Advice on when more labels are no longer worth their cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from sparseband.learner.audit import Estimates

FEWEST_LABELS = 100
RECENT_LABELS = 50


@dataclass(frozen=True)
class Step:
    """One published model."""

    labels_used: int
    movement: float | None  # the share of rows that it calls otherwise than the model before
    positive_share: float


@dataclass(frozen=True)
class Advice:
    stop: bool
    reason: str


def advise(history: Sequence[Step], audit: Estimates | None, epsilon: float) -> Advice:
    """Whether to stop, given the models so far (oldest first) and the target error."""
    if audit and audit.complete and audit.accuracy.low_with_skips >= 1 - epsilon:
        return Advice(True, f"The audit shows an accuracy of at least {1 - epsilon:.1%}.")
    if not history or history[-1].labels_used < FEWEST_LABELS:
        return Advice(False, f"Keep going: it takes {FEWEST_LABELS} labels to tell.")
    last = history[-1]
    rarer = min(last.positive_share, 1 - last.positive_share)
    if rarer == 0:
        return Advice(False, "Keep going: the model still gives every row the same class.")
    recent = [
        step.movement
        for step in history
        if step.movement is not None and step.labels_used > last.labels_used - RECENT_LABELS
    ]
    if not recent:
        return Advice(False, "Keep going: there are too few models to compare.")
    movement = sum(recent) / len(recent)
    if movement <= epsilon * 2 * rarer:
        return Advice(True, f"Recent fits changed only {movement:.1%} of the predictions each.")
    return Advice(False, f"Keep going: each fit still changes {movement:.1%} of the predictions.")
