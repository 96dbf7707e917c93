"""PostgreSQL, which any number of machines may share."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from sparseband.service.storage.database import Database
from sparseband.service.storage.faults import READ_ONLY

# PostgreSQL ends a transaction whose process has fallen silent, so a frozen server frees its locks.
# It is set for each transaction, because a pooler such as PgBouncer keeps no session's settings.
_END_IF_SILENT = "SET LOCAL idle_in_transaction_session_timeout = '10s'"


class PostgreSQL(Database):
    def __init__(self, url: sa.URL) -> None:
        super().__init__(url.set(drivername="postgresql+psycopg"))
        self._writer = self._engine(
            self.url,
            pool_size=10,
            max_overflow=5,
            pool_pre_ping=True,
            connect_args={
                "connect_timeout": 5,
                "client_encoding": "utf8",
                "prepare_threshold": None,  # a pooler may swap the connection
            },
        )
        self._reader = self._writer.execution_options(isolation_level="AUTOCOMMIT")

    def read(self) -> sa.Connection:
        return self._reader.connect()

    def snapshot(self) -> sa.Connection:
        return self._writer.connect().execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._writer.begin() as db:
            db.exec_driver_sql(_END_IF_SILENT)
            yield db

    def write_fault(self) -> str | None:
        with self.read() as db:
            is_read_only = db.exec_driver_sql("SHOW transaction_read_only").scalar() == "on"
        return READ_ONLY if is_read_only else None
