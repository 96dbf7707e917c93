"""The job table. A job is asked for in the same transaction as the change that needs it.

Asking again for a job that exists only counts up `wanted`, so a backlog becomes one run. A worker
holds a job by a token and a short lease, and writes its results only while the token holds.
"""

import secrets
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from sparseband.errors import SparsebandError
from sparseband.service.errors import OUT_OF_MEMORY
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import jobs
from sparseband.service.storage.statements import among, select_fields

JobKind = Literal[
    "fit",
    "scan",
    "rank",
    "import",
    "grow",
    "audit",
    "webhook",
    "purge_upload",
    "purge_addition",
    "purge_pool",
    "purge_session",
    "erase",
]

Progress = Callable[[float], None]  # from 0 to 1

LEASE_SECONDS = 5.0
LONGEST_BACKOFF = 30.0
SUSPICIOUS_DEATHS = 5  # of its workers, which suggest that the job is what kills them
QUARANTINE_SECONDS = 120.0
PROGRESS_SECONDS = 0.25
KILLS_WORKERS = "The worker keeps dying during this job. It may lack memory."
_AFRESH = {"token": None, "attempts": 0, "deaths": 0, "error": None}


class ClaimLostError(SparsebandError):
    """The job was cancelled, or passed to another worker, so this run's work is void."""


@dataclass(frozen=True)
class Claim:
    key: int
    kind: JobKind
    target: int
    wanted: int
    attempts: int
    deaths: int
    token: str
    error: str | None  # of the last attempt

    @property
    def fatal_error(self) -> str | None:
        """Why running it again would only end another process."""
        if self.deaths < SUSPICIOUS_DEATHS:
            return None
        return OUT_OF_MEMORY if self.error == OUT_OF_MEMORY else KILLS_WORKERS

    @property
    def held(self) -> sa.ColumnElement[bool]:
        return (jobs.c.key == self.key) & (jobs.c.token == self.token)


@dataclass(frozen=True)
class Pending:
    """A job as someone who waits for it sees it."""

    key: int
    wanted: int
    done: int
    error: str | None
    progress: float | None


# In words, since SQLAlchemy has an upsert only for one database at a time.
_REQUEST = sa.text(
    "INSERT INTO jobs (kind, target, due_at, waiting_since, wanted, done, attempts, deaths) "
    "VALUES (:kind, :target, :due_at, :due_at, 1, 0, 0, 0) "
    "ON CONFLICT (kind, target) DO UPDATE SET wanted = jobs.wanted + 1"
)


def request(db: sa.Connection, kind: JobKind, target: int, delay: float = 0) -> None:
    db.execute(_REQUEST, {"kind": kind, "target": target, "due_at": time.time() + delay})


def hasten(db: sa.Connection, kind: JobKind, target: int) -> None:
    """Ask for a job, and cut short its rest."""
    request(db, kind, target)
    now = time.time()
    resting = (jobs.c.token.is_(None), jobs.c.due_at > now)
    this = jobs.update().where(jobs.c.kind == kind, jobs.c.target == target, *resting)
    db.execute(this.values(due_at=now, waiting_since=now))


def cancel(db: sa.Connection, kind: JobKind, target: int) -> None:
    db.execute(jobs.delete().where(jobs.c.kind == kind, jobs.c.target == target))


_PENDING = select_fields(jobs, Pending).where(
    jobs.c.kind == sa.bindparam("kind"), jobs.c.target == sa.bindparam("target")
)


def pending(db: sa.Connection, kind: JobKind, target: int) -> Pending | None:
    job = db.execute(_PENDING, {"kind": kind, "target": target}).first()
    return Pending(*job) if job else None


_MOST_OVERDUE = (
    sa.select(jobs.c.key)
    .where(among(jobs.c.kind, "kinds"), jobs.c.due_at <= sa.bindparam("now"))
    .order_by(jobs.c.due_at)
    .limit(1)
)
_CLAIM = (
    jobs.update()
    .where(jobs.c.key == _MOST_OVERDUE.with_for_update(skip_locked=True).scalar_subquery())
    .values(
        progress=None,
        attempts=jobs.c.attempts + 1,
        deaths=jobs.c.deaths + sa.case((jobs.c.token.is_(None), 0), else_=1),
    )
    .returning(*select_fields(jobs, Claim).selected_columns)
)


