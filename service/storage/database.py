"""Connections and transactions, alike on SQLite and PostgreSQL."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from sparseband.errors import InputError
from sparseband.service.storage.prepared import send

LOCK_PATIENCE = 30  # seconds
STEP_PAUSE = 0.005  # seconds; longer than a waiting request takes to try again
# PostgreSQL ends a transaction whose process has fallen silent, so a frozen server frees its locks.
# It is set for each transaction, because a pooler such as PgBouncer keeps no session's settings.
_END_IF_SILENT = "SET LOCAL idle_in_transaction_session_timeout = '10s'"
LOG_PAGES = 1000  # a SQLite commit that leaves more in the log copies them to the file
_READER_SETTINGS = ["cache_size = -2000"]  # in KiB
_WRITER_SETTINGS = [
    "cache_size = -16000",
    "temp_store = MEMORY",  # or a statement that inserts many rows would journal them in a file
]

_impatient = ContextVar("impatient", default=False)

# The driver would store the same, but only after two slow searches for another way.
sqlite3.register_adapter(bool, int)


class WouldWaitError(Exception):
    """SQLite's write lock is taken, or the work is long. Nothing has been done."""


class LongWorkError(WouldWaitError):
    pass


@contextmanager
def without_waiting() -> Iterator[None]:
    """Within this, a SQLite write that cannot begin at once raises `WouldWaitError`."""
    token = _impatient.set(True)
    try:
        yield
    finally:
        _impatient.reset(token)


def expect_long_work() -> None:
    """Call this before work that grows with the data. On the event loop it moves it to a thread."""
    if _impatient.get():
        raise LongWorkError


class Database:
    def __init__(self, url: str, log_pages: int = LOG_PAGES) -> None:
        self.url = _parse(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self._reader = _sqlite_engine(
                self.url, LOCK_PATIENCE, _READER_SETTINGS, pool_size=4, max_overflow=-1
            )
            # SQLite has one writer, so threads take turns on one connection.
            self._turn = threading.Lock()
            settings = [*_WRITER_SETTINGS, f"wal_autocheckpoint = {log_pages}"]
            self._writer = _sqlite_engine(self.url, 0.001, settings, pool_size=1, max_overflow=0)
        else:
            self._writer = _engine(
                self.url,
                pool_size=10,
                max_overflow=5,
                pool_pre_ping=True,
                # A pooler may run the next transaction on a connection that never prepared it.
                connect_args={
                    "connect_timeout": 5,
                    "client_encoding": "utf8",
                    "prepare_threshold": None,
                },
            )
            self._reader = self._writer.execution_options(isolation_level="AUTOCOMMIT")

    @property
    def name(self) -> str:
        """The URL without its password, which may also stand in the query."""
        return self.url.set(query={}).render_as_string(hide_password=True)

    def read(self) -> AbstractContextManager[sa.Connection]:
        """A connection on which each statement sees all that was committed before it."""
        if self.is_sqlite and _impatient.get():
            return nullcontext(self._loop_reader)
        return self._reader.connect()

    @cached_property
    def _loop_reader(self) -> sa.Connection:
        """The event loop keeps its own, since taking one from the pool costs as much as a query."""
        return self._reader.connect()

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """A connection on which all statements see the same moment. It blocks no writer."""
        with self._reader.connect() as db:
            if self.is_sqlite:
                db.exec_driver_sql("BEGIN")
            else:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, durable once the block ends."""
        if not self.is_sqlite:
            with self._writer.begin() as db:
                send(db, _END_IF_SILENT, [()])
                yield db
            return
        if not self._turn.acquire(blocking=not _impatient.get()):
            raise WouldWaitError
        try:
            with self._writer.begin() as db:
                _insist(db, "BEGIN IMMEDIATE")
                yield db
        finally:
            self._turn.release()

    @contextmanager
    def write_step(self) -> Iterator[sa.Connection]:
        """One of many transactions in a row. After each, others can take SQLite's write lock."""
        with self.write() as db:
            yield db
        time.sleep(STEP_PAUSE)

    def use_write_ahead_log(self) -> None:
        if self.is_sqlite:
            with self._turn, self._writer.connect() as db:
                _insist(db, "PRAGMA journal_mode = WAL")

    def is_writable(self) -> bool:
        """It asks without writing, so it never waits for a lock."""
        if self.is_sqlite:
            return os.access(self.url.database or "", os.W_OK)
        with self.read() as db:
            return db.exec_driver_sql("SHOW transaction_read_only").scalar() == "off"

    def close(self) -> None:
        if kept := vars(self).pop("_loop_reader", None):
            kept.close()
        self._reader.dispose()
        self._writer.dispose()


def upsert(db: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which SQLAlchemy offers only per dialect."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def _parse(url: str) -> sa.URL:
    remedy = "Give sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database is not a URL. {remedy}") from None
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError(f"The database must be a SQLite file or PostgreSQL. {remedy}")
    return parsed


def _engine(url: sa.URL, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url,
        hide_parameters=True,  # or errors would quote users' rows
        json_deserializer=orjson.loads,
        pool_timeout=LOCK_PATIENCE,
        **options,
    )


def _sqlite_engine(url: sa.URL, timeout: float, settings: list[str], **options: Any) -> sa.Engine:
    engine = _engine(url, connect_args={"timeout": LOCK_PATIENCE}, **options)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # we say when a transaction begins, not the driver
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        for setting in settings:
            connection.execute(f"PRAGMA {setting}")
        connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
        connection.execute(f"PRAGMA busy_timeout = {round(1000 * timeout)}")

    return engine


def _insist(db: sa.Connection, statement: str) -> None:
    """Repeat a SQLite statement until it gets its lock.

    SQLite's own wait backs off to 100 ms, so that a busy process starves every other one, and a
    change of journal mode does not wait at all.
    """
    deadline = time.monotonic() + LOCK_PATIENCE
    while True:
        try:
            send(db, statement, [()])
        except sa.exc.OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not busy or time.monotonic() > deadline:
                raise
            if _impatient.get():
                raise WouldWaitError from None
        else:
            return
