"""All that guesses in a session, side by side: its columns, and then its programs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.model.guesses import NO_GUESS
from sparseband.service.context import Context
from sparseband.service.pools.items import StoredItem, fetch_batches, original_rows
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.batch import Batch

ProgramAnswers = Mapping[str, Mapping[int, str]]  # by program and original row, the label
Said = NDArray[Any]  # class numbers of shape (rows, sources), or marks (rows, sources, tags)


class Sources:
    def __init__(self, session: SessionRecord, programs: ProgramAnswers) -> None:
        self.question, self.programs = session.question, programs
        self.columns = self.question.guess_columns(session.guess_columns)
        self.names = [*self.columns.names, *programs]

    def of_items(self, stored: Sequence[StoredItem], batch: Batch) -> Said:
        answers = self.answers_on([item.original for item in stored])
        return np.hstack([self.columns.read(batch), answers])

    def answers_on(self, originals: Sequence[int]) -> Said:
        labels = [given.get(row) for row in originals for given in self.programs.values()]
        said = self.question.as_array(labels)
        return said.reshape(len(originals), len(self.programs), *said.shape[1:])


def are_made(guesses: Said) -> NDArray[np.bool_]:
    """(rows, sources). A tag that is unknown is marked as no guess is."""
    return np.asarray((guesses != NO_GUESS).any(axis=tuple(range(2, guesses.ndim))))


def first_guesses(guesses: Said) -> Said:
    """Each row's guess is that of the first source which has one."""
    return np.asarray(guesses[np.arange(len(guesses)), are_made(guesses).argmax(axis=1)])


@dataclass(frozen=True)
class PoolGuesses:
    """Satisfies the learner's `Guesses` and `TagGuesses`."""

    context: Context
    pool: ReadyPool
    sources: Sources
    silent: Collection[int] = ()  # original rows that are to have no guess

    def of(self, rows: Indices) -> Said:
        originals = original_rows(self.context, self.pool)[rows]
        answers = self.sources.answers_on(originals.tolist())
        in_cells = self._in_cells(originals, answers.shape[2:])
        guesses = np.hstack([in_cells.astype(answers.dtype), answers])
        guesses[np.isin(originals, list(self.silent))] = NO_GUESS
        return guesses

    def _in_cells(self, rows: Indices, shape: tuple[int, ...]) -> Said:
        """A row's cells are read once, when first asked for."""
        pool, columns = self.pool, self.sources.columns

        def blank() -> tuple[tuple[Said, NDArray[np.bool_]], int]:
            table = np.zeros((pool.end, len(columns.names), *shape), np.int8 if shape else np.int16)
            return (table, np.full(pool.end, not columns.names)), table.nbytes + pool.end

        slot, version = ("guesses", pool.key, *columns.names), (pool.end, shape)
        table, is_read = self.context.cache.get(
            slot, (*version, *columns.numbers.items()), blank, kept=2
        )
        if unread := np.unique(rows[~is_read[rows]]).tolist():
            batches = fetch_batches(self.context.database, pool, unread)
            table[unread] = np.concatenate([columns.read(batch) for batch in batches])
            is_read[unread] = True
        return table[rows]
