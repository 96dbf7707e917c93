"""Folders on this machine as one archive, which is how they travel to a server."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZipFile, ZipInfo

from sparseband.errors import InputError
from sparseband.tables.folders.members import Member, Members, by_path, folder_members
from sparseband.tables.folders.suffixes import is_item, is_plain_text, is_table
from sparseband.tables.limits import FILE_BYTES, UPLOAD_BYTES, check_limit


@contextmanager
def opened_files(paths: Sequence[Path]) -> Iterator[list[tuple[str, BinaryIO]]]:
    """Each file by its name. If any is a folder, all become one archive, the same each time.

    Its name ends with a slash, by which the reader knows that it was a folder.
    """
    with ExitStack() as opened:
        if not (folders := [path for path in paths if path.is_dir()]):
            yield [(path.name, opened.enter_context(path.open("rb"))) for path in paths]
            return
        bundle = cast(BinaryIO, opened.enter_context(tempfile.TemporaryFile()))
        _pack(_members(folders, [path for path in paths if path not in folders]), bundle)
        bundle.seek(0)
        yield [(", ".join(f"{folder.resolve().name}/" for folder in folders), bundle)]


def _members(folders: Sequence[Path], files: Sequence[Path]) -> Members:
    """Paths start inside a lone folder, and at the names of several."""
    found = [(file.name, Member.at(file)) for file in files]
    for folder in folders:
        prefix = f"{folder.resolve().name}/" if len(folders) > 1 else ""
        found += ((prefix + path, member) for path, member in folder_members(folder).items())
    if not (members := by_path(found)):
        raise InputError(f"The folder {folders[0]} has no files but hidden ones.")
    return members


def _pack(members: Members, bundle: BinaryIO) -> None:
    """A file that would be passed over goes in empty, so that it is still counted and named."""
    has_items = any(is_item(path) and not is_plain_text(path) for path in members)
    wanted = {
        path
        for path, member in members.items()
        if is_table(path) or not has_items or (is_item(path) and member.size <= FILE_BYTES)
    }
    size = sum(members[path].size for path in wanted)
    check_limit(
        size, UPLOAD_BYTES, "The folder's size in bytes", "Give some now, and add the rest."
    )
    with ZipFile(bundle, "w") as archive:
        for path, member in members.items():
            content = b""
            with suppress(*([OSError] if is_item(path) else [])):
                content = member.read() if path in wanted else b""
            archive.writestr(ZipInfo(path), content)
