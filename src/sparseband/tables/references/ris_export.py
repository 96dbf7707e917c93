"""Writing references as RIS, with the decisions where a reference manager shows them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.cells.values import as_text
from sparseband.tables.names import OWN_PREFIX
from sparseband.tables.references.decisions import LABEL
from sparseband.tables.references.ris import TAGGED_LINE, as_lines, without_decisions
from sparseband.tables.references.roles import RECORD, named_parts
from sparseband.tables.references.table_rows import tags_of
from sparseband.tables.schema import Cell, Column

_BY_PEOPLE = re.compile(
    OWN_PREFIX + "(label|annotator|source|purpose|status|study|notes?)$"
)  # and no predictions


def write_ris(columns: Sequence[Column], batches: Iterable[Batch]) -> Iterator[bytes]:
    """Refuses at once, before any of the export is streamed."""
    names = [column.name for column in columns if column.kind not in ("id", "vector")]
    parts = named_parts(names)
    if RECORD not in names and "title" not in parts.values():
        raise InputError("Only references can be exported as RIS, and no column is their title.")
    rows = (zip(*(batch.cells[name] for name in names), strict=True) for batch in batches)
    return (
        "".join(_reference(dict(zip(names, row, strict=True)), parts) for row in some).encode()
        for some in rows
    )


def _reference(row: Mapping[str, Cell], parts: Mapping[str, str]) -> str:
    filled = {
        name: str(as_text(cell)) if isinstance(cell, list) else str(cell)
        for name, cell in row.items()
        if cell is not None
    }
    record = filled.pop(RECORD, "")
    # Rows that an earlier release stored can still hold the decisions of an earlier export.
    lines = without_decisions(_as_imported(record) or as_lines(tags_of(filled, parts)))
    decisions = {
        "KW": [f"{name}: {cell}" for name, cell in filled.items() if name == LABEL],
        "N1": [f"{name}: {cell}" for name, cell in filled.items() if _BY_PEOPLE.match(name)],
    }
    return "\r\n".join([*lines, *as_lines({"TY": [], **decisions}), "ER  - ", "", ""])


def _as_imported(record: str) -> list[str]:
    """The record's lines, unless a spreadsheet has made it something other than one reference."""
    lines = record.replace("\r\n", "\n").split("\n")
    tags = [tagged[1] for tagged in map(TAGGED_LINE.match, lines) if tagged]
    is_whole = record.startswith("TY") and tags.count("TY") == 1 and "ER" not in tags
    return lines if is_whole else []
