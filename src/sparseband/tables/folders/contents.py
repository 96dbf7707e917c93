"""Whether a folder's files are items, or tables whose rows are."""

import gzip
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, cast

from sparseband.errors import InputError
from sparseband.tables.folders import members as listing
from sparseband.tables.folders.members import Member, Members
from sparseband.tables.folders.path_tables import PathTable, as_path_table
from sparseband.tables.folders.rows import Folder
from sparseband.tables.folders.suffixes import (
    is_document,
    is_item,
    is_picture,
    is_plain_text,
    is_table,
)
from sparseband.tables.formats.detection import (
    GZIP,
    holds_records,
    is_compressed,
    open_source,
    opening_of,
    zipped_sizes,
)
from sparseband.tables.formats.header import IsName
from sparseband.tables.formats.multifile import naming
from sparseband.tables.formats.source import Source, unreadable_as
from sparseband.tables.limits import FILE_BYTES, FILES, MIB, check_expansion, check_limit
from sparseband.tables.names import listed
from sparseband.tables.schema import Column, FolderFormat, ReadOptions

FEWEST_DOCUMENTS = 10  # fewer may be a table's notes, or hold a text on each line
_TEXTS_EXAMINED = 20
_MOST_TABLES_EXAMINED = 20


@dataclass
class Contents:
    """What was given, opened. Its temporary files last until `opened` is closed."""

    path: Path
    name: str
    options: ReadOptions
    expected: Sequence[Column]
    is_name: IsName
    opened: ExitStack
    scratch_parent: Path | None
    stored: int = 0  # the size of what was given, once it is open

    def open(self, watch: Callable[[float], None]) -> Source | dict[str, Path]:
        """The rows of a folder of items, or else the files of the tables by their names."""
        members, is_lone = self._members()
        if format := self._format(members, is_lone):
            in_order = dict(sorted(members.items()))
            table, unjoined = self._path_table(in_order)
            if table or self._are_items(in_order, format):
                folder = Folder(format, self.options.encoding, self.opened)
                others = {p: each for p, each in in_order.items() if not table or p != table.name}
                folder.read(others, unjoined, watch)
                return folder.as_source(table, self.expected)
        if is_lone:
            return {self.name: self.path}
        if not members:
            raise InputError("The folder or archive has no files but hidden ones.")
        if len(members) > 1 and self.name.lower().endswith(".npz"):
            raise InputError(f"The archive must hold one file or array, not {listed(members)}.")
        return self._unpacked(members)

    @property
    def _expects_files(self) -> bool:
        return any(column.kind == "image" or column.whole_files for column in self.expected)

    def _members(self) -> tuple[Members, bool]:
        """And whether it is one file that holds no others."""
        if self.path.is_dir():
            members = listing.folder_members(self.path)
            self.stored = sum(member.size for member in members.values())
            return members, False
        self.stored = self.path.stat().st_size
        if opening_of(self.path).startswith(GZIP):
            name = self.name[:-3] if self.name.lower().endswith(".gz") else self.name
            inner = Member(0, partial(cast(Any, gzip.open), self.path))
            self.name, self.path = name, self._unpacked({name: inner}, "gzip")[name]
        if listing.is_tar(self.path):
            members = listing.tar_members(self.path, self.opened)
        elif not is_item(self.name) and is_compressed(self.path):
            members = listing.zip_members(self.path, self.opened)
        else:
            return listing.by_path([(self.name, Member.at(self.path))]), True
        check_expansion(sum(member.size for member in members.values()), self.stored)
        return members, False

    def _format(self, paths: Collection[str], is_lone: bool) -> FolderFormat | None:
        """What the items would be, if the files are items."""
        if self.options.format in ("pictures", "documents"):
            return self.options.format
        kinds = {column.kind for column in self.expected}
        pictures = {PurePosixPath(path).stem for path in paths if is_picture(path)}
        # A text with a picture's name is its caption, or the boxes that were drawn on it.
        documents = [p for p in paths if is_document(p) and PurePosixPath(p).stem not in pictures]
        if self.options.format or (is_lone and not self.expected):
            return None
        if is_lone and self.name.lower().endswith(".md") and not self._expects_files:
            return None  # it has a row on each line
        if pictures and (
            "image" in kinds
            or (sum(map(is_picture, paths)) >= len(documents) and not self.expected)
        ):
            return "pictures"
        return "documents" if documents else "pictures" if pictures else None

    def _are_items(self, members: Members, format: FolderFormat) -> bool:
        items = list(filter(is_picture if format == "pictures" else is_document, members))
        if self.options.format or self._expects_files:
            return bool(self.options.format) or bool(items)
        if (tables := sum(map(is_table, members))) and len(items) < FEWEST_DOCUMENTS:
            return format == "pictures" and len(items) > tables
        texts = list(filter(is_plain_text, items))
        if len(texts) < len(items):
            return True
        was_folder = self.path.is_dir() or self.name.endswith("/")
        return (was_folder or len(texts) >= FEWEST_DOCUMENTS) and not all(
            self._holds_records(members[path]) for path in texts[:_TEXTS_EXAMINED]
        )

    def _holds_records(self, member: Member) -> bool:
        if not 0 < member.size <= FILE_BYTES:
            return True
        with suppress(InputError):
            [path] = self._unpacked({"text": member}).values()
            return holds_records(path, self.options, self.is_name)
        return False

    def _path_table(self, members: Members) -> tuple[PathTable | None, dict[str, str]]:
        """The one table that names the files, if there is one, and why each other is left out."""
        options = self.options.model_copy(update={"format": None})
        names = list(filter(is_table, members))
        if len(names) > _MOST_TABLES_EXAMINED:
            return None, dict.fromkeys(names, "only one table can be joined to the files")
        faults = dict.fromkeys(names, "a table, but no column of it has the files' paths")
        tables = []
        for name in names:
            try:
                [path] = self._unpacked({name: members[name]}).values()
                source = open_source(path, name, options, self.is_name, None, self.stored)
                table = as_path_table(name, source, members, PurePosixPath(self.name).stem)
                tables += [table] if table else []
            except InputError as error:
                faults[name] = f"a table with a fault. {str(error).rstrip('.')}"
        faults |= {each.name: "only one table can be joined to the files" for each in tables}
        return (tables[0] if len(tables) == 1 else None), faults

    def _unpacked(self, members: Members, format: str = "part of its folder") -> dict[str, Path]:
        check_limit(len(members), FILES, "The number of files", "Join some of them.")
        scratch = TemporaryDirectory(prefix="sparseband-", dir=self.scratch_parent)
        folder = Path(self.opened.enter_context(scratch))
        files = {name: folder / str(number) for number, name in enumerate(members)}
        expanded = 0
        for name, path in files.items():
            with naming(name), unreadable_as(format):
                with members[name].open() as content, path.open("wb") as file:
                    while block := content.read(MIB):
                        check_expansion(expanded + file.tell() + len(block), self.stored)
                        file.write(block)
                if is_compressed(path):
                    raise InputError("The file is compressed twice over. Unpack it first.")
                # A workbook is an archive too, and many must not expand further than one could.
                expanded += sum(zipped_sizes(path).values()) or path.stat().st_size
                check_expansion(expanded, self.stored)
        return files
