"""A session's guess columns: which may be one, and what their cells mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sparseband.errors import InputError
from sparseband.model.guesses import NO_GUESS, GuessColumns
from sparseband.service.context import Context
from sparseband.service.pools.items import StoredItem, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.names import NameIndex

_LEARN_FROM_GUESSES = ("adaptive", "random")


def takes_guesses(settings: Mapping[str, Any]) -> bool:
    return settings["strategy"] in _LEARN_FROM_GUESSES


def columns_of(session: SessionRecord) -> GuessColumns:
    """Renaming a class never changes what a cell means, even if another class takes its name."""
    merged: dict[str, str] = {}
    renamed: dict[str, str] = {}
    for revision, change in enumerate(session.class_changes):
        if change["to"] is not None:
            former = renamed if change["kind"] == "rename" else merged
            former.setdefault(change["name"], session.present_name(change["name"], revision))
    meanings = merged | {name: name for name in session.classes} | renamed
    numbers = {name: number for number, name in enumerate(session.classes)}
    return GuessColumns(session.guess_columns, {n: numbers[now] for n, now in meanings.items()})


def check_columns(
    context: Context,
    pool: ReadyPool,
    wanted: GuessColumns,
    settings: Mapping[str, Any],
    labels_column: str | None,
) -> list[str]:
    """The names as the pool spells them. It may read the whole pool, so call it holding no lock."""
    if wanted.names and not takes_guesses(settings):
        raise InputError(
            f"The strategy {settings['strategy']} cannot learn from guesses. Use adaptive."
        )
    kinds = {column.name: column.kind for column in pool.columns}
    names = list(dict.fromkeys(map(NameIndex(kinds).require, wanted.names)))
    for name in names:
        if kinds[name] in ("id", "vector"):
            raise InputError(f"The column {name!r} holds {kinds[name]}s, which are no guesses.")
        if labels_column and NameIndex([name]).get(labels_column):
            raise InputError(f"The column {name!r} can hold labels or guesses, but not both.")
        _require_a_class(context, pool, GuessColumns([name], wanted.numbers))
    return names


def count_odd_values(
    context: Context, pool: ReadyPool, columns: GuessColumns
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
    return [
        {
            name: session.classes[number]
            for name, number in zip(session.guess_columns, row, strict=True)
            if number != NO_GUESS
        }
        for row in columns_of(session).read(to_batch(pool, stored)).tolist()
    ]


def commonest(odd: Counter[str]) -> str:
    return ", ".join(f"{value!r} ({rows:,})" for value, rows in odd.most_common(5))


def _require_a_class(context: Context, pool: ReadyPool, column: GuessColumns) -> None:
    """An empty column will do, since rows that are added later may have guesses."""
    for block in scan_items(context.database, pool):
        if (column.read(to_batch(pool, block)) != NO_GUESS).any():
            return
    if odd := count_odd_values(context, pool, column)[0]:
        raise InputError(
            f"No value of {column.names[0]!r} is one of the classes. The commonest are "
            f"{commonest(odd)}. Name the classes as the guesses have them."
        )
