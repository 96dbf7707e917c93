"""A session's files as a zip archive, with a folder for each class."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZipFile, ZipInfo

import orjson

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.models.exports import export
from sparseband.service.pools.files import PoolFiles
from sparseband.service.pools.records import session_and_pool
from sparseband.tables.schema import FILE_KINDS
from sparseband.wire.files import SortingRequest
from sparseband.wire.labeling import NO_TAGS
from sparseband.wire.models import ExportRequest

UNSORTED = "_unsorted"
_CLASS_COLUMNS = ("sparseband_label", "sparseband_best_label", "sparseband_prediction")
# What some system would refuse in a name, or would take for more than a name.
_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)
_LONGEST_STEM_BYTES = 200


class _Pipe(BytesIO):
    """It cannot seek, so `ZipFile` never comes back to what has been sent."""

    def tell(self) -> int:
        raise OSError

    def drain(self) -> bytes:
        content = self.getvalue()
        self.truncate(self.seek(0))
        return content


class _Names:
    """Names that are safe, and differ even on a disk that ignores case."""

    def __init__(self) -> None:
        self._next: dict[str, int] = {}

    def new(self, folder: str, wanted: str) -> str:
        name = PurePosixPath(_UNSAFE.sub("_", wanted))
        stem = name.stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
        first = path = f"{folder}{stem}{name.suffix[:20]}"
        while path.casefold() in self._next:
            self._next[first.casefold()] += 1
            path = f"{folder}{stem} ({self._next[first.casefold()]}){name.suffix[:20]}"
        self._next[path.casefold()] = 1
        return path


def sorted_copies(context: Context, session_id: str, request: SortingRequest) -> Iterator[bytes]:
    """Each file goes by its label, or else by what the table's export says of it."""
    _, pool = session_and_pool(context, session_id)
    columns = [column.name for column in pool.columns if column.kind in FILE_KINDS]
    if not columns:
        raise InputError("Only a pool of pictures or documents has files to sort.")
    table = ExportRequest(format="jsonl", **request.model_dump(exclude={"labeled_only"}))
    files, names, pipe = PoolFiles(context.database, pool.key), _Names(), _Pipe()
    folders: dict[str | None, str] = {None: names.new("", UNSORTED)}
    with ZipFile(pipe, "w") as archive:
        for row in _rows(export(context, session_id, table)):
            if request.labeled_only and row[_CLASS_COLUMNS[0]] is None:
                continue
            name = re.sub(r"^.*/|#\d+$", "", row["id"]) or "file"
            for label in _classes(row):
                if label not in folders:
                    folders[label] = names.new("", str(label))
                for digest in filter(None, map(row.get, columns)):
                    entry = ZipInfo(names.new(f"{folders[label]}/", name))
                    archive.writestr(entry, files.read(digest))
                    yield pipe.drain()
    yield pipe.drain()


def _rows(parts: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    return (orjson.loads(line) for part in parts for line in part.splitlines())


def _classes(row: dict[str, Any]) -> list[str | None]:
    said = next((row[name] for name in _CLASS_COLUMNS if row.get(name) is not None), None)
    return (said or [NO_TAGS]) if isinstance(said, list) else [said]
