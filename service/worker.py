"""The worker: it claims jobs, runs each in a process, and keeps their leases while they run."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

import structlog
from sqlalchemy.exc import SQLAlchemyError

from sparseband.errors import SparsebandError
from sparseband.learner.pool import WINDOW_ROWS
from sparseband.service import jobs, purge
from sparseband.service.audits.job import run_audit
from sparseband.service.cleaning.job import run_rank
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.errors import OutOfMemoryError, ProcessDiedError
from sparseband.service.fits.job import run_fit
from sparseband.service.fits.shortlists import run_scan
from sparseband.service.jobs import Claim, ClaimLostError, JobKind
from sparseband.service.pools.job import run_import
from sparseband.service.pools.uploads import remove_temporary_files
from sparseband.service.processes.pool import Processes, Watch
from sparseband.service.revisions.job import run_revision
from sparseband.service.storage.faults import as_storage_error
from sparseband.service.storage.sessions import session_by_key
from sparseband.service.webhooks.job import run_delivery

POLL_SECONDS = 0.03
IDLE_POLL_SECONDS = 0.2  # or an unused server would take a tenth of a core
IDLE_AFTER_SECONDS = 5
SHORT_SECONDS = 0.25  # a job that has run longer lets another of its kind start beside it

log = structlog.get_logger()


class JobType(NamedTuple):
    run: Callable[[Context, Claim], None]
    starting: int = 2  # at once. Each kind has its own room, so a flood of one holds up no other
    most: int = 8  # at once, with the long ones
    topic: str = "files"  # jobs of one topic share their warm processes
    can_fail: bool = False  # for good, if it has a `fatal_error`. Others are tried again later


def job_types(config: Config) -> dict[JobKind, JobType]:
    types: dict[JobKind, JobType] = {
        "fit": JobType(run_fit, config.fit_threads, 4 * config.fit_threads),
        "scan": JobType(run_scan, topic="scans"),
        "rank": JobType(run_rank, topic="scans"),
        "audit": JobType(run_audit, topic="scans"),
        "import": JobType(run_import, can_fail=True),
        "grow": JobType(run_revision, can_fail=True),
        "purge_upload": JobType(purge.purge_upload, most=1),
        "purge_addition": JobType(purge.purge_addition, most=1),
        "purge_pool": JobType(purge.purge_pool, most=1),
        "purge_session": JobType(purge.purge_session, most=1),
        "erase": JobType(purge.erase_traces, most=1),
    }
    return (
        types | {"webhook": JobType(run_delivery, topic="webhooks")}
        if config.webhook_addresses
        else types
    )


@contextmanager
def running_worker(context: Context, types: Mapping[JobKind, JobType]) -> Iterator[None]:
    """On leaving, the jobs in hand are given back."""
    config = context.config
    with (
        Processes(config, config.idle_seconds, kept=1) as fits,
        Processes(config, IDLE_AFTER_SECONDS) as others,  # these keep nothing worth their memory
    ):
        worker = _Worker(context, types, fits, others)
        thread = threading.Thread(target=worker.work)
        thread.start()
        try:
            yield
        finally:
            worker.stop.set()
            thread.join()


class _Worker:
    def __init__(
        self, context: Context, types: Mapping[JobKind, JobType], fits: Processes, others: Processes
    ) -> None:
        self._database, self._types = context.database, types
        self._fits, self._others = fits, others
        self._running: dict[Claim, tuple[float, threading.Thread]] = {}
        self.stop = threading.Event()

    def work(self) -> None:
        with suppress(SparsebandError):  # a lease could run out while the code is first loaded
            self._others.run("files", id)
        busy_at, pause = time.monotonic(), 0.0
        while not self.stop.wait(pause):
            busy_at = time.monotonic() if self._running else busy_at
            is_idle = time.monotonic() - busy_at > IDLE_AFTER_SECONDS
            pause = IDLE_POLL_SECONDS if is_idle else POLL_SECONDS
            try:
                self._start_due_jobs()
            except SQLAlchemyError as error:
                log.warning("database unavailable", cause=type(error).__name__)
                pause = 1
        for _, thread in self._running.copy().values():
            thread.join()

    def _start_due_jobs(self) -> None:
        while (kinds := list(filter(self._has_room, self._types))) and (
            claim := jobs.claim_next(self._database, kinds)
        ):
            thread = threading.Thread(target=self._attend, args=[claim])
            self._running[claim] = time.monotonic(), thread
            thread.start()

    def _has_room(self, kind: JobKind) -> bool:
        starts = [at for claim, (at, _) in self._running.copy().items() if claim.kind == kind]
        short = sum(time.monotonic() - at < SHORT_SECONDS for at in starts)
        return short < self._types[kind].starting and len(starts) < self._types[kind].most

    def _attend(self, claim: Claim) -> None:
        fields = {"job": claim.kind, "target": claim.target, "attempt": claim.attempts}
        structlog.contextvars.bind_contextvars(**fields)
        try:
            self._run(claim)
        except Exception as error:  # noqa: BLE001 (one failing job must not end the others)
            remove_temporary_files(f"*-{claim.token}*")
            with suppress(SQLAlchemyError, ClaimLostError):  # its lease runs out anyway
                self._note_failure(claim, error)
        finally:
            del self._running[claim]

    def _run(self, claim: Claim) -> None:
        started, job_type = time.monotonic(), self._types[claim.kind]
        if claim.fatal_error and not job_type.can_fail:
            with self._database.write() as db:
                jobs.quarantine(db, claim)
            log.error("job quarantined")
            return
        processes = self._others
        topic: str | int = job_type.topic
        if claim.kind in ("fit", "rank"):  # they go where the pool's features are
            with self._database.read() as db:
                session = session_by_key(db, claim.target)
            if claim.kind == "fit" or session.distinct_rows <= WINDOW_ROWS:
                processes, topic = self._fits, session.pool_key
        elif claim.kind == "purge_pool":
            self._fits.forget(claim.target)
        processes.run(topic, job_type.run, claim, watch=self._heartbeat(claim))
        log.info("job done", seconds=round(time.monotonic() - started, 3))

    def _heartbeat(self, claim: Claim) -> Watch:
        renewed_at = time.monotonic()

        def beat() -> None:
            nonlocal renewed_at
            if self.stop.is_set():
                raise ClaimLostError
            if time.monotonic() - renewed_at > jobs.LEASE_SECONDS / 4:
                renewed_at = time.monotonic()
                with suppress(SQLAlchemyError), self._database.write() as db:
                    if not jobs.beat(db, claim):
                        raise ClaimLostError

        return beat

    def _note_failure(self, claim: Claim, error: Exception) -> None:
        """A job that fails keeps its error for all to see, and is tried again later."""
        if isinstance(error, ProcessDiedError):  # the next claim counts that, once the lease is out
            log.warning("worker process died")
            return
        with self._database.write() as db:
            if isinstance(error, ClaimLostError):
                jobs.release(db, claim)
                return
            if isinstance(error, OutOfMemoryError):
                jobs.note_out_of_memory(db, claim)
            else:
                jobs.postpone(db, claim, str(as_storage_error(error) or error))
        log.warning("job failed", cause=type(error).__name__)
