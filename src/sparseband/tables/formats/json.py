"""JSON and JSON Lines. A list is read a row at a time, and an object whole."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from sparseband.errors import InputError
from sparseband.tables.cells.convert import flatten
from sparseband.tables.cells.values import as_text, shown
from sparseband.tables.formats.csl import csl_row, is_csl
from sparseband.tables.formats.json_values import list_items, parse
from sparseband.tables.formats.source import Chunk, Notes, Source, is_full
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.limits import (
    JSON_BYTES,
    JSON_VALUES,
    check_density,
    check_limit,
    check_shape,
)
from sparseband.tables.names import distinct_names, listed, name_key
from sparseband.tables.references.ris import OPTIONAL_COLUMNS

_LISTS_OF_ROWS = frozenset({"rows", "data", "items", "records", "results"})
_FIRST_ITEMS = 5
_USE_LINES = "Save it as JSON Lines, which is read a row at a time."


def read_json(text: TextFile, notes: Notes) -> Source:
    if is_list(text):

        def rows() -> Iterator[tuple[int, Any, int]]:
            return ((n, *item) for n, item in enumerate(list_items(text.blocks()), 1))

        objects = sum(block.count("{") for block in text.blocks())
        if is_csl(item for _, item, _ in islice(rows(), _FIRST_ITEMS)):
            return Source(
                lambda: _chunks(((n, csl_row(item), size) for n, item, size in rows()), "Row"),
                notes,
                OPTIONAL_COLUMNS,
            )
        return Source(lambda: _chunks(rows(), "Row"), notes, rough_rows=objects)
    check_limit(text.path.stat().st_size, JSON_BYTES, "A JSON file's size in bytes", _USE_LINES)
    content = "".join(text.blocks())
    values = sum(map(content.count, ",[{"))
    check_limit(values, JSON_VALUES, "The number of values in a JSON file", _USE_LINES)
    records = _records(parse(content, 1), notes)
    size = len(content) // max(1, len(records))
    return Source(
        lambda: _chunks(((n, record, size) for n, record in enumerate(records, 1)), "Row"),
        notes,
        rough_rows=len(records),
    )


def read_json_lines(text: TextFile, notes: Notes) -> Source:
    lines = text.count_lines()

    def records() -> Iterator[tuple[int, Any, int]]:
        for number, line in enumerate(text.lines(), 1):
            if line := line.lstrip("\ufeff").strip():  # files joined end to end keep their marks
                yield number, parse(line, number), len(line)

    return Source(lambda: _chunks(records(), "Line"), notes, rough_rows=lines)


def is_list(text: TextFile) -> bool:
    return text.read(4096).lstrip().startswith("[")


def has_a_value_a_line(opening: str) -> bool:
    first, _, rest = opening.strip().partition("\n")
    try:
        json.loads(first)
    except (ValueError, RecursionError):
        return False
    return bool(rest)


def _records(document: Any, notes: Notes) -> list[Any]:
    """The rows of a list, of an object around one, or of an object of columns."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError("A JSON file must hold a list of rows, not a single value.")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(tables) > 1:
        raise InputError(f"The file has several lists of rows: {listed(tables)}. Keep one.")
    if tables:
        if others := [key for key in document if key != tables[0]]:
            notes.add(f"The rows are those under {tables[0]!r}; {listed(others)} was left out.")
        return lists[tables[0]]
    return _without_a_list_of_rows(document, lists)


def _without_a_list_of_rows(document: dict[str, Any], lists: dict[str, list[Any]]) -> list[Any]:
    if any(key in _LISTS_OF_ROWS and not value for key, value in lists.items()):
        return []
    if {"columns", "data"} <= lists.keys():
        return _named(list(map(str, lists["columns"])), lists["data"])
    if len(lists) == len(document):
        if len(set(map(len, lists.values()))) > 1:
            raise InputError(f"The columns {listed(lists)} do not all have the same length.")
        return _named(list(lists), list(map(list, zip(*lists.values(), strict=True))))
    if all(isinstance(value, dict) for value in document.values()):
        return _keyed(document)
    return [document]


def _named(names: list[str], rows: list[Any]) -> list[Any]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise InputError(f"Row {number} does not have a value for each of {listed(names)}.")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _keyed(document: dict[str, dict[str, Any]]) -> list[Any]:
    """Columns of cells by row number, as pandas writes by default, or else rows by their id."""
    inner = dict.fromkeys(key for cells in document.values() for key in cells)
    if not all(map(str.isdigit, inner)):
        return [{"id": key} | row for key, row in document.items()]
    rows: dict[str, dict[str, Any]] = {key: {} for key in inner}
    for name, cells in document.items():
        for key, cell in cells.items():
            rows[key][name] = cell
    return list(rows.values())


def _chunks(records: Iterable[tuple[int, Any, int]], unit: str) -> Iterator[Chunk]:
    rows: list[dict[str, Any]] = []
    numbers: list[int] = []
    keys: dict[str, Any] = {}
    names = _Names()
    size = given = 0
    for count, (number, record, length) in enumerate(records, 1):
        flat = _flat(record, f"{unit} {number}")
        rows.append(dict(zip(names.of(tuple(flat)), flat.values(), strict=True)))
        numbers.append(number)
        keys |= rows[-1]
        size, given = size + length, given + len(flat)
        if is_full(len(rows), len(keys), size):
            check_density(count * len(keys), given)
            yield _chunk(rows, keys, numbers, unit)
            rows, numbers, size = [], [], 0
    if rows:
        yield _chunk(rows, keys, numbers, unit)


def _flat(record: Any, place: str) -> dict[str, Any]:
    if isinstance(record, str):
        return {"text": record}
    if isinstance(record, list) and all(isinstance(value, int | float) for value in record):
        return {"vector": record}
    if not isinstance(record, dict):
        raise InputError(f"{place} must be an object, a text or a vector, not {shown(record)}.")
    return flatten(record)


class _Names:
    """Column names for keys, where "Text" in one record and "text" in the next are one column."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        self.of = lru_cache(maxsize=256)(self._of)

    def _of(self, keys: tuple[str, ...]) -> list[str]:
        check_shape(1, len(keys))
        names = distinct_names(as_text(key) or "" for key in keys)
        uses = Counter(map(name_key, names))
        return [
            self._spellings.setdefault(key, name) if uses[key := name_key(name)] == 1 else name
            for name in names
        ]


def _chunk(rows: list[dict[str, Any]], keys: Iterable[str], numbers: list[int], unit: str) -> Chunk:
    check_shape(len(rows), len(list(keys)))
    return Chunk({key: [row.get(key) for row in rows] for key in keys}, numbers, unit)