def claim_next(database: Database, kinds: Collection[JobKind]) -> Claim | None:
    due = {"kinds": list(kinds), "now": time.time()}
    with database.read() as db:  # so that an idle worker never takes the write lock
        if db.scalar(_MOST_OVERDUE, due) is None:
            return None
    with database.write() as db:
        lease = {"token": secrets.token_hex(8), "due_at": time.time() + LEASE_SECONDS}
        job = db.execute(_CLAIM, due | lease).first()
    return Claim(*job) if job else None


def renew(db: sa.Connection, claim: Claim) -> bool:
    """Extend the lease and lock the job until commit. Says whether it was asked for again."""
    renewal = jobs.update().where(claim.held).values(due_at=time.time() + LEASE_SECONDS)
    wanted = db.scalar(renewal.returning(jobs.c.wanted))
    if wanted is None:
        raise ClaimLostError
    return bool(wanted > claim.wanted)


def beat(db: sa.Connection, claim: Claim) -> bool:
    """Extend the lease, and say whether the claim still holds.

    It passes over a job that is locked, so that one stuck session cannot stop a worker's heart.
    """
    free = sa.select(jobs.c.key).where(claim.held).with_for_update(skip_locked=True)
    lease = {"due_at": time.time() + LEASE_SECONDS}
    db.execute(jobs.update().where(jobs.c.key == free.scalar_subquery()).values(lease))
    return db.scalar(sa.select(jobs.c.key).where(claim.held)) is not None


@contextmanager
def step(database: Database, claim: Claim, is_bulk: bool = True) -> Iterator[sa.Connection]:
    """One of a job's many short transactions. It fails if the claim is lost."""
    with database.bulk_step() if is_bulk else database.write_step() as db:
        renew(db, claim)
        yield db


def _change(db: sa.Connection, claim: Claim, **values: object) -> None:
    db.execute(jobs.update().where(claim.held).values(values))


def progress_of(database: Database, claim: Claim) -> Progress:
    """A function that shows how far the job is. Call it outside any transaction."""
    shown_at = time.monotonic()

    def show(progress: float) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= PROGRESS_SECONDS:
            with database.write() as db:
                _change(db, claim, progress=progress)
            shown_at = time.monotonic()

    return show


def finish(db: sa.Connection, claim: Claim, rest: float = 0) -> None:
    """Call this in the transaction that stores the results, which a lost claim then undoes.

    A job that was asked for again meanwhile runs again after `rest` seconds.
    """
    if renew(db, claim):
        now = time.time()
        _change(db, claim, done=claim.wanted, due_at=now + rest, waiting_since=now, **_AFRESH)
    else:
        db.execute(jobs.delete().where(claim.held))


def release(db: sa.Connection, claim: Claim) -> None:
    """Give the job back unfinished, for another worker or another go."""
    _change(db, claim, token=None, due_at=time.time(), attempts=claim.attempts - 1)


def end(db: sa.Connection, claim: Claim, again: bool) -> None:
    """To go again the job stays as it is, so that those who wait for it go on waiting."""
    (release if again else finish)(db, claim)


def rest_until(db: sa.Connection, claim: Claim, moment: float) -> None:
    """Give back a job that has done what it could, and has more to do later."""
    _change(db, claim, due_at=moment, waiting_since=moment, **_AFRESH)


def postpone(db: sa.Connection, claim: Claim, error: str) -> None:
    renew(db, claim)
    due_at = time.time() + min(2.0 ** min(claim.attempts - 1, 10), LONGEST_BACKOFF)
    _change(db, claim, token=None, due_at=due_at, error=error)


def note_out_of_memory(db: sa.Connection, claim: Claim) -> None:
    """It would be no different a second time, so the next claim has a `fatal_error`."""
    _change(
        db, claim, token=None, due_at=time.time(), deaths=SUSPICIOUS_DEATHS, error=OUT_OF_MEMORY
    )


def quarantine(db: sa.Connection, claim: Claim) -> None:
    """Rest a job that kills workers, so that other jobs get done, and then give it one more try."""
    rest = {"due_at": time.time() + QUARANTINE_SECONDS, "deaths": SUSPICIOUS_DEATHS - 1}
    _change(db, claim, token=None, error=claim.fatal_error, **rest)
