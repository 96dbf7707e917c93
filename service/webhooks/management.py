"""Adding, showing, retrying and removing a session's webhooks."""

import base64
import secrets
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urldefrag

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, KeyReusedError, NotFoundError
from sparseband.service.paging import Paging
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import deliveries, webhooks
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session
from sparseband.service.webhooks.sender import why_forbidden
from sparseband.wire import webhooks as wire

MOST_WEBHOOKS = 10
SECRET_BYTES = 32
NEGLECTED_SECONDS = 120
NEGLECTED = "No worker is sending its messages. The worker needs SPARSEBAND_WEBHOOK_HOSTS too."

Stored = sa.Row[*tuple[Any, ...]]


def add_webhook(
    context: Context, session_id: str, request: wire.NewWebhook, key: str | None
) -> wire.CreatedWebhook:
    url, webhook_id = str(request.url), new_id(key and f"{session_id} webhook {key}")
    if forbidden := why_forbidden(context.config, url):
        raise InputError(forbidden)
    with context.database.write() as db:
        session = lock_session(db, session_id)
        others = db.execute(_of(session)).all()
        if webhook_id not in [other.id for other in others]:
            _require_room(others, url)
            secret = "whsec_" + base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()
            new = {"id": webhook_id, "url": url, "events": request.events, "secret": secret}
            db.execute(
                webhooks.insert(), {"session_key": session.key, "created_at": time.time(), **new}
            )
        stored = _find(db, session, webhook_id)
        if (stored.url, stored.events) != (url, request.events):
            raise KeyReusedError
        return wire.CreatedWebhook(**_describe(db, stored).model_dump(), secret=stored.secret)


def list_webhooks(context: Context, session_id: str, paging: Paging) -> wire.WebhookPage:
    with context.database.snapshot() as db:
        page, cursor = paging.fetch(db, _of(find_session(db, session_id)), webhooks.c.key)
        return wire.WebhookPage(webhooks=[_describe(db, each) for each in page], next_cursor=cursor)


def remove_webhook(context: Context, session_id: str, webhook_id: str) -> None:
    with context.database.write() as db:
        stored = _find(db, lock_session(db, session_id), webhook_id)
        jobs.cancel(db, "webhook", stored.key)
        db.execute(webhooks.delete().where(webhooks.c.key == stored.key))


def retry_webhook(context: Context, session_id: str, webhook_id: str) -> wire.Webhook:
    with context.database.write() as db:
        session = lock_session(db, session_id)
        stored = _find(db, session, webhook_id)
        key = stored.key
        jobs.hasten(db, "webhook", key)
        db.execute(webhooks.update().where(webhooks.c.key == key).values(disabled_because=None))
        # Each message keeps an error until it arrives, or a dead receiver would look healthy.
        error = sa.func.coalesce(deliveries.c.error, _describe(db, stored).error)
        afresh = {"due_at": time.time(), "attempts": 0, "error": error}
        db.execute(deliveries.update().where(_undelivered(key)).values(afresh))
        return _describe(db, _find(db, session, webhook_id))


def list_deliveries(
    context: Context, session_id: str, webhook_id: str, paging: Paging
) -> wire.DeliveryPage:
    with context.database.snapshot() as db:
        key = _find(db, find_session(db, session_id), webhook_id).key
        query = sa.select(deliveries).where(deliveries.c.webhook_key == key)
        page, cursor = paging.fetch(db, query, deliveries.c.key, newest_first=True)
    found = [
        wire.Delivery(
            **each._asdict(),
            message=wire.Message.model_validate_json(each.body),
            status="delivered" if each.delivered else "pending" if each.due_at else "failed",
            next_attempt_at=each.due_at,
        )
        for each in page
    ]
    return wire.DeliveryPage(deliveries=found, next_cursor=cursor)


def _require_room(others: Sequence[Stored], url: str) -> None:
    if urldefrag(url).url in [urldefrag(other.url).url for other in others]:  # it is never sent
        raise ConflictError(
            "This session has a webhook for that address already. To change it, remove it first."
        )
    if len(others) >= MOST_WEBHOOKS:
        raise ConflictError(f"A session can have {MOST_WEBHOOKS} webhooks. Remove one.")


def _of(session: SessionRecord) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(webhooks).where(webhooks.c.session_key == session.key)


def _find(db: sa.Connection, session: SessionRecord, webhook_id: str) -> Stored:
    if stored := db.execute(_of(session).where(webhooks.c.id == webhook_id)).first():
        return stored
    raise NotFoundError(f"This session has no webhook {webhook_id!r}. GET …/webhooks lists them.")


def _undelivered(webhook_key: int) -> sa.ColumnElement[bool]:
    return (deliveries.c.webhook_key == webhook_key) & ~deliveries.c.delivered


def _describe(db: sa.Connection, stored: Stored) -> wire.Webhook:
    waiting = sa.select(
        sa.func.count(), sa.func.min(deliveries.c.due_at), sa.func.max(deliveries.c.attempts)
    )
    undelivered, due_at, attempts = db.execute(waiting.where(_undelivered(stored.key))).one()
    errors = sa.select(deliveries.c.error).where(
        _undelivered(stored.key), deliveries.c.error.is_not(None)
    )
    latest = errors.order_by(deliveries.c.attempts == 0, deliveries.c.key.desc()).limit(1)
    error = stored.disabled_because or db.scalar(latest)
    retrying = bool(error and due_at and not attempts)
    if (retrying or not error) and due_at and due_at < time.time() - NEGLECTED_SECONDS:
        error, retrying = NEGLECTED, False
    status = "disabled" if stored.disabled_because else "failing" if error else "ok"
    return wire.Webhook(
        **stored._asdict(), status=status, error=error, retrying=retrying, undelivered=undelivered
    )
