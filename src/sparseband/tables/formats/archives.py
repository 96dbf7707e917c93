"""Gzip files, and zip archives of one file."""

import gzip
from io import BufferedIOBase
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from sparseband.errors import InputError
from sparseband.tables.formats.source import unreadable_as
from sparseband.tables.limits import MIB, check_expansion
from sparseband.tables.names import listed

GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"


def zip_members(path: Path) -> list[str]:
    with unreadable_as("a zip archive or Excel workbook"), ZipFile(path) as archive:
        if any(m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in archive.infolist()):
            # Python cannot bound how much the other methods expand at one step.
            raise InputError("The archive uses an unusual compression. Unpack it first.")
        return [member.filename for member in archive.infolist() if _is_content(member)]


def expand(path: Path, name: str, target: Path) -> str:
    """Write the compressed file's content to `target`, and return its name."""
    stored = path.stat().st_size
    with path.open("rb") as file:
        is_gzip = file.read(2) == GZIP
    if is_gzip:
        with unreadable_as("gzip"), gzip.open(path) as content:
            _copy(content, target, stored)
        return name[:-3] if name.lower().endswith(".gz") else name
    members = zip_members(path)
    if len(members) != 1:
        raise InputError(f"The archive must hold one file or array, not {listed(members) or 0}.")
    with unreadable_as("a zip archive"), ZipFile(path) as archive:
        check_expansion(archive.getinfo(members[0]).file_size, stored)
        with archive.open(members[0]) as member:
            _copy(member, target, stored)
    return members[0]


def _is_content(member: ZipInfo) -> bool:
    return not member.is_dir() and not member.filename.startswith(("__MACOSX/", ".DS_Store"))


def _copy(content: IO[bytes] | BufferedIOBase, target: Path, stored: int) -> None:
    with target.open("wb") as file:
        while block := content.read(MIB):
            check_expansion(file.tell() + len(block), stored)
            file.write(block)
