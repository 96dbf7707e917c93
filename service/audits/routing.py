"""The cut-off that keeps an accuracy on the rows that are routed, or the audit that could."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from sparseband.arrays import Vector
from sparseband.learner.audits.thresholds import HIGH, LOW, VALUE, Tradeoff, trade_off
from sparseband.learner.novelty.alarm import NOVEL
from sparseband.model.decision_rule import Rule
from sparseband.service.audits.evidence import Evidence
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NeedsAuditError
from sparseband.service.models.records import class_number
from sparseband.wire.audits import NewAudit
from sparseband.wire.models import Bounds, Routing, RoutingRequest

DEAR_CAUTION = 0.1  # of the rows
_ANY_CONFIDENCE = 1e-9  # a rule with this leaves "none of these" to a person, as any cut-off does


@dataclass(frozen=True)
class _Choices:
    evidence: Evidence
    tradeoff: Tradeoff  # among the rows that are not left to a person whatever their confidence
    to_person: Vector  # for each of its cut-offs

    def hope(self, wanted: float) -> int:
        for end in (VALUE, HIGH):
            if (place := self.tradeoff.choose("precision", wanted, end)) is not None:
                return place
        raise ConflictError(f"{_need(wanted)} is out of this model's reach. {_ADVICE}")


_ADVICE = "Ask for less, or label more."


def find_routing(context: Context, session_id: str, request: RoutingRequest) -> Routing:
    found, wanted = (
        _weigh(context, session_id, request.model_id, request.max_novelty),
        request.accuracy,
    )
    tradeoff = found.tradeoff
    hope, place = found.hope(wanted), tradeoff.choose("precision", wanted)
    if place is None and tradeoff.precision[VALUE, hope] < wanted:
        raise ConflictError(f"{_need(wanted)} is probably out of this model's reach. {_ADVICE}")
    if place is None:
        raise NeedsAuditError(
            f"The answers so far cannot promise {_need(wanted)}. An audit could: start one with "
            "the same `accuracy`, answer its rows, and ask again."
        )
    cautious, hoped = found.to_person[[place, hope]]
    warning = f"An audit for this target might leave only about {hoped:.0%} to a person."
    accuracy = tradeoff.precision[:, place]
    return Routing(
        model_id=found.evidence.model.id,
        min_confidence=tradeoff.threshold[place],
        max_novelty=request.max_novelty,
        accuracy=accuracy[VALUE],
        accuracy_range=Bounds(low=accuracy[LOW], high=accuracy[HIGH]),
        to_person=cautious,
        labels=found.evidence.labels,
        audit_answers=found.evidence.audit_answers,
        warning=warning if cautious - hoped > DEAR_CAUTION else None,
    )


def aim_at_routing(context: Context, session_id: str, request: NewAudit) -> NewAudit:
    """The request with its model, and the cut-offs with which its target is hoped to be met."""
    max_novelty = NOVEL if request.max_novelty is None else request.max_novelty
    found = _weigh(context, session_id, request.model_id, max_novelty)
    cut_off = float(found.tradeoff.threshold[found.hope(request.accuracy or 0)])
    aim = {"min_confidence": cut_off, "max_novelty": max_novelty}
    return request.model_copy(update=aim | {"model_id": found.evidence.model.id})


def _need(accuracy: float) -> str:
    return f"{100 * accuracy:g}% right on what is routed"


def _weigh(context: Context, session_id: str, model_id: str | None, max_novelty: float) -> _Choices:
    evidence = Evidence(context, session_id, model_id)
    rule = Rule(min_confidence=_ANY_CONFIDENCE, max_novelty=max_novelty)
    class_number(evidence.session, evidence.model, rule)
    claims = evidence.claims(attrgetter("confidence"), "confidence", rule)
    in_pool, answered = (
        np.array([label is not None for label in each])
        for each in (claims.pool_called, claims.called)
    )
    if not (in_pool.any() and answered.any()):
        raise ConflictError("That would route no row. Raise `max_novelty`, or label more.")
    question = evidence.session.question
    truths = (question.shown(vote.label)["label"] for vote in evidence.votes)
    right = np.array([a == b for a, b in zip(claims.called, truths, strict=True)])
    of_answers = claims.answered, right.astype(np.float64), claims.weights
    tradeoff = trade_off(claims.pool[in_pool], *(each[answered] for each in of_answers))
    # The model's scale is that of rows which it has learned. It is less sure of new ones.
    unsure = np.sort(claims.pool_unscaled[in_pool]).searchsorted(tradeoff.threshold)
    return _Choices(evidence, tradeoff, (unsure + np.sum(~in_pool)) / len(in_pool))
