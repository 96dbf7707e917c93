"""Opening a file of any supported format, or a folder, as a table."""

import weakref
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np

from sparseband.errors import InputError
from sparseband.tables.batch import Batch, concatenate
from sparseband.tables.cells.convert import Reading, convert
from sparseband.tables.cells.values import as_word
from sparseband.tables.columns.plan import plan_readings
from sparseband.tables.columns.survey import survey
from sparseband.tables.folders.contents import Contents
from sparseband.tables.formats.detection import open_source
from sparseband.tables.formats.label_studio import with_a_row_for_each_task
from sparseband.tables.formats.multifile import join
from sparseband.tables.formats.reference_tables import decisions_apart, rename_parts
from sparseband.tables.formats.source import Chunk, Source
from sparseband.tables.limits import UPLOAD_BYTES, check_limit
from sparseband.tables.names import NameIndex, is_familiar, name_key
from sparseband.tables.references.roles import RECORD, parts_of
from sparseband.tables.schema import Column, ReadOptions

Watch: TypeAlias = Callable[[float], None]  # takes the share of the file that a pass has read

_MOST_WARNINGS = 50


class Table:
    """A file that has been checked from end to end. Its rows are read again on each request."""

    def __init__(self, source: Source, readings: dict[str, Reading], files: dict[str, int]) -> None:
        self._source = source
        self._readings = readings
        self._files = files
        self.rows = sum(files.values())
        self.columns: list[Column] = [reading.column for reading in readings.values()]
        self.warnings: list[str] = list(source.notes)
        if len(self.warnings) > _MOST_WARNINGS:
            self.warnings[_MOST_WARNINGS:] = [f"And {len(self.warnings) - _MOST_WARNINGS:,} more."]

    def files(self) -> list[tuple[str, int]]:
        """Each file's name and number of rows, in order. One that was passed over has 0."""
        return list(self._files.items())

    @property
    def is_folder(self) -> bool:
        """Whether each row is a file, whose path is its id."""
        return bool(self._source.kinds)

    def keep(self, ids: Set[str]) -> None:
        """Leave out the other rows of a folder."""
        name = next(name for name, kind in self._source.kinds.items() if kind == "id")

        def kept(chunk: Chunk) -> Chunk:
            return chunk.take([row for row, path in enumerate(chunk.column(name)) if path in ids])

        self._source = self._source.mapped(kept)
        self.rows, self._files = len(ids), dict.fromkeys(self._files, len(ids))

    def batches(self) -> Iterator[Batch]:
        start = 0
        for chunk in self._source.chunks():
            yield self._batch(chunk, range(start, start + len(chunk)))
            start += len(chunk)

    def sample(self, count: int) -> Batch:
        """The same uniform sample on every call, in the file's order."""
        chosen = np.random.default_rng(0).choice(self.rows, min(count, self.rows), replace=False)
        chosen.sort()
        parts: list[Batch] = []
        start = 0
        for chunk in self._source.chunks():
            first, last = chosen.searchsorted([start, start + len(chunk)])
            rows = chosen[first:last]
            if len(rows) or not parts:
                taken = chunk if len(rows) == len(chunk) else chunk.take((rows - start).tolist())
                parts.append(self._batch(taken, rows.tolist()))
            start += len(chunk)
        return concatenate(parts)

    def _batch(self, chunk: Chunk, rows: Sequence[int]) -> Batch:
        raw = {each.column.name: chunk.column(name) for name, each in self._readings.items()}
        given = next((raw[column.name] for column in self.columns if column.kind == "id"), None)
        ids = [as_word(value) or "" for value in given] if given else list(map(str, rows))
        return convert(ids, raw, list(self._readings.values()), chunk.place)


def open_table(
    path: Path,
    name: str | None = None,
    options: ReadOptions | None = None,
    expected: Sequence[Column] | None = None,
    watch: Watch = lambda _: None,
) -> Table:
    """Read and check the whole file, so that every fault in it is raised here.

    `name` is the user's name for the file when `path` is a temporary one. With `expected`, the
    feature columns are exactly those, and the file's other columns are carried along.
    `watch` is told the progress of this pass and of every later one.
    """
    if not path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    check_limit(path.stat().st_size, UPLOAD_BYTES, "The file's size in bytes", "Split it.")
    options = options or ReadOptions()
    kinds = {column.name: column.kind for column in expected or ()}
    if "id" in options.columns.values():
        kinds = {name: kind for name, kind in kinds.items() if kind != "id"}
    kinds |= options.columns
    known = set(map(name_key, kinds))

    def is_name(cell: str) -> bool:
        return is_familiar(cell) or name_key(cell) in known

    # Beside a temporary file, an expanded copy goes when its folder does, even after a crash.
    scratch = path.parent if name else None
    name = name or path.name
    with ExitStack() as cleanup:
        contents = Contents(path, name, options, expected or (), is_name, cleanup, scratch)
        if isinstance(opened := contents.open(watch), Source):
            source, names = opened, [name]
        else:
            source, names = _tables(opened, contents, watch), list(opened)
        found = survey(source, options, kinds | source.kinds)
        rows = found.rows_by_file if len(names) > 1 else {names[0]: found.rows}
        readings = plan_readings(found, source, source.kinds | options.columns, expected)
        table = Table(source, readings, {name: rows[name] for name in names})
        weakref.finalize(table, cleanup.pop_all().close)
    return table


def open_labeled(
    path: Path, column: str, options: ReadOptions
) -> tuple[Table, dict[str, str | None]]:
    """The table, in which `column` is no feature, and that column's cells by id."""
    options = options.model_copy(update={"columns": {**options.columns, column: "answer"}})
    table = open_table(path, options=options)
    column = NameIndex(each.name for each in table.columns).require(column)
    pairs = (zip(batch.ids, batch.cells[column], strict=True) for batch in table.batches())
    return table, {item_id: as_word(cell) for item_id, cell in chain.from_iterable(pairs)}


def _tables(files: dict[str, Path], contents: Contents, watch: Watch) -> Source:
    options, expected = contents.options, contents.expected
    width = next((column.width for column in expected if column.width), None)

    def open_file(name: str) -> Source:
        source = open_source(files[name], name, options, contents.is_name, width, contents.stored)
        return source.mapped(decisions_apart)

    openers = {name: partial(open_file, name) for name in files}
    (first, *others) = openers.values()
    source = with_a_row_for_each_task(_watched(join(openers) if others else first(), watch))
    if others and (options.format == "text" or source.unnamed == {"text"}):
        source.notes.add(
            f"Each line of the {len(files):,} files is a row. To make each file one instead, set"
            " `format` to documents."
        )
    if any(column.role for column in expected):
        with_record = any(column.name == RECORD for column in expected)
        source = source.mapped(
            partial(rename_parts, wanted=parts_of(expected), with_record=with_record)
        )
    return source


def _watched(source: Source, watch: Watch) -> Source:
    total = source.rough_rows

    def chunks() -> Iterator[Chunk]:
        nonlocal total
        done = 0
        for chunk in source.chunks():
            watch(min(1, done / total) if total else 0)
            yield chunk
            done += len(chunk)
        total = done

    return replace(source, chunks=chunks)
