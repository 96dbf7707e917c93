"""Messages for webhooks. Each is written in its event's transaction, so neither is ever alone."""

import time
from datetime import UTC, datetime

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import deliveries, models, webhooks
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.webhooks import EventType, Message

_ENABLED = sa.select(webhooks.c.key, webhooks.c.events).where(
    webhooks.c.session_key == sa.bindparam("session"), webhooks.c.disabled_because.is_(None)
)


def announce(db: sa.Connection, session: SessionRecord, event: EventType, **data: object) -> None:
    """The caller holds the session's lock."""
    for key, wanted in db.execute(_ENABLED, {"session": session.key}).all():
        if wanted is None or event in wanted:
            about = {"session_id": session.id, **data}
            body = Message(type=event, timestamp=datetime.now(UTC), data=about).model_dump_json()
            delivery = {"id": f"msg_{new_id()}", "body": body, "due_at": time.time()}
            db.execute(deliveries.insert(), {"webhook_key": key, **delivery})
            jobs.hasten(db, "webhook", key)


def announce_model(db: sa.Connection, session: SessionRecord, model_id: str) -> None:
    about = sa.select(models.c.epoch, models.c.labels_used).where(models.c.id == model_id)
    found = db.execute(about).one()._asdict()
    announce(db, session, "model.published", model_id=model_id, **found)


def announce_if_finished(db: sa.Connection, before: SessionRecord, after: SessionRecord) -> None:
    if after.finish_reason and not before.finish_reason:
        announce(
            db,
            after,
            "session.finished",
            labeled=after.labeled - after.tied,
            reason=after.finish_reason,
        )
