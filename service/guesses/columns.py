"""A session's guess columns: which may be one, and what their cells mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sparseband.errors import InputError
from sparseband.model.guesses import GuessColumns
from sparseband.model.tags.guesses import TagGuessColumns
from sparseband.service.context import Context
from sparseband.service.pools.items import StoredItem, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions.question import Question
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.names import NameIndex, commonest

_LEARN_FROM_GUESSES = ("adaptive", "random")


def takes_guesses(settings: Mapping[str, Any]) -> bool:
    return settings["strategy"] in _LEARN_FROM_GUESSES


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
    question, names = session.question, session.guess_columns
    rows = question.guess_columns(names).read(to_batch(pool, stored)) if stored else ()
    guesses = (zip(names, map(question.from_array, row), strict=True) for row in rows)
    return [{name: question.in_words(label) for name, label in row if label} for row in guesses]


def _require_a_guess(context: Context, pool: ReadyPool, question: Question, name: str) -> None:
    """An empty column will do, since rows that are added later may have guesses."""
    column = question.guess_columns([name])
    if any(column.names_any(to_batch(pool, block)) for block in scan_items(context.database, pool)):
        return
    if odd := count_odd_values(context, pool, column)[0]:
        raise InputError(
            f"No value of {name!r} is one of the {question.plural}. The commonest are "
            f"{commonest(odd)}. Name the {question.plural} as the guesses have them."
        )
