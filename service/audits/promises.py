"""The threshold or cut-off that keeps a target on new rows, or the audit that could promise it."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from sparseband.arrays import Vector
from sparseband.learner.audits.thresholds import HIGH, LOW, VALUE, Tradeoff, trade_off
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.decision_rule import Rule
from sparseband.service.audits.evidence import Evidence
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NeedsAuditError
from sparseband.service.models.records import present_names
from sparseband.wire.audits import NewAudit
from sparseband.wire.models import (
    Bounds,
    Routing,
    RoutingRequest,
    Target,
    Threshold,
    ThresholdRequest,
)

DEAR_CAUTION = 0.1  # of the other measure, or of the rows
_ANY_CONFIDENCE = 1e-9  # a rule with this leaves "none of these" to a person, as any cut-off does
_ADVICE = "Ask for less, or label more."


@dataclass(frozen=True)
class _Choices:
    evidence: Evidence
    tradeoff: Tradeoff
    target: tuple[Literal["precision", "recall"], float]
    need: str  # the same in words

    @property
    def hope(self) -> int:
        """The place of the cut at which the target may be met."""
        for end in (VALUE, HIGH):
            if (place := self.tradeoff.choose(*self.target, end)) is not None:
                return place
        raise ConflictError(f"{self.need} is out of this model's reach. {_ADVICE}")

    def promise(self, field: str) -> tuple[int, int]:
        """The place of the cut at which it is sure to be, and the `hope`."""
        hope = self.hope
        if (place := self.tradeoff.choose(*self.target)) is not None:
            return place, hope
        if self.tradeoff.choose(*self.target, VALUE) is None:
            # An audit seldom ends in a promise then, even one of four times the usual size.
            raise ConflictError(f"{self.need} is probably out of this model's reach. {_ADVICE}")
        raise NeedsAuditError(
            f"The answers so far cannot promise {self.need}. An audit could: start one with the "
            f"same `{field}`, answer its rows, and ask again."
        )

    def shown(self, **figures: Vector) -> dict[str, Any]:
        """What each promise tells: the figures with their ranges, and what they rest on."""
        evidence = self.evidence
        return {
            "model_id": evidence.model.id,
            "labels": evidence.labels,
            "audit_answers": evidence.audit_answers,
            **{name: ends[VALUE] for name, ends in figures.items()},
            **{f"{n}_range": Bounds(low=ends[LOW], high=ends[HIGH]) for n, ends in figures.items()},
        }


def find_threshold(context: Context, session_id: str, request: ThresholdRequest) -> Threshold:
    found, positive, served = _weigh_thresholds(context, session_id, request)
    tradeoff, (measure, _) = found.tradeoff, request.target
    place, hope = found.promise(measure)
    other = "recall" if measure == "precision" else "precision"
    cautious, hoped = getattr(tradeoff, other)[VALUE, [place, hope]]
    warning = f"An audit for this target might raise the {other} to about {hoped:.0%}."
    return Threshold(
        **found.shown(precision=tradeoff.precision[:, place], recall=tradeoff.recall[:, place]),
        positive=positive,
        threshold=tradeoff.threshold[place],
        share=np.mean(served >= tradeoff.threshold[place]),
        warning=warning if hoped - cautious > DEAR_CAUTION else None,
    )


def find_routing(context: Context, session_id: str, request: RoutingRequest) -> Routing:
    found, to_person = _weigh_cut_offs(context, session_id, request)
    place, hope = found.promise("accuracy")
    cautious, hoped = to_person[[place, hope]]
    warning = f"An audit for this target might leave only about {hoped:.0%} to a person."
    return Routing(
        **found.shown(accuracy=found.tradeoff.precision[:, place]),
        min_confidence=found.tradeoff.threshold[place],
        max_novelty=request.max_novelty,
        to_person=cautious,
        warning=warning if cautious - hoped > DEAR_CAUTION else None,
    )


def aim_audit(context: Context, session_id: str, request: NewAudit) -> NewAudit:
    """The request with its model, and the rule with which its target is hoped to be met."""
    aim: dict[str, object]
    if request.accuracy:
        asked = request.model_dump(include=set(RoutingRequest.model_fields), exclude_none=True)
        found, _ = _weigh_cut_offs(context, session_id, routing := RoutingRequest(**asked))
        cut, aim = "min_confidence", {"max_novelty": routing.max_novelty}
    else:
        found, positive, _ = _weigh_thresholds(context, session_id, request)
        cut, aim = "threshold", {"positive": positive}
    aim |= {cut: float(found.tradeoff.threshold[found.hope]), "model_id": found.evidence.model.id}
    return request.model_copy(update=aim)


def _weigh_thresholds(
    context: Context, session_id: str, request: Target
) -> tuple[_Choices, str, Vector]:
    """With the class that they are for, and its probabilities on a sample of the pool."""
    evidence = Evidence(context, session_id, request.model_id, Rule())
    question, (measure, wanted) = evidence.session.question, request.target
    positive = question.positive(present_names(evidence.session, evidence.model), request.positive)
    marks = question.marks_for(positive, [str(vote.label) for vote in evidence.votes])
    claims = evidence.claims(lambda judged: judged.probabilities[positive], ("of", positive))
    members, weights = 1.0 * (marks == PRESENT), claims.weights * (marks != UNKNOWN)
    tradeoff = trade_off(claims.pool, claims.answered, members, weights)
    need = f"{100 * wanted:g}% {measure} for {positive!r}"
    return _Choices(evidence, tradeoff, request.target, need), positive, claims.served


def _weigh_cut_offs(
    context: Context, session_id: str, request: RoutingRequest
) -> tuple[_Choices, Vector]:
    """Among the rows that are not left to a person anyway. With the share that each leaves."""
    rule = Rule(min_confidence=_ANY_CONFIDENCE, max_novelty=request.max_novelty)
    evidence = Evidence(context, session_id, request.model_id, rule)
    claims = evidence.claims(attrgetter("confidence"), "confidence")
    in_pool, answered = (
        np.array([label is not None for label in each])
        for each in (claims.pool_called, claims.called)
    )
    if not (in_pool.any() and answered.any()):
        raise ConflictError("That would route no row. Raise `max_novelty`, or label more.")
    truths = (evidence.session.question.in_words(vote.label) for vote in evidence.votes)
    right = np.array([a == b for a, b in zip(claims.called, truths, strict=True)])
    of_answers = claims.answered, right.astype(np.float64), claims.weights
    tradeoff = trade_off(claims.pool[in_pool], *(each[answered] for each in of_answers))
    # The model's scale is that of rows which it has learned. It is less sure of new ones.
    unsure = np.sort(claims.pool_unscaled[in_pool]).searchsorted(tradeoff.threshold)
    need = f"{100 * request.accuracy:g}% right on what is routed"
    found = _Choices(evidence, tradeoff, ("precision", request.accuracy), need)
    return found, (unsure + np.sum(~in_pool)) / len(in_pool)
