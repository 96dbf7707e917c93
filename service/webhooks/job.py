"""The job that sends one webhook's messages, one a run, so that slow receivers take turns."""

import random
import time
from typing import Any

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.storage.schema import deliveries, webhooks
from sparseband.service.webhooks.sender import Failure, send

_MINUTE, _HOUR = 60, 3600
RETRY_DELAYS = (5, _MINUTE, 5 * _MINUTE, 30 * _MINUTE, *(h * _HOUR for h in (2, 5, 10, 14, 20, 24)))
JITTER = 0.1
LONGEST_THROTTLE = 5 * _MINUTE
DELIVERED_KEPT = 100

Delivery = sa.Row[*tuple[Any, ...]]


def run_delivery(context: Context, claim: Claim) -> None:
    ours = deliveries.c.webhook_key == claim.target
    due = (
        sa.select(deliveries, webhooks.c.url, webhooks.c.secret)
        .join(webhooks)
        .where(ours, deliveries.c.due_at <= time.time())
    )
    with context.database.read() as db:
        found = db.execute(due.order_by(deliveries.c.key).limit(1)).first()
    failure = send(context.config, found.url, found.secret, found.id, found.body) if found else None
    with context.database.write() as db:
        jobs.renew(db, claim)  # its lock orders this and a message that is being added
        if found and failure:
            _note_failure(db, found, failure)
        elif found:
            _note_success(db, found)
        if next_due := db.scalar(sa.select(sa.func.min(deliveries.c.due_at)).where(ours)):
            jobs.rest_until(db, claim, max(next_due, time.time()))
        else:
            jobs.finish(db, claim)


def _note_success(db: sa.Connection, delivery: Delivery) -> None:
    _count_attempt(db, delivery, delivered=True, due_at=None, error=None)
    done = (deliveries.c.webhook_key == delivery.webhook_key) & deliveries.c.delivered
    kept = sa.select(deliveries.c.key).where(done).order_by(deliveries.c.key.desc())
    db.execute(deliveries.delete().where(done, deliveries.c.key.not_in(kept.limit(DELIVERED_KEPT))))


def _note_failure(db: sa.Connection, delivery: Delivery, failure: Failure) -> None:
    pending = deliveries.update().where(
        deliveries.c.webhook_key == delivery.webhook_key, deliveries.c.due_at.is_not(None)
    )
    if failure.gone or delivery.attempts >= len(RETRY_DELAYS):
        _count_attempt(db, delivery, error=failure.error)
        db.execute(pending.values(due_at=None))
        this_webhook = webhooks.update().where(webhooks.c.key == delivery.webhook_key)
        db.execute(this_webhook.values(disabled_because=failure.error))
        return
    delay = RETRY_DELAYS[delivery.attempts] * random.uniform(1, 1 + JITTER)
    asked = min(failure.retry_after, RETRY_DELAYS[-1])
    now = time.time()
    _count_attempt(db, delivery, error=failure.error, due_at=now + max(delay, asked))
    if failure.overloaded:
        quiet_until = now + max(min(delay, LONGEST_THROTTLE), asked)
        db.execute(pending.where(deliveries.c.due_at < quiet_until).values(due_at=quiet_until))


def _count_attempt(db: sa.Connection, delivery: Delivery, **changes: object) -> None:
    this = deliveries.update().where(deliveries.c.key == delivery.key)
    db.execute(this.values(attempts=deliveries.c.attempts + 1, **changes))
