"""Tables of references from different databases, under one set of names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sparseband.tables.cells.values import as_text
from sparseband.tables.formats.source import Chunk
from sparseband.tables.names import NameIndex, is_own, name_key
from sparseband.tables.references.decisions import MARK, take_decisions
from sparseband.tables.references.ris import COLUMN_TAGS, as_lines
from sparseband.tables.references.roles import RECORD, named_parts, reference_roles
from sparseband.tables.references.table_rows import items_in, tags_of

OUR_NAMES = {part: part for part in COLUMN_TAGS}


def rename_parts(chunk: Chunk, wanted: Mapping[str, str], *, with_record: bool) -> Chunk:
    """`wanted` gives the part that each name should hold. Other tables pass through."""
    if not _are_references(tuple(chunk.names)):
        return chunk
    parts = named_parts(chunk.names)
    columns = dict(chunk.columns)
    if with_record and RECORD not in columns:
        columns[RECORD] = _records(chunk, parts)
    _fit_pages(columns, parts, set(wanted.values()))
    spelled, in_file = NameIndex(wanted), NameIndex(columns)
    sources = defaultdict[str, list[Any]](list)
    for name, cells in columns.items():
        fitting = [each for each, part in wanted.items() if part == parts.get(name)]
        fitting.sort(key=lambda each: in_file.get(each) is not None)
        if spelled.get(name) in fitting:
            fitting = [spelled.require(name)]
        sources[next(iter(fitting), name)].append(cells)
    renamed = {name: _joined(several, "; ") for name, several in sources.items()}
    return chunk.with_columns(renamed)


@lru_cache(maxsize=8)  # asked for each chunk, of what may be thousands of names
def _are_references(names: tuple[str, ...]) -> bool:
    return bool(reference_roles(names))


def _fit_pages(columns: dict[str, Any], parts: dict[str, str], wanted: set[str]) -> None:
    """Pages are one column in some tables, and a first and a last in others."""
    names = {part: name for name, part in parts.items()}
    if "pages" in wanted and "first_page" in names and "pages" not in names:
        ends = [columns.pop(names[part]) for part in ("first_page", "last_page") if part in names]
        columns["pages"], parts["pages"] = _joined(ends, "-"), "pages"
    elif {"first_page", "last_page"} <= wanted - names.keys() and "pages" in names.keys() - wanted:
        pages = (as_text(cell) or "" for cell in columns.pop(names["pages"]))
        ranges = [each.replace("–", "-").partition("-") for each in pages]
        columns["first_page"] = [first.strip() or None for first, _, _ in ranges]
        columns["last_page"] = [last.strip("- ") or None for _, _, last in ranges]
        parts |= {"first_page": "first_page", "last_page": "last_page"}


def _joined(columns: Sequence[Any], separator: str) -> Any:
    if len(columns) == 1:
        return columns[0]
    rows = zip(*columns, strict=True)
    return [separator.join(filter(None, map(as_text, row))) or None for row in rows]


def _records(chunk: Chunk, parts: Mapping[str, str]) -> list[str]:
    names = [name for name in chunk.names if name_key(name) != "id" or name in parts]
    rows = zip(*(map(as_text, chunk.columns[name]) for name in names), strict=True)
    filled = ({n: cell for n, cell in zip(names, row, strict=True) if cell} for row in rows)
    return ["\n".join(as_lines(tags_of(row, parts))) for row in filled]


def decisions_apart(chunk: Chunk) -> Chunk:
    """Our decisions get their own columns back, which are neither shown nor learned."""
    if not _are_references(tuple(chunk.names)):
        return chunk
    marked = defaultdict[int, dict[str, list[str]]](dict)
    for name, cells in chunk.columns.items():
        if isinstance(cells, list) and not is_own(name):
            for row, cell in enumerate(cells):
                if isinstance(cell, str) and MARK in cell:
                    marked[row][name] = items_in(cell)
    if not marked:
        return chunk
    keywords = [name for name, part in named_parts(chunk.names).items() if part == "keywords"]
    changed: dict[str, list[Any]] = {}
    for row, fields in marked.items():
        theirs, ours = take_decisions(fields, keywords)
        for name in [*theirs, *ours]:
            if name not in changed:
                changed[name] = list(chunk.column(name))
            rest = "; ".join(theirs[name]) if name in theirs else changed[name][row] or ours[name]
            changed[name][row] = rest or None
    return chunk.with_columns(chunk.columns | changed)
