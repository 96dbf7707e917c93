"""The files in a folder or an archive, by their paths. None of them is outside it."""

import os
import posixpath
import re
import stat
import tarfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias
from unicodedata import normalize
from zipfile import ZipFile

from sparseband.errors import InputError
from sparseband.tables.formats.source import unreadable_as
from sparseband.tables.limits import FOLDER_FILES, check_expansion, check_limit

_SYSTEM_NAME = re.compile(
    r"\..*|~\$.*|__macosx|_success.*|thumbs\.db|ehthumbs\.db|desktop\.ini|icon\r|@eadir"
    r"|\$recycle\.bin|system volume information",
    re.IGNORECASE,
)


class Member(NamedTuple):
    size: int
    read: Callable[[], bytes]


Members: TypeAlias = dict[str, Member]


class Entry(NamedTuple):
    """A member as its archive lists it, before it has been checked."""

    name: str
    member: Member
    is_link: bool = False


def plain_path(name: str) -> str:
    """One spelling, whichever system wrote it. A byte that is no UTF-8 is written as in a URL."""
    valid = re.sub("[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", name)
    return posixpath.normpath(normalize("NFC", valid).replace("\\", "/"))


def leaves_folder(path: str) -> bool:
    return re.match(r"/|\.\.(/|$)|[A-Za-z]:/", path) is not None


def is_hidden(path: str) -> bool:
    return any(part != ".." and _SYSTEM_NAME.fullmatch(part) for part in path.split("/"))


def is_tar(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(265)[257:] in (b"ustar\x0000", b"ustar  \0")


def zip_entries(path: Path, opened: ExitStack) -> list[Entry]:
    with unreadable_as("a zip archive"):
        try:  # macOS writes names in UTF-8 without saying so
            archive = opened.enter_context(ZipFile(path, metadata_encoding="utf-8"))
        except UnicodeDecodeError:
            archive = opened.enter_context(ZipFile(path))
    return [
        Entry(
            each.filename,
            Member(each.file_size, partial(archive.read, each)),
            stat.S_ISLNK(each.external_attr >> 16),
        )
        for each in archive.infolist()
        if not each.filename.endswith(("/", "\\"))
    ]


def tar_entries(path: Path, opened: ExitStack) -> list[Entry]:
    def read(member: tarfile.TarInfo) -> bytes:
        content = archive.extractfile(member)
        return content.read() if content else b""

    entries = []
    with unreadable_as("a tar archive"):
        archive = opened.enter_context(tarfile.open(path, "r:", encoding="utf-8"))  # noqa: SIM115
        for count, each in enumerate(archive, 1):
            _check_count(count // 2)  # folders and hidden files are listed too
            if not each.isdir():
                member = Member(each.size, partial(read, each))
                entries.append(Entry(each.name, member, not each.isfile()))
    return entries


def checked(entries: Iterable[Entry], stored: int) -> Members:
    """Those that are not hidden, by path. `stored` is the archive's size."""
    members: Members = {}
    for name, member, is_link in entries:
        if is_hidden(path := plain_path(name)):
            continue
        if is_link or leaves_folder(path):
            what = "a link" if is_link else "a path that leaves the folder"
            raise InputError(
                f"The archive holds {what}: {path[:200]!r}. Pack the files themselves."
            )
        if members.setdefault(path, member) is not member:
            raise InputError(f"Two files in the archive are named {path[:200]!r}. Rename one.")
    _check_count(len(members))
    check_expansion(sum(member.size for member in members.values()), stored)
    return dict(sorted(members.items()))


def folder_members(folder: Path) -> Members:
    """A link may lead to a file elsewhere in the folder, but not out of it."""
    members: Members = {}
    for file in _walk(folder.resolve(), folder.resolve()):
        size = file.stat().st_size if file.exists() else 0
        path = plain_path(file.relative_to(folder.resolve()).as_posix().replace("\\", "%5C"))
        if path in members:
            raise InputError(f"Two files in {folder} are named {path!r}. Rename one.")
        members[path] = Member(size, file.read_bytes)
        _check_count(len(members))
    return dict(sorted(members.items()))


def _walk(folder: Path, root: Path) -> Iterator[Path]:
    try:
        children = [child for child in folder.iterdir() if not is_hidden(child.name)]
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from None
    for child in children:
        if child.is_symlink() and not Path(os.path.realpath(child)).is_relative_to(root):
            raise InputError(f"The link {child} leaves the folder. Put a copy in its place.")
        if child.is_file() or not child.exists():  # a broken link is named as unreadable
            yield child
        elif child.is_dir() and not child.is_symlink():
            yield from _walk(child, root)


def _check_count(files: int) -> None:
    check_limit(files, FOLDER_FILES, "The number of files", "Give some now, and add the rest.")
