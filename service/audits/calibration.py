"""Better probabilities from an audit's answers.

They come as a new model with the same scores. If a published model's probabilities changed, so
would every prediction that rests on a threshold.
"""

import time
from dataclasses import asdict

import sqlalchemy as sa

from sparseband.learner.calibration import Calibration, sharpen
from sparseband.model.storage import calibration_from_document
from sparseband.service.audits.draws import held_out_answers
from sparseband.service.audits.judges import Judges
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.state.queue import carry_over
from sparseband.service.models.records import (
    NEWEST,
    ModelRow,
    model_of_epoch,
    present_classes,
    require_model,
)
from sparseband.service.outbox import announce_model
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import models
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session


def sharpen_newest(context: Context, session_id: str, audit_id: str) -> str:
    """Returns the id of the model that has the sharpened probabilities."""
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        newest = fitted = require_model(db, session, NEWEST)
        if newest.sharpens_epoch is not None:  # so that no answer counts twice
            fitted = model_of_epoch(db, session, newest.sharpens_epoch) or newest
    if session.plan and not session.ended:
        raise ConflictError("This strategy gives one model an epoch. Finish its last epoch first.")
    if present_classes(session, fitted) != session.classes:
        raise ConflictError("The classes have changed since the newest model. Wait for the next.")
    _, counted, blocks = held_out_answers(context, session, audit_id)
    judges = Judges(context, session, fitted)
    [scores] = judges.measure(blocks, lambda model, batch: [model.score_batch(batch)])
    prior, kept = calibration_from_document(fitted.calibration), counted.answered
    calibration = sharpen(prior, scores[kept], counted.labels[kept], counted.weights[kept])
    if asdict(calibration) == newest.calibration:
        return newest.id
    with context.database.write() as db:
        session = lock_session(db, session_id)
        if require_model(db, session, NEWEST).id != newest.id:
            raise ConflictError("A newer model has just been published. Ask again.")
        return _publish(db, session, newest, fitted.epoch, calibration)


def _publish(
    db: sa.Connection,
    session: SessionRecord,
    newest: ModelRow,
    fitted: int,
    calibration: Calibration,
) -> str:
    copied = db.execute(sa.select(models).where(models.c.id == newest.id)).one()._asdict()
    model_id = new_id()
    model = copied | {
        "id": model_id,
        "epoch": newest.epoch + 1,
        "sharpens_epoch": fitted,
        "calibration": asdict(calibration),
        "movement": 0.0,
        "fit_seconds": 0.0,
        "created_at": time.time(),
    }
    db.execute(models.insert(), model)
    announce_model(db, session, model_id)
    if not session.ended:
        carry_over(db, session, newest.epoch + 2)
    return model_id
