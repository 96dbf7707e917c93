"""A session's guess columns: which may be one, and what their cells mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from sparseband.errors import InputError
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.guesses import NO_GUESS, GuessColumns
from sparseband.model.tags.guesses import TagGuessColumns
from sparseband.service.context import Context
from sparseband.service.pools.items import StoredItem, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions.question import Question
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.names import NameIndex, commonest
from sparseband.wire.labeling import in_words

_LEARN_FROM_GUESSES = ("adaptive", "random")


def takes_guesses(settings: Mapping[str, Any]) -> bool:
    return settings["strategy"] in _LEARN_FROM_GUESSES


def columns_of(session: SessionRecord) -> GuessColumns:
    return GuessColumns(session.guess_columns, _numbers(session.question))


def tag_columns(question: Question, names: Sequence[str]) -> TagGuessColumns:
    return TagGuessColumns(names, _numbers(question), len(question.names))


def columns_for(question: Question, names: Sequence[str]) -> GuessColumns | TagGuessColumns:
    if isinstance(question, TagQuestion):
        return tag_columns(question, names)
    return GuessColumns(names, _numbers(question))


def _numbers(question: Question) -> dict[str, int]:
    numbers = {name: number for number, name in enumerate(question.names)}
    return {name: numbers[now] for name, now in question.meanings.items()}


def check_columns(
    context: Context,
    pool: ReadyPool,
    question: Question,
    wanted: Sequence[str],
    settings: Mapping[str, Any],
    labels_column: str | None,
) -> list[str]:
    """The names as the pool spells them. It may read the whole pool, so call it holding no lock."""
    if wanted and not takes_guesses(settings):
        raise InputError(
            f"The strategy {settings['strategy']} cannot learn from guesses. Use adaptive."
        )
    kinds = {column.name: column.kind for column in pool.columns}
    names = list(dict.fromkeys(map(NameIndex(kinds).require, wanted)))
    for name in names:
        if kinds[name] in ("id", "vector"):
            raise InputError(f"The column {name!r} holds {kinds[name]}s, which are no guesses.")
        if labels_column and NameIndex([name]).get(labels_column):
            raise InputError(f"The column {name!r} can hold labels or guesses, but not both.")
        _require_a_guess(context, pool, question, name)
    return names


def count_odd_values(
    context: Context, pool: ReadyPool, columns: GuessColumns | TagGuessColumns
) -> list[Counter[str]]:
    counts = [Counter[str]() for _ in columns.names]
    for block in scan_items(context.database, pool):
        cells = to_batch(pool, block).cells
        for name, odd in zip(columns.names, counts, strict=True):
            odd.update(columns.odd_values(cells[name]))
    return counts


def named_guesses(
    session: SessionRecord, pool: ReadyPool, stored: Sequence[StoredItem]
) -> list[dict[str, str]]:
    """For each item, its guesses by column."""
    if not stored:
        return []
    if question := session.tag_question:
        told = tag_columns(question, session.guess_columns).read(to_batch(pool, stored))
        return [
            {
                name: in_words(list(compress(question.names, marks == PRESENT)))
                for name, marks in zip(session.guess_columns, row, strict=True)
                if (marks != UNKNOWN).any()
            }
            for row in told
        ]
    return [
        {
            name: session.classes[number]
            for name, number in zip(session.guess_columns, row, strict=True)
            if number != NO_GUESS
        }
        for row in columns_of(session).read(to_batch(pool, stored)).tolist()
    ]


def _require_a_guess(context: Context, pool: ReadyPool, question: Question, name: str) -> None:
    """An empty column will do, since rows that are added later may have guesses."""
    column = columns_for(question, [name])
    if any(column.names_any(to_batch(pool, block)) for block in scan_items(context.database, pool)):
        return
    if odd := count_odd_values(context, pool, column)[0]:
        raise InputError(
            f"No value of {name!r} is one of the {question.plural}. The commonest are "
            f"{commonest(odd)}. Name the {question.plural} as the guesses have them."
        )
