"""How good the model is on rows that bring no guess, which an audit itself does not say."""

import numpy as np

from sparseband.model.decision_rule import Rule
from sparseband.service.audits.judges import Judges
from sparseband.service.cleaning.sample import find_sample
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.models.records import require_model
from sparseband.service.pools.items import blocks_at, to_batch
from sparseband.service.pools.records import ready_pool
from sparseband.service.questions.marks import differ
from sparseband.service.storage.sessions import find_session
from sparseband.wire.guesses import ModelAlone


def measure_alone(context: Context, session_id: str, model_id: str | None) -> ModelAlone:
    """The model has learned the drawn rows' guesses, so a stand-in that has not is the judge."""
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        pool = ready_pool(context, db, session.pool_key)
        summary, sample = require_model(db, session, model_id), find_sample(db, session)
    if sample is None:
        raise ConflictError("This needs an audit that people have answered. Start one first.")
    blocks = list(blocks_at(context.database, pool, sample.rows))
    drawn = {item.original for block in blocks for item in block}
    judge = Judges(context, session, summary).blind_to(drawn)
    scores = np.concatenate([judge.score_batch(to_batch(pool, block)) for block in blocks])
    judged = judge.judge_scores(scores, None, Rule(), guessed=None)
    called = list(map(session.question.label_of, judged.answers))
    right = np.array([not differ(pair) for pair in zip(called, sample.labels, strict=True)])
    accuracy = sample.share(right, np.ones(len(called), bool), pool.rows)
    assert accuracy is not None
    return ModelAlone(
        model_id=summary.id, audit_id=sample.audit_id, answers=len(called), accuracy=accuracy
    )
