"""Label Studio's flat exports, which repeat a task for each person who annotated it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from sparseband.tables.cells.values import as_text, as_word
from sparseband.tables.folding import fold
from sparseband.tables.formats.source import Chunk, Source
from sparseband.tables.limits import ANNOTATION_CELLS, ANNOTATIONS, check_limit
from sparseband.tables.names import NameIndex

_SIGNATURE = frozenset({"id", "annotation_id", "annotator"})


def with_a_row_for_each_task(source: Source) -> Source:
    """Where the rows of a task differ, its cell lists what each has. Other files pass through."""

    def chunks() -> Iterator[Chunk]:
        rest = source.chunks()
        for first in rest:
            whole = chain([first], rest)
            names = NameIndex(first.columns)
            is_export = all(map(names.get, _SIGNATURE))
            yield from [_merged(whole, names.require("id"), source)] if is_export else whole

    return replace(source, chunks=chunks)


def _merged(chunks: Iterator[Chunk], id_name: str, source: Source) -> Chunk:
    tasks = defaultdict[object, list[dict[str, Any]]](list)
    numbers: dict[object, int] = {}
    files: list[str] = []
    names: dict[str, Any] = {}
    count = 0
    for chunk in chunks:
        count += len(chunk)
        check_limit(count, ANNOTATIONS, "The number of annotations", "Export them as JSON.")
        names |= dict.fromkeys(chunk.columns)
        what = "The number of the annotations' cells"
        check_limit(count * len(names), ANNOTATION_CELLS, what, "Export them as JSON.")
        for index, number in enumerate(chunk.numbers):
            row = {name: cells[index] for name, cells in chunk.columns.items()}
            task = as_word(row.get(id_name)) or number
            files += () if task in tasks else chunk.files[index : index + 1]
            tasks[task].append(row)
            numbers.setdefault(task, number)
    if count > len(tasks):
        source.notes.add(
            f"The file's {count:,} annotations are of {len(tasks):,} tasks, a row each."
        )
    columns = {name: [_cell(rows, name) for rows in tasks.values()] for name in names}
    return Chunk(columns, list(numbers.values()), chunk.unit, files)


def _cell(rows: list[dict[str, Any]], name: str) -> object:
    values = [row[name] for row in rows if as_text(row.get(name)) is not None]
    spellings = {tuple(fold(str(value)).split()) for value in values}
    return values if len(spellings) > 1 else next(iter(values), None)
