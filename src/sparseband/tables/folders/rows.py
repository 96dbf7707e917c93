"""A folder as a table: a row for each picture or document, whose id is its path."""

import posixpath
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import orjson

from sparseband.errors import InputError
from sparseband.tables.cells.files import FileCell
from sparseband.tables.cells.values import as_text
from sparseband.tables.folders.documents import read_document
from sparseband.tables.folders.faults import UnreadableError, left_out, unreadable
from sparseband.tables.folders.members import PACK_THE_FILES, Member, Members, leaves_folder
from sparseband.tables.folders.path_tables import PathTable
from sparseband.tables.folders.suffixes import is_document, is_picture
from sparseband.tables.formats.source import Chunk, Source
from sparseband.tables.limits import FILE_BYTES, ID_CHARACTERS
from sparseband.tables.names import is_own, listed, name_key
from sparseband.tables.schema import Column, ColumnKind, FolderFormat

SUBFOLDER = "folder"  # an answer, since it often gives the class away
_KINDS: dict[FolderFormat, dict[str, ColumnKind]] = {
    "pictures": {"id": "id", "image": "image", SUBFOLDER: "answer"},
    "documents": {"id": "id", "text": "text", "file": "file", SUBFOLDER: "answer"},
}
_OF_MESSAGES: dict[str, ColumnKind] = {"subject": "text", "sender": "ignored", "date": "ignored"}
_CHUNK_ROWS = 200


class Folder:
    """Each file is read once. Texts wait in a temporary file, since a table is read many times."""

    def __init__(self, format: FolderFormat, encoding: str | None, opened: ExitStack) -> None:
        self._format, self._encoding = format, encoding
        self._texts = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._files: dict[str, FileCell] = {}
        self._starts: dict[str, int] = {}  # of each file's texts
        self._faults: dict[str, str] = {}
        self._guessed: list[str] = []  # documents whose encoding is not sure
        self._kinds = dict(_KINDS[format])
        self._names: dict[str, str] = {}

    def read(
        self, members: Members, unjoined: Mapping[str, str], watch: Callable[[float], None]
    ) -> None:
        """`unjoined` says why each table among them is left out."""
        if outside := next(filter(leaves_folder, members), None):
            raise InputError(f"The path {outside[:200]!r} leaves the folder. {PACK_THE_FILES}")
        for done, (path, member) in enumerate(members.items()):
            watch(done / len(members))
            try:
                self._take(path, member)
            except UnreadableError as error:
                self._faults[path] = unjoined.get(path) or str(error)
        if not self._files:
            raise InputError(" ".join(["No file could be read.", *left_out(self._faults)]))

    def _take(self, path: str, member: Member) -> None:
        is_wanted = is_picture if self._format == "pictures" else is_document
        if not is_wanted(path):
            raise UnreadableError(f"not among the {self._format} that are read")
        if not 0 < member.size <= FILE_BYTES:
            raise UnreadableError(f"empty, not readable, or larger than {FILE_BYTES // 2**20} MiB")
        if len(path) > ID_CHARACTERS or path != path.strip() or "\0" in path:
            raise UnreadableError(f"a path starts with a space, or is longer than {ID_CHARACTERS}")
        with unreadable("locked or damaged"):
            content = member.read()
        start = self._texts.tell()
        if self._format == "pictures":
            from sparseband.tables.folders.pictures import open_picture  # slow to import

            open_picture(content)
        else:
            cells, is_guessed = read_document(path, content, self._encoding)
            self._texts.write(orjson.dumps({n: as_text(c) for n, c in cells.items()}) + b"\n")
            if "subject" in cells:
                self._kinds = {"id": "id", "subject": "text", **self._kinds, **_OF_MESSAGES}
            self._guessed += [path] * is_guessed
        self._files[path], self._starts[path] = FileCell.of(content, member.read), start

    def as_source(self, table: PathTable | None, expected: Sequence[Column]) -> Source:
        """Its columns take the names of those that are `expected`."""
        if self._format == "documents":  # those that are no messages have empty cells there
            self._kinds |= {
                c.name: _OF_MESSAGES[c.name] for c in expected if c.name in _OF_MESSAGES
            }
        for ours in self._kinds.keys() & {"id", "image", "text"}:
            theirs = [c.name for c in expected if c.kind == ours and c.name not in _OF_MESSAGES]
            self._names |= {ours: theirs[0]} if len(theirs) == 1 and not table else {}
        source = replace(
            table.source if table else Source(lambda: iter(())),
            chunks=lambda: self._chunks(table),
            rough_rows=len(self._files),
            kinds={self._names.get(name, name): kind for name, kind in self._kinds.items()},
        )
        if table:
            unfound = f"in {table.name}, but not found"
            self._faults = dict.fromkeys(table.missing(self._files), unfound) | self._faults
        for warning in left_out(self._faults):
            source.notes.add(warning)
        if self._guessed:
            source.notes.add(
                f"These were read as Windows-1252: {listed(self._guessed)}. "
                "If their letters look wrong, set `encoding`."
            )
        return source

    def _chunks(self, table: PathTable | None) -> Iterator[Chunk]:
        """The table's rows in its order, and then the files that it does not name."""
        named = Counter[str]()
        for chunk in table.source.chunks() if table else ():
            assert table
            paths = table.paths(chunk, self._files)
            found = [(row, path) for row, path in enumerate(paths) if path in self._files]
            if any(map(is_own, chunk.names)):  # copies that have moved all lead to one file
                firsts = {path: row for row, path in reversed(found) if path not in named}
                found = sorted((row, path) for path, row in firsts.items())
            for start in range(0, len(found), _CHUNK_ROWS):
                rows, some = zip(*found[start : start + _CHUNK_ROWS], strict=True)
                part = chunk.take(rows)
                columns = self._columns(some, named) | self._others(part, table.column)
                yield Chunk(columns, part.numbers, f"{table.name}, {part.unit.lower()}")
        rest = [path for path in self._files if path not in named]
        for start in range(0, len(rest), _CHUNK_ROWS):
            some = tuple(rest[start : start + _CHUNK_ROWS])
            yield Chunk(self._columns(some, named), range(start + 1, start + 1 + len(some)), "File")

    def _columns(self, paths: Sequence[str], named: Counter[str]) -> dict[str, Any]:
        rows = []
        for path in paths:
            named[path] += 1
            cell = self._files[path]
            self._texts.seek(self._starts[path])
            row = orjson.loads(self._texts.readline() or "{}") | {"image": cell, "file": cell}
            row["id"] = path if named[path] == 1 else f"{path}#{named[path]}"
            row[SUBFOLDER] = posixpath.basename(posixpath.dirname(path))
            rows.append(row)
        return {
            self._names.get(name, name): [row.get(name) for row in rows] for name in self._kinds
        }

    def _others(self, chunk: Chunk, path_column: str) -> dict[str, Any]:
        """A column with one of our names is renamed, unless the table is an export of ours."""
        is_export = any(map(is_own, chunk.names))
        return {
            f"source_{name}" if name_key(name) in self._kinds else name: cells
            for name, cells in chunk.columns.items()
            if name != path_column and not (is_export and name in self._kinds)
        }
