"""A table whose rows name a folder's files, and give them more columns."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sparseband.errors import InputError
from sparseband.tables.folders.members import leaves_folder, plain_path
from sparseband.tables.folders.suffixes import is_item
from sparseband.tables.formats.source import Chunk, Source
from sparseband.tables.names import is_own


class PathIndex:
    """Finds the file that a cell means. It looks among the folder's paths, never on a disk."""

    def __init__(self, paths: Collection[str], table: str) -> None:
        self._paths, self._beside = paths, posixpath.dirname(table)
        self._by_name = defaultdict(list)
        for path in paths:
            self._by_name[posixpath.basename(path)].append(path)

    def matches(self, cell: object) -> dict[str, str]:
        """The files that it may mean, each by how much of the cell lies above the folder."""
        if not isinstance(cell, str) or not is_item(path := plain_path(cell.strip())):
            return {}
        parts = path.split("/")
        splits = {"/".join([*parts[:n], ""]): "/".join(parts[n:]) for n in range(len(parts))}
        longer = [each for each in self._by_name.get(parts[-1], ()) if each.endswith(f"/{path}")]
        beside = posixpath.normpath(posixpath.join(self._beside, path))
        if beside in self._paths or (path not in self._paths and len(longer) == 1):
            splits[""] = beside if beside in self._paths else longer[0]
        return {above: below for above, below in splits.items() if below in self._paths}


@dataclass(frozen=True)
class PathTable:
    name: str
    source: Source
    column: str
    index: PathIndex
    above: str  # the same in every row, or test/1.jpg would be taken for train/1.jpg

    def paths(self, chunk: Chunk, digests: Mapping[str, str]) -> list[str | None]:
        """`digests` are the files', by path. An export of ours goes by those, as files move."""
        found = map(self.index.matches, chunk.column(self.column))
        paths = [each.get(self.above) or each.get("") for each in found]
        own = next((name for name in ("image", "file") if name in chunk.names), None)
        if own is None or not any(map(is_own, chunk.names)):
            return paths
        holders = {digest: path for path, digest in digests.items()}
        return [
            path if digests.get(path or "") == digest else holders.get(str(digest))
            for path, digest in zip(paths, chunk.column(own), strict=True)
        ]

    def missing(self, digests: Mapping[str, str]) -> list[str]:
        """The cells that name no file. One that points out of the folder is refused."""
        missing = []
        for chunk in self.source.chunks():
            cells = chunk.column(self.column)
            for row, (cell, path) in enumerate(zip(cells, self.paths(chunk, digests), strict=True)):
                if path is None and leaves_folder(plain_path(str(cell or "").strip())):
                    raise InputError(
                        f"{self.name}, {chunk.place(row).lower()}: the path {str(cell)[:200]!r}"
                        " leaves the folder. Name only files that are in it."
                    )
                missing += [str(cell or chunk.place(row))] * (path is None)
        return missing


def as_path_table(
    name: str, source: Source, paths: Collection[str], folder: str
) -> PathTable | None:
    """By the column that names the most files, if any does. `folder` is the name of the whole."""
    index, found = PathIndex(paths, name), Counter[tuple[str, str]]()
    for chunk in source.chunks():
        for column, cells in chunk.columns.items():
            if isinstance(cells, list | tuple):
                found.update((column, above) for cell in cells for above in index.matches(cell))
    if not found:
        return None
    column = found.most_common(1)[0][0][0]
    starts = [above for (each, above), _ in found.most_common() if each == column]
    named = (above for above in starts if f"/{above}".endswith(f"/{folder}/"))
    return PathTable(name, source, column, index, next(named, starts[0]))
