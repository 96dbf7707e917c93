"""JSON and JSON Lines. A list is read a row at a time, and an object whole."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import count, islice, repeat
from typing import Any

from sparseband.errors import InputError
from sparseband.tables.cells.convert import flatten
from sparseband.tables.cells.values import as_text, shown
from sparseband.tables.formats.csl import csl_row, is_csl
from sparseband.tables.formats.json_values import list_items, parse
from sparseband.tables.formats.source import (
    Notes,
    Record,
    Source,
    chunks_of_records,
)
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.limits import (
    JSON_BYTES,
    JSON_VALUES,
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
        return _read_list(text, notes)
    check_limit(text.path.stat().st_size, JSON_BYTES, "A JSON file's size in bytes", _USE_LINES)
    content = "".join(text.blocks())
    values = sum(map(content.count, ",[{"))
    check_limit(values, JSON_VALUES, "The number of values in a JSON file", _USE_LINES)
    records = _records(parse(content, 1), notes)
    size = len(content) // max(1, len(records))
    return _source(
        lambda: zip(count(1), records, repeat(size)), "Row", notes, rough_rows=len(records)
    )


def _read_list(text: TextFile, notes: Notes) -> Source:
    are_references = is_csl(item for item, _ in islice(list_items(text.blocks()), _FIRST_ITEMS))

    def records() -> Iterator[Record]:
        for number, (item, size) in enumerate(list_items(text.blocks()), 1):
            yield number, csl_row(item) if are_references else item, size

    if are_references:
        return _source(records, "Row", notes, unnamed=OPTIONAL_COLUMNS)
    return _source(records, "Row", notes, rough_rows=sum(b.count("{") for b in text.blocks()))


def read_json_lines(text: TextFile, notes: Notes) -> Source:
    def records() -> Iterator[Record]:
        for number, line in enumerate(text.lines(), 1):
            if line := line.lstrip("\ufeff").strip():  # files joined end to end keep their marks
                yield number, parse(line, number), len(line)

    return _source(records, "Line", notes, rough_rows=text.count_lines())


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


def _source(
    records: Callable[[], Iterable[Record]], unit: str, notes: Notes, **rest: Any
) -> Source:
    def rows() -> Iterator[Record]:
        names = _Names()
        for number, record, size in records():
            flat = _flat(record, f"{unit} {number}")
            yield number, dict(zip(names.of(tuple(flat)), flat.values(), strict=True)), size

    return Source(lambda: chunks_of_records(rows(), unit), notes, **rest)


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
