"""The threshold that keeps a precision or a recall on new rows, or the audit that could."""

from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Vector
from sparseband.learner.audits.thresholds import HIGH, LOW, VALUE, Tradeoff, trade_off
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.decision_rule import Rule, positive_class
from sparseband.service.audits.evidence import Evidence
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NeedsAuditError
from sparseband.service.models.records import present_classes, present_tags
from sparseband.service.models.tags import positive_tag
from sparseband.wire.audits import NewAudit
from sparseband.wire.models import Bounds, Target, Threshold, ThresholdRequest

DEAR_CAUTION = 0.1  # of the other measure


@dataclass(frozen=True)
class _Weighed:
    model_id: str
    positive: str
    tradeoff: Tradeoff
    served: Vector  # the probabilities of a sample of the pool
    labels: int
    audit_answers: int


def find_threshold(context: Context, session_id: str, request: ThresholdRequest) -> Threshold:
    found = _weigh(context, session_id, request.model_id, request.positive)
    tradeoff, (measure, wanted) = found.tradeoff, request.target
    hope, place = _hope(found, request), tradeoff.choose(measure, wanted)
    if place is None and tradeoff.choose(measure, wanted, VALUE) is None:
        # An audit seldom ends in a promise then, even one of four times the usual size.
        raise ConflictError(
            f"{100 * wanted:g}% {measure} for {found.positive!r} is probably out of this model's "
            "reach: no useful threshold is expected to give it. Ask for less, or label more."
        )
    if place is None:
        raise NeedsAuditError(
            f"The answers so far cannot promise {100 * wanted:g}% {measure} for "
            f"{found.positive!r}. An audit could: start one with the same `{measure}`, answer its "
            "rows, and ask again."
        )
    other = "recall" if measure == "precision" else "precision"
    cautious, hoped = getattr(tradeoff, other)[VALUE, [place, hope]]
    warning = f"An audit for this target might raise the {other} to about {hoped:.0%}."
    precision, recall = tradeoff.precision[:, place], tradeoff.recall[:, place]
    return Threshold(
        model_id=found.model_id,
        positive=found.positive,
        threshold=tradeoff.threshold[place],
        precision=precision[VALUE],
        precision_range=Bounds(low=precision[LOW], high=precision[HIGH]),
        recall=recall[VALUE],
        recall_range=Bounds(low=recall[LOW], high=recall[HIGH]),
        share=np.mean(found.served >= tradeoff.threshold[place]),
        labels=found.labels,
        audit_answers=found.audit_answers,
        warning=warning if hoped - cautious > DEAR_CAUTION else None,
    )


def aim_audit(context: Context, session_id: str, request: NewAudit) -> NewAudit:
    """The request with its model, and the threshold at which its target is hoped to be met."""
    found = _weigh(context, session_id, request.model_id, request.positive)
    threshold = float(found.tradeoff.threshold[_hope(found, request)])
    aim = {"model_id": found.model_id, "positive": found.positive, "threshold": threshold}
    return request.model_copy(update=aim)


def _hope(found: _Weighed, request: Target) -> int:
    measure, wanted = request.target
    for end in (VALUE, HIGH):
        if (place := found.tradeoff.choose(measure, wanted, end)) is not None:
            return place
    raise ConflictError(
        f"{100 * wanted:g}% {measure} for {found.positive!r} is out of this model's reach. "
        "Ask for less, or label more."
    )


def _weigh(context: Context, session_id: str, model_id: str | None, named: str | None) -> _Weighed:
    evidence = Evidence(context, session_id, model_id)
    labels = [str(vote.label) for vote in evidence.votes]
    if question := evidence.session.tag_question:
        positive = positive_tag(present_tags(evidence.session, evidence.model), named)
        marks = question.marks_of(labels)[:, question.names.index(positive)]
    else:
        positive = positive_class(present_classes(evidence.session, evidence.model), named)
        marks = np.array([label == positive for label in labels], np.int8)
    claims = evidence.claims(
        lambda judged: judged.probabilities[positive], ("of", positive), Rule()
    )
    members, weights = 1.0 * (marks == PRESENT), claims.weights * (marks != UNKNOWN)
    tradeoff = trade_off(claims.pool, claims.answered, members, weights)
    counts = evidence.labels, evidence.audit_answers
    return _Weighed(evidence.model.id, positive, tradeoff, claims.served, *counts)
