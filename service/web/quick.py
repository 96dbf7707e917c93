"""Running a request's transactions so that a slow one holds up no other session.

Small SQLite ones run on the event loop. The driver gives up the interpreter lock at every step, so
on a thread a transaction that takes a millisecond trades that lock with the loop dozens of times,
while all other writers wait.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar
from weakref import WeakValueDictionary

import anyio
from anyio.to_thread import run_sync

from sparseband.service.storage.database import (
    Database,
    LongWorkError,
    WouldWaitError,
    without_waiting,
)

T = TypeVar("T")

FEW_ITEMS = 10
ATTEMPTS = 20
SHORT_PREDICTIONS = 2  # one that computes, and one that waits for PostgreSQL
THREADS_PER_SESSION = 2  # one that has its lock and one that is next; more would only wait

_turns: WeakValueDictionary[str, anyio.CapacityLimiter] = WeakValueDictionary()


async def run_read(database: Database, work: Callable[[], T]) -> T:
    """A SQLite read waits for no writer. `work` gets a thread if it turns out to be long."""
    if database.is_sqlite:
        with suppress(LongWorkError), without_waiting():
            return work()
    return await run_sync(work)


async def run_prediction(database: Database, work: Callable[[], T]) -> T:
    """Short ones take turns, or their threads would crowd labelers off the interpreter."""
    if not database.is_sqlite:
        with suppress(LongWorkError), without_waiting():
            return await run_sync(work, limiter=_prediction_turns())
    return await run_read(database, work)


@cache
def _prediction_turns() -> anyio.CapacityLimiter:
    return anyio.CapacityLimiter(SHORT_PREDICTIONS)


async def run_write(
    database: Database, session_id: str, transaction: Callable[[], T], items: int | None = None
) -> T:
    """The loop never waits for a lock. A large write, or an unlucky one, gets a thread.

    Those who wait for one session wait here, where they hold neither a thread nor a connection.
    """
    if database.is_sqlite and items is not None and items <= FEW_ITEMS:
        for _ in range(ATTEMPTS):
            try:
                with without_waiting():
                    return transaction()
            except LongWorkError:
                break
            except WouldWaitError:
                await anyio.sleep(0.002)
    turns = _turns.setdefault(session_id, anyio.CapacityLimiter(THREADS_PER_SESSION))
    return await run_sync(transaction, limiter=turns)
