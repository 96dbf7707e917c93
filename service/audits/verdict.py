"""What an audit adds to the advice to stop: whether the target is met, if there is one.

Only a finished audit can prove it: a look after every answer would catch a lucky streak.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sparseband.learner.audits.estimates import Estimates
from sparseband.learner.settings import USUAL_EPSILON
from sparseband.learner.stopping import Advice, Progress, Step, judge_learning

POOR = 0.5  # a precision or a recall that no accuracy makes up for


@dataclass(frozen=True)
class Audited:
    estimates: Estimates
    since: Sequence[Step] = ()  # the models that came after the audited one
    new_rows: float = 0.0  # the share of the pool that came after it

    @property
    def drift(self) -> float:
        """The most by which the newest model's accuracy can differ from the audited one's."""
        moved = sum(1.0 if step.movement is None else step.movement for step in self.since)
        return moved + self.new_rows


def advise(progress: Progress, audited: Audited | None, epsilon: float | None) -> Advice:
    """Whether to stop, given the target error if there is one."""
    quality = _judge_quality(audited, epsilon)
    if quality.outcome == "met" and not progress.unseen:
        return quality
    if progress.nothing_left:
        learning = Advice("exhausted", progress.nothing_left)
    else:
        learning = judge_learning(progress, epsilon or USUAL_EPSILON)
    if not learning.stop or not progress.history:
        return learning
    outcome = "short" if quality.outcome == "short" else learning.outcome
    return Advice(outcome, f"{learning.reason} {quality.reason}")


def _judge_quality(audited: Audited | None, epsilon: float | None) -> Advice:
    """What an audit says of the newest model. An earlier one's counts only as far as they agree."""
    if epsilon is None:
        which = "Only an" if audited is None else "Only a new" if audited.drift else "The"
        return Advice("settled", f"{which} audit tells how good it is.")
    target = f"the target of {1 - epsilon:.1%} accuracy"
    if audited is None:
        return Advice("settled", f"Only an audit can show whether it meets {target}.")
    found, drift = audited.estimates, audited.drift
    subject = "The audited model"
    if drift:
        subject = f"At most {drift:.1%} of predictions are new since the audit, whose model"
    error = 1 - found.accuracy.low_with_skips + drift
    if found.accuracy.high_with_skips + drift < 1 - epsilon:
        return Advice(
            "short",
            f"{subject} is short of {target}, at {found.accuracy.value:.1%}. "
            "Searching for rows like its mistakes may help more than labeling on.",
        )
    if found.complete and error <= epsilon:
        if _serves_every_class(found, error):
            return Advice("met", f"{subject} meets {target}.")
        rare = "but that says little of a rare class: see its precision and recall"
        return Advice("settled", f"{subject} meets {target}, {rare}.")
    if drift:
        past = "a smaller pool" if audited.new_rows else "an earlier model"
        renew = f"A new one would show whether this model meets {target}."
        return Advice("settled", f"The last audit was of {past}. {renew}")
    better = "A larger audit" if found.complete else "Finishing the audit"
    return Advice("settled", f"{better} would show whether it meets {target}.")


def _serves_every_class(found: Estimates, error: float) -> bool:
    """With a class rarer than epsilon, a model that never finds it would be accurate enough."""
    rarest = min(each.predicted_share for each in found.classes)
    if len(found.classes) == 2:
        return error <= rarest * (1 - POOR)
    figures = [figure for each in found.classes for figure in (each.precision, each.recall)]
    return rarest > 0 and all(figure.value >= POOR for figure in figures if figure)
