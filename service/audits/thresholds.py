"""The threshold that keeps a precision or a recall on new rows, or the audit that could."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Vector
from sparseband.errors import InputError
from sparseband.learner.audits.evidence import at_same_rank, effective
from sparseband.learner.audits.thresholds import HIGH, LOW, VALUE, Tradeoff, trade_off
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import NO_PROBABILITIES, Rule, judge, positive_class
from sparseband.service.audits.judges import UNSEEN, Judges
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.fits.audited import load_samples, votes_of
from sparseband.service.labeling.state.votes import for_training, load_votes, verdicts
from sparseband.service.models.effects import sample_batches
from sparseband.service.models.records import present_classes, require_model
from sparseband.service.pools.items import fetch_batches
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import find_session
from sparseband.tables.batch import Batch
from sparseband.wire.audits import NewAudit
from sparseband.wire.models import Bounds, Target, Threshold, ThresholdRequest

SAMPLE_ROWS = 10_000  # as many as one request may score
MOST_LABELS = 5000  # the newest
DEAR_CAUTION = 0.1  # of the other measure


@dataclass(frozen=True)
class _Evidence:
    model_id: str
    positive: str
    tradeoff: Tradeoff
    labels: int
    audit_answers: int


def find_threshold(context: Context, session_id: str, request: ThresholdRequest) -> Threshold:
    found = _weigh(context, session_id, request.model_id, request.positive)
    tradeoff, (measure, wanted) = found.tradeoff, request.target
    hope, place = _hope(found, request), tradeoff.choose(measure, wanted)
    if place is None:
        raise ConflictError(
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
        share=tradeoff.share[place],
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


def _hope(found: _Evidence, request: Target) -> int:
    measure, wanted = request.target
    for end in (VALUE, HIGH):
        if (place := found.tradeoff.choose(measure, wanted, end)) is not None:
            return place
    raise ConflictError(
        f"{100 * wanted:g}% {measure} for {found.positive!r} is out of this model's reach. "
        "Ask for less, or label more."
    )


def _weigh(context: Context, session_id: str, model_id: str | None, named: str | None) -> _Evidence:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        pool = ready_pool(context, db, session.pool_key)
        summary = require_model(db, session, model_id)
        labels = verdicts(for_training(load_votes(db, session.key)))
        samples = load_samples(db, session, labels)
    if summary.calibration is None:
        raise InputError(NO_PROBABILITIES)
    positive = positive_class(present_classes(session, summary), named)
    labels = list({vote.original: vote for vote in labels}.values())[-MOST_LABELS:]
    if not (votes := labels + votes_of(samples)):
        raise ConflictError("No label is left to judge a threshold by. Label more.")
    judges = Judges(context, session, summary)
    folds = judges.folds(vote.original for vote in votes)
    panel = {fold: judges.judge_of(fold) for fold in sorted({UNSEEN, *folds.tolist()})}

    def score_pool() -> tuple[dict[int, Vector], int]:
        scored = _probabilities(panel, sample_batches(context, pool, SAMPLE_ROWS), positive)
        return scored, sum(each.nbytes for each in scored.values())

    version = (judges.version, tuple(panel), pool.revision, positive)
    on_pool = context.cache.get(("scores", session.key), version, score_pool)
    answered = fetch_batches(context.database, pool, [vote.row for vote in votes])
    claimed = np.empty(len(votes))
    for fold, theirs in _probabilities(panel, answered, positive).items():
        claimed[folds == fold] = at_same_rank(theirs[folds == fold], on_pool[fold], on_pool[UNSEEN])
    weights, start = np.ones(len(votes)), len(labels)
    for sample in samples:
        span = slice(start, start := start + len(sample.votes))
        weights[span] = effective(sample.weights, claimed[span])
    members = np.array([vote.label == positive for vote in votes], np.float64)
    tradeoff = trade_off(on_pool[UNSEEN], claimed, members, weights)
    return _Evidence(summary.id, positive, tradeoff, len(labels), len(votes) - len(labels))


def _probabilities(
    panel: Mapping[int, Model], batches: Iterable[Batch], positive: str
) -> dict[int, Vector]:
    """By each judge. They share a featurizer, which is most of the cost."""
    parts: dict[int, list[Vector]] = {fold: [] for fold in panel}
    for features in map(panel[UNSEEN].featurizer.transform, batches):
        for fold, model in panel.items():
            scores = model.decision.scores(features)
            judged = judge(scores, model.classes_.tolist(), model.calibration, Rule())
            parts[fold].append(judged.probabilities[positive])
    return {fold: np.concatenate(each) for fold, each in parts.items()}
