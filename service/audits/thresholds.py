"""The threshold that keeps a precision or a recall on new rows, or the audit that could."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparseband.arrays import Indices, Vector
from sparseband.errors import InputError
from sparseband.learner.audits.evidence import at_same_rank, effective
from sparseband.learner.audits.thresholds import HIGH, LOW, VALUE, Tradeoff, trade_off
from sparseband.model.decision_rule import NO_PROBABILITIES, Rule, judge, positive_class
from sparseband.service.audits.judges import UNSEEN, Judges
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.fits.audited import load_samples, votes_of
from sparseband.service.labeling.state.votes import for_training, load_votes, verdicts
from sparseband.service.models.effects import sample_rows
from sparseband.service.models.records import present_classes, require_model
from sparseband.service.pools.items import StoredItem, blocks_at, to_batch
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import find_session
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
    served: Vector  # the probabilities of a sample of the pool
    labels: int
    audit_answers: int


class _Scored(NamedTuple):
    probabilities: dict[int, Vector]  # of all the rows, by each judge
    folds: Indices

    def as_if_new(self, pool: "_Scored") -> Vector:
        """Each row's probability by its own judge, on the model's scale."""
        claimed, ours = np.empty(len(self.folds)), pool.probabilities[UNSEEN]
        for fold, theirs in self.probabilities.items():
            own = self.folds == fold
            claimed[own] = at_same_rank(theirs[own], pool.probabilities[fold], ours)
        return claimed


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

    def score(rows: list[int]) -> _Scored:
        return _score(judges, pool, blocks_at(context.database, pool, rows), positive)

    def score_pool() -> tuple[_Scored, int]:
        scored = score(sample_rows(context, pool, SAMPLE_ROWS))
        return scored, scored.folds.nbytes * (1 + len(scored.probabilities))

    version = (judges.version, pool.revision, positive)
    on_pool = context.cache.get(("scores", session.key), version, score_pool)
    claimed = score([vote.row for vote in votes]).as_if_new(on_pool)
    weights, start = np.ones(len(votes)), len(labels)
    for sample in samples:
        span = slice(start, start := start + len(sample.votes))
        weights[span] = effective(sample.weights, claimed[span])
    members = np.array([vote.label == positive for vote in votes], np.float64)
    tradeoff = trade_off(on_pool.as_if_new(on_pool), claimed, members, weights)
    counts = len(labels), len(votes) - len(labels)
    return _Evidence(summary.id, positive, tradeoff, on_pool.probabilities[UNSEEN], *counts)


def _score(
    judges: Judges, pool: ReadyPool, blocks: Iterable[Sequence[StoredItem]], positive: str
) -> _Scored:
    """The judges share a featurizer, which is most of the cost."""
    panel = judges.panel()
    parts: dict[int, list[Vector]] = {fold: [] for fold in panel}
    originals: list[int] = []
    for block in blocks:
        originals += (item.original for item in block)
        features = panel[UNSEEN].featurizer.transform(to_batch(pool, block))
        for fold, model in panel.items():
            scores = model.decision.scores(features)
            judged = judge(scores, model.classes_.tolist(), model.calibration, Rule())
            parts[fold].append(judged.probabilities[positive])
    return _Scored({f: np.concatenate(each) for f, each in parts.items()}, judges.folds(originals))
