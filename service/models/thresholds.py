"""The threshold that should give a precision or a recall on the pool."""

import numpy as np

from sparseband.arrays import Scores
from sparseband.errors import InputError
from sparseband.learner.tradeoff import trade_off
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import NO_PROBABILITIES, Rule, judge, positive_class
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.models.effects import sample_batches
from sparseband.service.models.records import ModelRow, open_model, require_model
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import find_session
from sparseband.wire.models import Threshold, ThresholdRequest

SAMPLE_ROWS = 10_000  # as many as one request may score
FEWEST_ROWS = 50


def find_threshold(context: Context, session_id: str, request: ThresholdRequest) -> Threshold:
    with context.database.read() as db:
        session = find_session(db, session_id)
        pool = ready_pool(context, db, session.pool_key)
        summary = require_model(db, session, request.model_id)
    model = open_model(context, session, summary)
    if model.calibration is None:
        raise InputError(NO_PROBABILITIES)
    classes = model.classes_.tolist()
    positive = positive_class(classes, request.positive)
    scores = context.cache.get(
        ("scores", session.key), (summary.id, pool.revision), lambda: _score(context, pool, model)
    )
    tradeoff = trade_off(judge(scores, classes, model.calibration, Rule()).probabilities[positive])

    if request.recall is not None:
        place: int | None = tradeoff.for_recall(request.recall)
    else:
        place = tradeoff.for_precision(request.precision or 0)
    if place is None:
        raise ConflictError(
            f"The model is not sure enough of any row: the best precision to expect for "
            f"{positive!r} is {np.floor(1000 * tradeoff.precision[0]) / 1000:g}. "
            "Ask for less, or label more."
        )
    return Threshold(
        model_id=summary.id,
        positive=positive,
        threshold=float(tradeoff.threshold[place]),
        precision=float(tradeoff.precision[place]),
        recall=float(tradeoff.recall[place]),
        share=float(tradeoff.share[place]),
        warning=_warning(summary, round(tradeoff.share[place] * len(scores))),
    )


def _warning(summary: ModelRow, called: int) -> str | None:
    if called < FEWEST_ROWS:
        return f"These figures rest on only {called} rows, so they may be far off."
    if summary.sharpens_epoch is None:
        return (
            "No audit stands behind these figures, and they can be off by 0.1 or more. "
            "Audit the threshold before you rely on it."
        )
    return None


def _score(context: Context, pool: ReadyPool, model: Model) -> tuple[Scores, int]:
    scores = np.concatenate([*map(model.score_batch, sample_batches(context, pool, SAMPLE_ROWS))])
    return scores, scores.nbytes
