"""Which model is live: the pinned one, or without a pin, the newest."""

import hashlib
import time
from dataclasses import dataclass

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.models.records import (
    NEWEST,
    ModelRow,
    PinChoice,
    check_rule,
    find_model,
    model_of_epoch,
    pinned_epoch,
    present_names,
    require_model,
    rule_of,
    served_rule,
)
from sparseband.service.models.tags import named_thresholds, thresholds_to_pin
from sparseband.service.storage.schema import pins
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session
from sparseband.service.storage.statements import select_fields
from sparseband.wire.models import Live, Pin


@dataclass(frozen=True)
class Served:
    session: SessionRecord
    summary: ModelRow | None

    @property
    def model_id(self) -> str | None:
        return self.summary.id if self.summary else None

    def version(self, *variant: object) -> str:
        """An entity tag, which changes with anything that is shown of the model."""
        session = self.session
        names = session.name, session.classes, session.class_changes
        facts = self.summary, names, session.pool_revision, variant
        return f'"{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"'


def look_up(
    context: Context, session_id: str, model_id: str | None, required: bool = False
) -> Served:
    with context.database.read() as db:
        session = find_session(db, session_id)
        return Served(session, (require_model if required else find_model)(db, session, model_id))


def catch_up(context: Context, session_id: str, model_id: str | None) -> bool:
    """Ask for a fit of the labels since the last one, if a download would leave them out.

    Says whether the download follows the newest model, and so has cause to wait for a fit.
    """
    with context.database.read() as db:
        session = find_session(db, session_id)
        if not (model_id == NEWEST or (model_id is None and pinned_epoch(db, session) is None)):
            return False
        newest = find_model(db, session, NEWEST)
    if context.database.write_fault():  # no fit could be stored, and the download is still of use
        return False
    if session.can_refit and session.labeled != (newest.labeled if newest else 0):
        try:
            with context.database.write() as db:
                jobs.request(db, "fit", lock_session(db, session_id).key)
        except sa.exc.OperationalError:
            return False
    return True


def show_live(context: Context, session_id: str) -> Live:
    with context.database.snapshot() as db:
        return _live(db, find_session(db, session_id))


def pin(context: Context, session_id: str, request: Pin) -> Live:
    """Serve this model until another is pinned. With none, follow the newest again."""
    with context.database.write() as db:
        session = lock_session(db, session_id)
        choice = _choose(db, session, request) if request.model_id else PinChoice()
        if choice != _last_choice(db, session):
            number = db.scalar(sa.select(sa.func.count()).where(pins.c.session_key == session.key))
            record = {"session_key": session.key, "number": number, "created_at": time.time()}
            db.execute(pins.insert(), record | choice._asdict())
        return _live(db, session)


def _choose(db: sa.Connection, session: SessionRecord, request: Pin) -> PinChoice:
    model = require_model(db, session, request.model_id)
    rule = check_rule(session, model, rule_of(request))
    earlier = _last_choice(db, session, epoch=model.epoch)
    if earlier.epoch is not None and request.model_fields_set <= {"model_id", "positive"}:
        return earlier  # so rolling back restores it
    names = present_names(session, model)
    choice = PinChoice(model.epoch, None, None, rule.min_confidence, rule.max_novelty)
    if session.tags or request.thresholds:
        session.require_tags()
        return choice._replace(thresholds=thresholds_to_pin(names, request, earlier.thresholds))
    positive = names.index(rule.positive) if rule.positive else None
    return choice._replace(threshold=rule.threshold, positive=positive)


def _last_choice(db: sa.Connection, session: SessionRecord, **which: int) -> PinChoice:
    choices = select_fields(pins, PinChoice).filter_by(session_key=session.key, **which)
    return PinChoice(*db.execute(choices.order_by(pins.c.number.desc()).limit(1)).first() or ())


def _live(db: sa.Connection, session: SessionRecord) -> Live:
    live, newest = find_model(db, session, None), find_model(db, session, NEWEST)
    if live is None or newest is None:
        return Live()
    previous = _before(db, session, live.epoch)
    return Live(
        model_id=live.id,
        pinned=pinned_epoch(db, session) is not None,
        newest_id=newest.id,
        previous_id=previous.id if previous else None,
        previous_labels_used=previous.labels_used if previous else 0,
        threshold=live.threshold,
        positive=served_rule(session, live).positive,
        thresholds=named_thresholds(present_names(session, live), live.thresholds),
        min_confidence=live.min_confidence,
        max_novelty=live.max_novelty,
        labels_used=live.labels_used,
        newest_labels_used=newest.labels_used,
    )


def _before(db: sa.Connection, session: SessionRecord, epoch: int) -> ModelRow | None:
    """The older model that was pinned last, or if none ever was, the one just before."""
    older = sa.select(pins.c.epoch).where(pins.c.session_key == session.key, pins.c.epoch < epoch)
    chosen = db.scalar(older.order_by(pins.c.number.desc()).limit(1))
    return model_of_epoch(db, session, epoch - 1 if chosen is None else chosen)
