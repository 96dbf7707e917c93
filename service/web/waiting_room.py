"""Requests that wait for a job or a change. They poll the database, which all replicas share."""

import time
from collections.abc import Callable

import anyio
import sqlalchemy as sa
from anyio.to_thread import run_sync

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.errors import BusyError
from sparseband.service.jobs import JobKind, Pending
from sparseband.service.storage.sessions import find_session


class WaitingRoom:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.waiting = 0
        self.closing = False  # the server is stopping, so everyone gets an answer now

    async def for_session_job(self, kind: JobKind, session_id: str, seconds: float) -> None:
        await self.for_job(kind, lambda db: find_session(db, session_id).key, seconds)

    async def for_latest_fit(
        self, session_id: str, seconds: float, ask: Callable[..., bool], model_id: str | None
    ) -> None:
        """`ask` may ask for a fit, and says whether there is cause to wait for one."""
        if seconds and await run_sync(ask, self._context, session_id, model_id):
            await self.for_session_job("fit", session_id, seconds)

    async def for_ranking(
        self, session_id: str, seconds: float, renew: Callable[[Context, str], None]
    ) -> None:
        """Wait for a due fit, and then for the ranking of guesses that `renew` may ask for."""
        until = time.monotonic() + seconds
        await self.for_session_job("fit", session_id, seconds)
        for _ in range(2 if seconds else 1):  # one that was under way may be behind when it ends
            await run_sync(renew, self._context, session_id)
            await self.for_session_job("rank", session_id, max(0, until - time.monotonic()))

    async def for_job(
        self, kind: JobKind, target: Callable[[sa.Connection], int], seconds: float
    ) -> None:
        """Wait for the work that is due now, but not for later work, nor for a job that fails."""

        def look() -> Pending | None:
            with self._context.database.read() as db:
                return jobs.pending(db, kind, target(db))

        started = time.monotonic()
        if first := await run_sync(look) if seconds else None:

            def is_over(job: Pending | None) -> bool:
                return (
                    not job or job.key != first.key or job.done >= first.wanted or bool(job.error)
                )

            if not is_over(first):
                await self._poll(lambda: is_over(look()), started, seconds)

    async def until(self, holds: Callable[[], bool], seconds: float) -> None:
        started = time.monotonic()
        if seconds and not await run_sync(holds):
            await self._poll(holds, started, seconds)

    async def _poll(self, holds: Callable[[], bool], started: float, seconds: float) -> None:
        if self.waiting >= self._context.config.waiting_requests:
            raise BusyError("Too many requests are waiting already. Try again, or pass wait=0.")
        self.waiting += 1
        try:
            while (waited := time.monotonic() - started) < seconds and not self.closing:
                await anyio.sleep(min(max(0.015, waited / 10), 0.25, seconds - waited))
                if await run_sync(holds):
                    return
        finally:
            self.waiting -= 1
