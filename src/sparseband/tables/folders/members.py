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
from typing import IO, Any, NamedTuple, Self, TypeAlias
from unicodedata import normalize
from zipfile import ZipFile, ZipInfo

from sparseband.errors import InputError
from sparseband.tables.formats.source import unreadable_as
from sparseband.tables.limits import FOLDER_FILES, check_limit

PACK_THE_FILES = "Pack the files themselves."
_SYSTEM_NAME = re.compile(
    r"\..*|~\$.*|__macosx|_success.*|thumbs\.db|ehthumbs\.db|desktop\.ini|icon\r|@eadir"
    r"|\$recycle\.bin|system volume information",
    re.IGNORECASE,
)


class Member(NamedTuple):
    size: int
    open: Callable[[], IO[bytes]]
    is_link: bool = False

    @classmethod
    def at(cls, file: Path) -> Self:
        return cls(file.stat().st_size if file.exists() else 0, lambda: file.open("rb"))

    def read(self) -> bytes:
        with self.open() as content:
            return content.read()


Members: TypeAlias = dict[str, Member]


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


def zip_members(path: Path, opened: ExitStack) -> Members:
    """In the archive's order, which is that in which several files were given."""
    with unreadable_as("a zip archive"):
        try:  # macOS writes names in UTF-8 without saying so
            archive = opened.enter_context(ZipFile(path, metadata_encoding="utf-8"))
        except UnicodeDecodeError:
            archive = opened.enter_context(ZipFile(path))

    def member(info: ZipInfo) -> Member:
        is_link = stat.S_ISLNK(info.external_attr >> 16)
        return Member(info.file_size, partial(archive.open, info), is_link)

    files = (each for each in archive.infolist() if not each.filename.endswith(("/", "\\")))
    return by_path((each.filename, member(each)) for each in files)


def tar_members(path: Path, opened: ExitStack) -> Members:
    found = []
    with unreadable_as("a tar archive"):
        archive: Any = opened.enter_context(tarfile.open(path, "r:", encoding="utf-8"))  # noqa: SIM115
        for count, each in enumerate(archive, 1):
            _check_count(count // 2)  # folders and hidden files are listed too
            if not each.isdir():
                member = Member(each.size, partial(archive.extractfile, each), not each.isfile())
                found.append((each.name, member))
    return dict(sorted(by_path(found).items()))


def folder_members(folder: Path) -> Members:
    """A link may lead to a file elsewhere in the folder, but not out of it."""
    root = folder.resolve()
    found = (
        (file.relative_to(root).as_posix().replace("\\", "%5C"), Member.at(file))
        for file in _walk(root, root)
    )
    return dict(sorted(by_path(found).items()))


def by_path(named: Iterable[tuple[str, Member]]) -> Members:
    """Those that are not hidden."""
    members: Members = {}
    for name, member in named:
        if is_hidden(path := plain_path(name)):
            continue
        if member.is_link:
            raise InputError(f"The archive holds a link: {path[:200]!r}. {PACK_THE_FILES}")
        if members.setdefault(path, member) is not member:
            raise InputError(f"Two files are named {path[:200]!r}. Give each once, or rename one.")
        _check_count(len(members))
    return members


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
