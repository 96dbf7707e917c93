"""All that guesses in a session, side by side: its columns, and then its programs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.learner.contract import Guesses
from sparseband.model.guesses import NO_GUESS
from sparseband.service.context import Context
from sparseband.service.guesses.columns import columns_of
from sparseband.service.pools.items import StoredItem, fetch_batches, original_rows, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.sessions import SessionRecord

ProgramAnswers = Mapping[str, Mapping[int, str]]  # by program and original row, the label
_UNREAD = -2


class Sources:
    def __init__(self, session: SessionRecord, pool: ReadyPool, programs: ProgramAnswers) -> None:
        self.columns, self.programs = columns_of(session), programs
        self.names = [*self.columns.names, *programs]
        self._pool = pool
        self._numbers = {name: number for number, name in enumerate(session.classes)}

    def of_items(self, stored: Sequence[StoredItem]) -> Indices:
        """Class numbers, of shape (items, sources)."""
        in_cells = self.columns.read(to_batch(self._pool, stored))
        return np.hstack([in_cells, self.answers_on([item.original for item in stored])])

    def answers_on(self, originals: Sequence[int]) -> Indices:
        answers = np.full((len(originals), len(self.programs)), NO_GUESS, np.intp)
        for place, given in enumerate(self.programs.values()):
            answers[:, place] = [self._numbers.get(given.get(n, ""), NO_GUESS) for n in originals]
        return answers


@dataclass(frozen=True)
class PoolGuesses:
    """Satisfies `learner.contract.Guesses`. A row's cells are read once, when first asked for."""

    context: Context
    pool: ReadyPool
    sources: Sources

    def of(self, rows: Indices) -> Indices:
        originals = original_rows(self.context, self.pool)[rows]
        return np.hstack([self._in_cells(originals), self.sources.answers_on(originals.tolist())])

    def _in_cells(self, rows: Indices) -> Indices:
        pool, columns = self.pool, self.sources.columns

        def blank() -> tuple[NDArray[np.int16], int]:
            table = np.full((pool.end, len(columns.names)), _UNREAD, np.int16)
            return table, table.nbytes

        slot = ("guesses", pool.key, *columns.names)
        table = self.context.cache.get(slot, (pool.end, *columns.numbers.items()), blank, kept=2)
        if unread := np.unique(rows[(table[rows] == _UNREAD).any(axis=1)]).tolist():
            batches = fetch_batches(self.context.database, pool, unread)
            table[unread] = np.concatenate([columns.read(batch) for batch in batches])
        return table[rows].astype(np.intp)


@dataclass(frozen=True)
class Without:
    """The same guesses, but none on some of the learner's rows."""

    guesses: Guesses
    silent: Indices

    def of(self, rows: Indices) -> Indices:
        return np.where(np.isin(rows, self.silent)[:, None], NO_GUESS, self.guesses.of(rows))
