"""The decimal mark and the date order of each column, or None where nothing depends on it.

An option leaves a column one possible notation, and so do cells that fit no other. Next comes the
file's notation if it is not the pool's, then the one that the pool recorded for the column.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from sparseband.errors import InputError
from sparseband.tables.columns.profile import Notations
from sparseband.tables.formats.source import Source
from sparseband.tables.names import OWN_PREFIX
from sparseband.tables.schema import Column, DateOrder, DecimalMark

Notation = TypeVar("Notation")

_NOT_RECORDED = ", and the rows that were labeled left no record of which"
_OF_AN_EXPORT = frozenset({OWN_PREFIX + "prediction", OWN_PREFIX + "score"})


def decimal_marks(
    numbers: Mapping[str, Notations[DecimalMark]],
    columns: Mapping[str, Column],
    source: Source,
    *,
    are_added: bool,
) -> dict[str, DecimalMark | None]:
    recorded = {name: columns[name].decimal for name in numbers}
    if are_added and not source.semicolons and not _OF_AN_EXPORT.isdisjoint(columns):
        recorded = dict.fromkeys(numbers, ".")  # exports have points, whatever the pool had
    marks = _settled(numbers, recorded)
    for name, found in numbers.items():
        if len(found.possible) == 1 or found.disagreement is None:
            continue
        place, value = found.disagreement
        if marks[name] == "," != recorded[name]:
            source.notes.add(
                f"{place}, column {name!r}: {value} was read with a decimal comma, like the other"
                " columns. If that is wrong, set `decimal`."
            )
        if marks[name] is None and ("," in value or source.semicolons):
            raise InputError(
                f"{place}, column {name!r}: the mark in {value} may set off decimals or thousands"
                f"{_NOT_RECORDED * are_added}."
                " Set `decimal` to the file's decimal mark, '.' or ','."
            )
        marks[name] = marks[name] or "."
    return marks


def date_orders(
    dates: Mapping[str, Notations[DateOrder]], columns: Mapping[str, Column], *, are_added: bool
) -> dict[str, DateOrder | None]:
    orders = _settled(dates, {name: columns[name].date_order for name in dates})
    for name, found in dates.items():
        if orders[name] is None and found.disagreement:
            place, value = found.disagreement
            raise InputError(
                f"{place}, column {name!r}: {value} may have the day or the month first"
                f"{_NOT_RECORDED * are_added}. Set `date_order` to dmy or mdy."
            )
    return orders


def _settled(
    found: Mapping[str, Notations[Notation]], recorded: Mapping[str, Notation | None]
) -> dict[str, Notation | None]:
    proven = {name: each.possible[0] for name, each in found.items() if len(each.possible) == 1}
    in_file = _agreed(proven.values())
    is_new = any(notation != recorded[name] for name, notation in proven.items())
    return {
        name: proven.get(name) or (in_file if is_new else None) or recorded[name] or in_file
        for name in found
    }


def _agreed(notations: Iterable[Notation]) -> Notation | None:
    distinct = set(notations)
    return distinct.pop() if len(distinct) == 1 else None
