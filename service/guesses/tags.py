"""What guesses in a session with tags, side by side: its columns, and then its programs."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Indices, Marks
from sparseband.learner.tags import UNKNOWN
from sparseband.service.context import Context
from sparseband.service.guesses.columns import tag_columns
from sparseband.service.guesses.sources import ProgramAnswers
from sparseband.service.pools.items import fetch_batches, original_rows
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions import marks
from sparseband.service.questions.tags import TagQuestion


def answers_on(question: TagQuestion, programs: ProgramAnswers, originals: Sequence[int]) -> Marks:
    """(rows, programs, tags)"""
    labels = [given.get(row, marks.PREFIX) for row in originals for given in programs.values()]
    return question.marks_of(labels).reshape(len(originals), len(programs), len(question.names))


@dataclass(frozen=True)
class PoolTagGuesses:
    """Satisfies `learner.contract.TagGuesses`."""

    context: Context
    pool: ReadyPool
    question: TagQuestion
    columns: Sequence[str]
    programs: ProgramAnswers
    silent: Sequence[int] = ()  # original rows that are to have no guess

    def of(self, rows: Indices) -> Marks:
        originals = original_rows(self.context, self.pool)[rows].tolist()
        columns = tag_columns(self.question, self.columns)

        def read() -> tuple[Marks, int]:
            batches = fetch_batches(self.context.database, self.pool, originals)
            told = np.concatenate([*map(columns.read, batches)])
            return told, told.nbytes

        told: Marks = np.empty((len(rows), len(self.columns), columns.tags), np.int8)
        if told.size:
            version = (self.pool.revision, zlib.crc32(rows.tobytes()), *columns.numbers.items())
            slot = ("tag guesses", self.pool.key, *self.columns)
            told = self.context.cache.get(slot, version, read, kept=4)
        guesses = np.hstack([told, answers_on(self.question, self.programs, originals)])
        guesses[np.isin(originals, self.silent)] = UNKNOWN
        return guesses
