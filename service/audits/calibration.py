"""Taking an audit's answers into the newest model's probabilities, without waiting for a fit.

They come as a new model with the same scores. If a published model's probabilities changed, so
would every prediction that rests on a threshold.
"""

import time
from dataclasses import asdict

import numpy as np
import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.learner.calibration import Calibration
from sparseband.model.storage import calibration_from_document
from sparseband.service.audits.records import find_audit
from sparseband.service.context import Context
from sparseband.service.fits.audited import load_samples, recalibrated, votes_of
from sparseband.service.labeling.state.queue import carry_over
from sparseband.service.labeling.state.votes import for_training, load_votes, verdicts
from sparseband.service.models.records import (
    NEWEST,
    ModelRow,
    model_of_epoch,
    open_model,
    present_names,
    require_model,
)
from sparseband.service.outbox import announce_model
from sparseband.service.pools.items import fetch_batches
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import models
from sparseband.service.storage.sessions import SessionRecord, find_session, session_by_key

_NO_OPINION = Calibration(0.0)  # for a model of the first release, which has no probabilities


def sharpen_now(context: Context, session_id: str, audit_id: str) -> None:
    """Without waiting for the audit to end."""
    with context.database.read() as db:
        session = find_session(db, session_id)
        find_audit(db, session, audit_id)
    if session.tags:
        raise InputError("Taking an audit into the probabilities needs a session with classes.")
    sharpen_newest(context, session.key)


def sharpen_newest(context: Context, session_key: int) -> None:
    """Only if the audits refute its probabilities."""
    with context.database.snapshot() as db:
        session = session_by_key(db, session_key)
        pool = ready_pool(context, db, session.pool_key)
        newest = fitted = require_model(db, session, NEWEST)
        if newest.sharpens_epoch is not None:  # so that no answer counts twice
            fitted = model_of_epoch(db, session, newest.sharpens_epoch) or newest
        samples = load_samples(db, session, verdicts(for_training(load_votes(db, session.key))))
    # In these cases only the next fit can take them in.
    is_outdated = present_names(session, fitted) != session.classes
    if not samples or is_outdated or (session.plan and not session.ended):
        return
    batches = fetch_batches(context.database, pool, [vote.row for vote in votes_of(samples)])
    scores = np.concatenate([*map(open_model(context, session, fitted).score_batch, batches)])
    prior, present = (
        calibration_from_document(each.calibration) or _NO_OPINION for each in (fitted, newest)
    )
    if (calibration := recalibrated(prior, scores, samples, session)) != present:
        with context.database.write() as db:
            session = session_by_key(db, session_key, lock=True)
            if require_model(db, session, NEWEST).id == newest.id:
                _publish(db, session, newest, fitted.epoch, calibration)


def _publish(
    db: sa.Connection,
    session: SessionRecord,
    newest: ModelRow,
    fitted: int,
    calibration: Calibration,
) -> None:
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
