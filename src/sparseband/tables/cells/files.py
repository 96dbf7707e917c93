"""Cells that stand for a file. Such a cell is the file's digest, as in `sha256:9f86…`."""

import base64
import binascii
import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Self

from sparseband.tables.cells.values import is_missing, shown
from sparseband.tables.limits import FILE_BYTES

_DIGEST = re.compile("sha256:[0-9a-f]{64}")
_DATA_URI = re.compile(r"data:[^,]{0,200};base64,")


class FileCell(str):
    """A digest that can still reach its bytes. Once stored, it is a plain string."""

    read: Callable[[], bytes]

    @classmethod
    def of(cls, content: bytes, read_again: Callable[[], bytes] | None = None) -> Self:
        """With `read_again`, the content is not kept in memory."""
        cell = cls(f"sha256:{sha256(content).hexdigest()}")
        cell.read = read_again or (lambda: content)
        return cell


def as_file(value: object) -> str | None:
    """A string is never taken for a path, since it may have come from somebody else."""
    if isinstance(value, FileCell) or (isinstance(value, str) and _DIGEST.fullmatch(value)):
        return value
    if is_missing(value):
        return None
    if isinstance(value, Path):
        return FileCell.of(_read(value), value.read_bytes)
    if isinstance(value, str) and (start := _DATA_URI.match(value)):
        try:
            value = base64.b64decode(value[start.end() :])
        except binascii.Error:
            raise ValueError("the data URI is not valid base64") from None
    if not isinstance(value, bytes):
        raise ValueError(
            f"{shown(value)} is no file. Paths and addresses are never opened. Give the table"
            " with its folder, a pathlib.Path in Python, or a data URI of the content"
        )
    check_size(len(value))
    return FileCell.of(value)


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise ValueError(f"it is past the limit of {FILE_BYTES // 2**20} MiB")


def _read(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
