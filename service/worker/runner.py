"""Claiming jobs and running them on a few threads, with a heartbeat for those in hand."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import structlog
from sqlalchemy.exc import SQLAlchemyError

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim, ClaimLostError, JobKind
from sparseband.service.pacing import Pacer, Run
from sparseband.service.storage.faults import storage_fault

Handler = Callable[[Context, Claim], None]

POLL_SECONDS = 0.03
IDLE_POLL_SECONDS = 0.2  # or an unused server would take a tenth of a core
IDLE_AFTER_SECONDS = 5
MOST_JOBS_PER_THREAD = 4  # in hand, counting long ones that wait for a place
_GIVE_UP = ("import", "grow")  # on a file that kills workers, and so need no quarantine
_CHORES = ("purge_upload", "purge_addition", "purge_pool", "purge_session")
log = structlog.get_logger()


def run_job(context: Context, handler: Handler, claim: Claim) -> None:
    """A job that fails keeps its error for all to see, and is tried again later."""
    job_log = log.bind(job=claim.kind, target=claim.target, attempt=claim.attempts)
    if claim.deaths >= jobs.SUSPICIOUS_DEATHS and claim.kind not in _GIVE_UP:
        with suppress(SQLAlchemyError), context.database.write() as db:
            jobs.quarantine(db, claim)
        job_log.error("job quarantined")
        return
    started = time.perf_counter()
    with suppress(ClaimLostError):  # what goes wrong in a cancelled job is no failure
        try:
            handler(context, claim)
        except Exception as error:  # noqa: BLE001 (one failing job must not end the others)
            cause = storage_fault(error) or f"{type(error).__name__}: {error}"
            with suppress(SQLAlchemyError), context.database.write() as db:
                jobs.postpone(db, claim, cause)
            job_log.exception("job failed", exc_info=error)
        else:
            job_log.info("job done", seconds=round(time.perf_counter() - started, 3))


def _pause(idle_seconds: float) -> float:
    return IDLE_POLL_SECONDS if idle_seconds > IDLE_AFTER_SECONDS else POLL_SECONDS


class Runner:
    def __init__(self, context: Context, handlers: Mapping[JobKind, Handler], threads: int) -> None:
        """It starts `threads` jobs of a kind at once, and lets as many long ones run."""
        self._context = context
        self._handlers = handlers
        self._threads = threads
        self._pacer = Pacer(threads)
        self._running: dict[Claim, Run] = {}

    def run_until(self, stop: threading.Event) -> None:
        """Work until told to stop, then give back the jobs in hand."""
        renewed = busy = time.monotonic()
        while not stop.wait(_pause(time.monotonic() - busy)):
            self._pacer.set_switching()
            try:
                if time.monotonic() - renewed > jobs.LEASE_SECONDS / 4:
                    self._beat()
                    renewed = time.monotonic()
                self._fill_threads()
                busy = time.monotonic() if self._running else busy
            except SQLAlchemyError as error:
                log.warning("database unavailable", cause=type(error).__name__)
                stop.wait(1)
        with suppress(SQLAlchemyError):  # the leases run out anyway
            for claim in self._running.copy():
                with self._context.database.write() as db:
                    jobs.release(db, claim)

    def _run(self, claim: Claim, run: Run) -> None:
        try:
            with self._pacer.running(run):
                run_job(self._context, self._handlers[claim.kind], claim)
        finally:
            del self._running[claim]

    def _fill_threads(self) -> None:
        while (kinds := list(filter(self._has_room, self._handlers))) and (
            claim := jobs.claim_next(self._context.database, kinds)
        ):
            self._running[claim] = run = Run(is_chore=claim.kind in _CHORES)
            threading.Thread(target=self._run, args=[claim, run], daemon=True).start()

    def _has_room(self, kind: JobKind) -> bool:
        """Each kind has room of its own, so that a flood of one keeps no other waiting."""
        runs = [run for claim, run in self._running.copy().items() if claim.kind == kind]
        fresh = sum(run.rank == 0 for run in runs)
        most = 1 if kind in _CHORES else MOST_JOBS_PER_THREAD * self._threads
        return fresh < self._threads and len(runs) < most

    def _beat(self) -> None:
        for claim, run in self._running.copy().items():
            with self._context.database.write() as db:
                run.cancelled = not jobs.beat(db, claim, run.progress)
