"""SQLite, which the processes of one machine share, one writer at a time.

From 3.7.0 to 3.51.2, a commit that resets the log just as another connection checkpoints it can
corrupt the file (https://sqlite.org/wal.html#walresetbug). A checkpoint runs inside COMMIT, but
after SQLite has let go of its write lock. So writers also hold a lock of ours until COMMIT returns.
"""

import os
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sparseband.service.errors import DiskFullError
from sparseband.service.storage.database import LOCK_PATIENCE, Database, Transaction
from sparseband.service.storage.faults import DISK_FULL, READ_ONLY

STEP_PAUSE = 0.005  # seconds; longer than a waiting writer takes to try again
RESERVE_BYTES = 16 * 2**20
_PAGES_PER_STEP = 200
_READERS_WAIT_MS = 20  # during which no one can write
_WRITER = [
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "cache_size = -16000",  # in KiB
    "temp_store = MEMORY",
    f"journal_size_limit = {RESERVE_BYTES}",
]


class SQLite(Database):
    def __init__(self, url: sa.URL) -> None:
        super().__init__(url)
        self.file = Path(url.database or "").resolve()
        self._reserve = Path(f"{self.file}-reserve")  # room that is kept for deleting
        self._reader = self._connect(url, [], pool_size=4, max_overflow=-1)
        self._writer = self._connect(url, _WRITER, pool_size=1, max_overflow=0)
        # An empty database is a lock that works wherever SQLite does, and ends with its holder.
        self._lock = self._connect(
            url.set(database=f"{self.file}-lock"),
            ["journal_mode = OFF", "busy_timeout = 1"],
            pool_size=1,
            max_overflow=0,
        )

    def read(self) -> sa.Connection:
        return self._reader.connect()

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        with self.read() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._alone() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def write_step(self) -> Iterator[sa.Connection]:
        with self.write() as db:
            yield db
        time.sleep(STEP_PAUSE)

    def bulk_step(self) -> Transaction:
        if self._is_full():
            raise DiskFullError(DISK_FULL)
        return self.write_step()

    def write_fault(self) -> str | None:
        if not os.access(self.file, os.W_OK):
            return READ_ONLY
        return DISK_FULL if self._is_full() else None

    def set_up(self) -> None:
        with self._alone() as db:
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
        self._keep_reserve()

    def make_room(self) -> None:
        if self._is_full():
            self._reserve.unlink(missing_ok=True)

    def reclaim_room(self) -> None:
        """Free pages are used again, so shrinking the file pays only if room is short."""
        if self._reserve.exists():
            return
        for _ in range(0, self._pragma("freelist_count"), _PAGES_PER_STEP):
            with self._alone() as db:  # only a script is run to its end
                driver: Any = db.connection.driver_connection
                driver.executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_STEP})")
            time.sleep(STEP_PAUSE)
        with self._alone() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint")  # which is when the file shrinks
        self._keep_reserve()

    def erase_traces(self) -> None:
        """Deleted rows are overwritten, but the log has their older pages until it is emptied."""
        deadline = time.monotonic() + LOCK_PATIENCE
        while time.monotonic() < deadline:
            with self._alone() as db:
                db.exec_driver_sql(f"PRAGMA busy_timeout = {_READERS_WAIT_MS}")
                try:
                    if not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
                        return
                finally:
                    db.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * LOCK_PATIENCE}")
            time.sleep(1)
        raise TimeoutError("a reader keeps the log from being emptied")

    def _keep_private(self) -> None:
        """SQLite gives new logs the database's mode. A group that may write is meant to share."""
        allowed = 0o770 if self.file.stat().st_mode & stat.S_IWGRP else 0o700
        for file in (Path(f"{self.file}{suffix}") for suffix in ("", "-wal", "-shm", "-lock")):
            with suppress(OSError):  # it is not there, or is another user's
                file.chmod(file.stat().st_mode & allowed)

    def _is_full(self) -> bool:
        """While there is still room to checkpoint the log, without which it could only grow."""
        disk = shutil.disk_usage(self.file.parent)
        margin = min(RESERVE_BYTES, disk.total // 8)
        unused = self._pragma("freelist_count") * self._pragma("page_size")
        return disk.free < margin // 4 or disk.free + unused < margin * (2 - self._reserve.exists())

    def _keep_reserve(self) -> None:
        disk = shutil.disk_usage(self.file.parent)
        size = min(RESERVE_BYTES, disk.total // 8)
        if not self._reserve.exists() and disk.free > 2 * size:
            with suppress(OSError), self._reserve.open("wb") as file:
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(file.fileno(), 0, size)
                else:
                    file.write(bytes(size))

    def _pragma(self, name: str) -> int:
        with self.read() as db:
            return int(db.exec_driver_sql(f"PRAGMA {name}").scalar_one())

    @contextmanager
    def _alone(self) -> Iterator[sa.Connection]:
        with self._lock.connect() as lock:
            _take(lock)
            with self._writer.begin() as db:
                yield db

    def _connect(self, url: sa.URL, pragmas: list[str], **options: Any) -> sa.Engine:
        engine = self._engine(url, connect_args={"timeout": LOCK_PATIENCE}, **options)

        @sa.event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            connection.isolation_level = None  # we say when a transaction begins, not the driver
            if pragmas is _WRITER:
                self._keep_private()
                if not self.file.stat().st_size:  # later it takes a VACUUM
                    connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")

        return engine


def _take(lock: sa.Connection) -> None:
    """SQLite's own wait backs off to 100 ms, so that a busy process would starve every other."""
    deadline = time.monotonic() + LOCK_PATIENCE
    while True:
        try:
            lock.exec_driver_sql("BEGIN IMMEDIATE")
            return
        except sa.exc.OperationalError as error:
            is_taken = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not is_taken or time.monotonic() > deadline:
                raise
