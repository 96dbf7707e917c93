"""Storing what a fit gave. The caller holds the session's lock."""

from typing import Any

import sqlalchemy as sa

from sparseband.learner.contract import Outcome
from sparseband.service.labeling.queue import install_band
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.models.shortlists import request_scan_if_due
from sparseband.service.models.tasks import FitInputs
from sparseband.service.outbox import announce_if_finished, announce_model
from sparseband.service.pools.features import StoredPool
from sparseband.service.storage.database import upsert
from sparseband.service.storage.schema import learner_states, models
from sparseband.service.storage.sessions import (
    SessionRecord,
    update_session,
)


def publish(
    db: sa.Connection,
    session: SessionRecord,
    outcome: Outcome,
    packed_state: bytes,
    model: dict[str, Any] | None,
    pool: StoredPool,
    inputs: FitInputs,
) -> SessionRecord:
    """The model, the learner's state and the next band appear together or not at all."""
    before = session
    if model:
        db.execute(models.insert(), {"session_key": session.key, "epoch": session.epoch, **model})
        schedule_of(session).close_epoch(db, session, inputs.quota_labels or [])
    state = {"content": packed_state}
    stored = upsert(db, learner_states).values(session_key=session.key, **state)
    db.execute(stored.on_conflict_do_update(index_elements=["session_key"], set_=state))
    session = update_session(
        db,
        session,
        warning=outcome.warning if model else _stale(inputs) or outcome.warning,
        classes_met=inputs.classes_met,
        ended=outcome.band is None,
        labeled_at_fit=session.labeled,
    )
    if outcome.band is not None:
        epoch = session.epoch + bool(model)
        session = install_band(db, session, outcome.band, pool.originals, epoch)
    request_scan_if_due(db, session, outcome.state)
    if model:
        announce_model(db, session, model["id"])
    announce_if_finished(db, before, session)
    return session


def _stale(inputs: FitInputs) -> str | None:
    if inputs.last_model is None or len(inputs.classes_met) > 1:
        return None
    missing = next(name for name in inputs.session.classes if name not in inputs.classes_met)
    return (
        "The model is out of date: it rests on labels that have since changed, and a new one "
        f"needs two classes. Label an example of {missing!r}."
    )
