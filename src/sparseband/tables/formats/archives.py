"""Gzip files, and zip archives of one or more files."""

import gzip
from io import BufferedIOBase
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from sparseband.errors import InputError
from sparseband.tables.formats.source import unreadable_as
from sparseband.tables.limits import FILES, MIB, check_expansion, check_limit
from sparseband.tables.names import listed

GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"


def is_zip(path: Path) -> bool:
    return _starts_with(path, ZIP)


def is_gzip(path: Path) -> bool:
    return _starts_with(path, GZIP)


def _starts_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def zip_members(path: Path) -> list[str]:
    with unreadable_as("a zip archive or Excel workbook"), ZipFile(path) as archive:
        if any(m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in archive.infolist()):
            # Python cannot bound how much the other methods expand at one step.
            raise InputError("The archive uses an unusual compression. Unpack it first.")
        return [member.filename for member in archive.infolist() if _is_content(member)]


def expand(path: Path, name: str, folder: Path) -> dict[str, Path]:
    """Write what the compressed file holds into `folder`. Returns each file by its name."""
    stored = path.stat().st_size
    if is_gzip(path):
        with unreadable_as("gzip"), gzip.open(path) as content:
            _copy(content, folder / "0", stored)
        return {name[:-3] if name.lower().endswith(".gz") else name: folder / "0"}
    members = zip_members(path)
    if not members or (len(members) > 1 and name.lower().endswith(".npz")):
        raise InputError(f"The archive must hold one file or array, not {listed(members) or 0}.")
    if len(set(members)) < len(members):
        raise InputError("Two files in the archive have the same name. Rename one.")
    check_limit(len(members), FILES, "The number of files", "Join some of them.")
    files = {member: folder / str(number) for number, member in enumerate(members)}
    with unreadable_as("a zip archive"), ZipFile(path) as archive:
        check_expansion(sum(archive.getinfo(member).file_size for member in members), stored)
        for member, target in files.items():
            with archive.open(member) as content:
                _copy(content, target, stored)
        # A workbook is an archive too, and many must not expand further than one could.
        check_expansion(sum(map(_unpacked_size, files.values())), stored)
    return files


def _unpacked_size(path: Path) -> int:
    with path.open("rb") as file:
        if file.read(len(ZIP)) != ZIP:
            return path.stat().st_size
        return sum(member.file_size for member in ZipFile(file).infolist())


def _is_content(member: ZipInfo) -> bool:
    is_marker = member.filename.rpartition("/")[2].startswith((".", "_SUCCESS"))
    return not member.is_dir() and not is_marker and not member.filename.startswith("__MACOSX/")


def _copy(content: IO[bytes] | BufferedIOBase, target: Path, stored: int) -> None:
    with target.open("wb") as file:
        while block := content.read(MIB):
            check_expansion(file.tell() + len(block), stored)
            file.write(block)
