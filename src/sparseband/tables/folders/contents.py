"""Whether a folder's files are items, or tables whose rows are."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from sparseband.errors import InputError
from sparseband.tables.folders import members as listing
from sparseband.tables.folders.members import Entry, Member, Members, plain_path
from sparseband.tables.folders.path_tables import PathTable, as_path_table
from sparseband.tables.folders.rows import Folder
from sparseband.tables.folders.suffixes import (
    is_document,
    is_item,
    is_picture,
    is_plain_text,
    is_table,
)
from sparseband.tables.formats import archives
from sparseband.tables.formats.detection import holds_records, is_compressed, open_source
from sparseband.tables.formats.header import IsName
from sparseband.tables.formats.multifile import naming
from sparseband.tables.formats.source import Source, unreadable_as
from sparseband.tables.limits import FILE_BYTES, FILES, check_limit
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

    def open(self, watch: Callable[[float], None]) -> Source | dict[str, Path]:
        """The rows of a folder of items, or else the files of the tables by their names."""
        self._stored = 0 if self.path.is_dir() else self.path.stat().st_size
        if self._stored and archives.is_gzip(self.path):
            [(self.name, self.path)] = archives.expand(
                self.path, self.name, self._scratch()
            ).items()
            self._refuse_compressed({self.name: self.path})
        entries, is_lone = self._entries()
        paths = [p for p in map(plain_path, (e.name for e in entries)) if not listing.is_hidden(p)]
        if format := self._format(paths, is_lone):
            members = self._members(entries)
            table, unjoined = self._path_table(members)
            if table or self._are_items(members, format):
                folder = Folder(format, self.options.encoding, self.opened)
                others = {p: each for p, each in members.items() if not table or p != table.name}
                folder.read(others, unjoined, watch)
                return folder.as_source(table, self.expected)
        if is_lone:
            return {self.name: self.path}
        if self._is_zip():
            return self._refuse_compressed(archives.expand(self.path, self.name, self._scratch()))
        return self._unpacked(self._members(entries))

    @property
    def _expects_files(self) -> bool:
        return any(column.kind == "image" or column.whole_files for column in self.expected)

    def _is_zip(self) -> bool:
        return self.path.is_file() and archives.is_zip(self.path)

    def _entries(self) -> tuple[list[Entry], bool]:
        """And whether it is one file that holds no others."""
        if self.path.is_dir():
            return [Entry(*each) for each in listing.folder_members(self.path).items()], False
        if listing.is_tar(self.path):
            return listing.tar_entries(self.path, self.opened), False
        if not is_item(self.name) and self._is_zip() and is_compressed(self.path):
            return listing.zip_entries(self.path, self.opened), False
        return [Entry(self.name, Member(self.path.stat().st_size, self.path.read_bytes))], True

    def _members(self, entries: Sequence[Entry]) -> Members:
        if self.path.is_dir():
            return {name: member for name, member, _ in entries}
        return listing.checked(entries, self._stored)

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
                source = open_source(path, name, options, self.is_name, None, self._stored)
                table = as_path_table(name, source, members, PurePosixPath(self.name).stem)
                tables += [table] if table else []
            except InputError as error:
                faults[name] = f"a table with a fault. {str(error).rstrip('.')}"
        faults |= {each.name: "only one table can be joined to the files" for each in tables}
        return (tables[0] if len(tables) == 1 else None), faults

    def _unpacked(self, members: Members) -> dict[str, Path]:
        if not members:
            raise InputError("The folder has no files but hidden ones.")
        check_limit(len(members), FILES, "The number of files", "Join some of them.")
        folder = self._scratch()
        files = {name: folder / str(number) for number, name in enumerate(members)}
        for name, path in files.items():
            with naming(name), unreadable_as("part of its folder"):
                path.write_bytes(members[name].read())
        return files

    def _scratch(self) -> Path:
        folder = TemporaryDirectory(prefix="sparseband-", dir=self.scratch_parent)
        return Path(self.opened.enter_context(folder))

    def _refuse_compressed(self, files: dict[str, Path]) -> dict[str, Path]:
        for name, path in files.items():
            with naming(name):
                if is_compressed(path):
                    raise InputError("The file is compressed twice over. Unpack it first.")
        return files
