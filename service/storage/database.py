"""Connections and transactions. `sqlite.py` and `postgresql.py` each implement them."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

import orjson
import sqlalchemy as sa

LOCK_PATIENCE = 30  # seconds
Transaction = AbstractContextManager[sa.Connection]


class Database(ABC):
    def __init__(self, url: sa.URL) -> None:
        self.url = url
        self._engines: list[sa.Engine] = []

    @property
    def name(self) -> str:
        """The URL without its password, which may also stand in the query."""
        return self.url.set(query={}).render_as_string(hide_password=True)

    @abstractmethod
    def read(self) -> sa.Connection:
        """A connection on which each statement sees all that was committed before it."""

    @abstractmethod
    def snapshot(self) -> Transaction:
        """A connection on which all statements see the same moment. It blocks no writer."""

    @abstractmethod
    def write(self) -> Transaction:
        """One transaction, durable once the block ends."""

    def write_step(self) -> Transaction:
        """One of many transactions in a row, between which other writers get their turn."""
        return self.write()

    def bulk_step(self) -> Transaction:
        """A step that stores much. It is refused before it would fill the disk."""
        return self.write_step()

    @abstractmethod
    def write_fault(self) -> str | None:
        """Why nothing more can be stored, if that is so. Asking waits for no lock."""

    def set_up(self) -> None:
        """Make ready to serve."""
        return

    def make_room(self) -> None:
        """Call this before deleting, which has to write even if the disk is full."""
        return

    def reclaim_room(self) -> None:
        """Call this after deleting."""
        return

    def erase_traces(self) -> None:
        """Of all that has been deleted, where the database lets us."""
        return

    def close(self) -> None:
        for engine in self._engines:
            engine.dispose()

    def _engine(self, url: sa.URL, **options: Any) -> sa.Engine:
        engine = sa.create_engine(
            url,
            hide_parameters=True,  # or errors would quote users' rows
            json_deserializer=orjson.loads,
            pool_timeout=LOCK_PATIENCE,
            **options,
        )
        self._engines.append(engine)
        return engine
