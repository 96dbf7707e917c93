"""A table whose rows name a folder's files, and give them more columns."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sparseband.errors import InputError
from sparseband.tables.folders.members import leaves_folder, plain_path
from sparseband.tables.folders.suffixes import is_item
from sparseband.tables.formats.source import Source


class PathIndex:
    """Finds the file that a cell means. It looks among the folder's paths, never on a disk."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name = defaultdict(list)
        for path in paths:
            self._by_name[posixpath.basename(path)].append(path)
        self._paths = {path for alike in self._by_name.values() for path in alike}

    def find(self, cell: object, table: str) -> str | None:
        """Tables start their paths at themselves, above the folder, or below it."""
        if not isinstance(cell, str):
            return None
        path = plain_path(cell.strip())
        parts = path.split("/")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(table), path))
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        if found := next((each for each in (beside, *ends) if each in self._paths), None):
            return found
        longer = [each for each in self._by_name.get(parts[-1], ()) if each.endswith(f"/{path}")]
        return longer[0] if len(longer) == 1 else None


@dataclass(frozen=True)
class PathTable:
    name: str
    source: Source
    column: str
    index: PathIndex

    def paths(self, cells: Iterable[object]) -> list[str | None]:
        return [self.index.find(cell, self.name) for cell in cells]

    def missing(self) -> list[str]:
        """The cells that name no file. One that points out of the folder is refused."""
        missing = []
        for chunk in self.source.chunks():
            cells = chunk.column(self.column)
            for row, (cell, path) in enumerate(zip(cells, self.paths(cells), strict=True)):
                if path is None and leaves_folder(plain_path(str(cell or "").strip())):
                    raise InputError(
                        f"{self.name}, {chunk.place(row).lower()}: the path {str(cell)[:200]!r}"
                        " leaves the folder. Name only files that are in it."
                    )
                missing += [str(cell or chunk.place(row))] * (path is None)
        return missing


def as_path_table(name: str, source: Source, paths: Collection[str]) -> PathTable | None:
    """By the column that names the most files in its first rows, if any does."""
    index, chunk = PathIndex(paths), next(source.chunks(), None)
    found = {
        column: sum(
            isinstance(cell, str) and is_item(cell.strip()) and bool(index.find(cell, name))
            for cell in cells
        )
        for column, cells in (chunk.columns if chunk else {}).items()
        if isinstance(cells, list | tuple)
    }
    best = max(found, key=found.__getitem__, default=None)
    return PathTable(name, source, best, index) if best is not None and found[best] else None
