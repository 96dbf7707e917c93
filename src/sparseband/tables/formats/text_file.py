"""Bytes into lines of text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import chardet

from sparseband.errors import InputError
from sparseband.tables.formats.source import Notes
from sparseband.tables.limits import LINE_CHARACTERS, MIB, check_limit, check_shape

# Short files do not hold enough to tell among all code pages, so only these compete.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
GUESSED = "Windows-1252"  # as chardet spells it
_EXAMINED_BYTES = 64 * MIB
_REMEDY = "Set `encoding` (such as utf-16-le, cp1251 or shift_jis), or save it as UTF-8."


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    def lines(self, *, keep_ends: bool = False) -> Iterator[str]:
        """Every kind of line end becomes a line feed, unless it is to be kept."""
        with self._opened(newline="" if keep_ends else None) as file:
            for number, line in enumerate(iter(partial(file.readline, LINE_CHARACTERS + 1), ""), 1):
                if len(line) > LINE_CHARACTERS:
                    what = f"Line {number}: its length"
                    check_limit(len(line), LINE_CHARACTERS, what, "Put each row on a line.")
                yield line

    def read(self, characters: int) -> str:
        return next(self.blocks(characters), "")

    def blocks(self, characters: int = MIB) -> Iterator[str]:
        with self._opened() as file:
            yield from iter(partial(file.read, characters), "")

    def count_lines(self, unless: bytes | None = None) -> int:
        """Roughly. It refuses too many rows, `unless` a byte may make lines differ from rows."""
        lines, are_rows = 0, True
        with self.path.open("rb") as file:
            for block in iter(partial(file.read, MIB), b""):
                if (unless and unless in block) or b"\0" in block:  # NULs: UTF-16 or UTF-32
                    are_rows = False
                lines += block.count(b"\n")
                if are_rows:
                    check_shape(lines - 1, 1)
        return lines

    @contextmanager
    def _opened(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Past any byte-order mark."""
        try:
            with self.path.open(encoding=self.encoding, newline=newline) as file:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
        except UnicodeError as error:
            where = ""
            if isinstance(error, UnicodeDecodeError):
                where = f" near {error.object[max(0, error.start - 30) : error.end + 10]!r}"
            fault = f"The file is not valid {self.encoding} text{where}."
            raise InputError(f"{fault} {_REMEDY}") from None


def detect_encoding(content: bytes, otherwise: str | None = None) -> str:
    """`otherwise` is for content that is not Unicode, since a folder may hold both."""
    found = chardet.detect(content, max_bytes=_EXAMINED_BYTES, include_encodings=_ENCODINGS)
    if otherwise and not str(found["encoding"]).lower().startswith("utf"):
        return otherwise
    # Accents may follow the part examined, and chardet names nothing for control characters.
    return "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])


def open_text(path: Path, encoding: str | None, notes: Notes) -> TextFile:
    if encoding is None:
        with path.open("rb") as file:
            encoding = detect_encoding(file.read(_EXAMINED_BYTES))
        if encoding == GUESSED:
            notes.add("The file was read as Windows-1252. If letters look wrong, set `encoding`.")
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding {encoding!r}. {_REMEDY}") from None
    text = TextFile(path, encoding)
    opening = text.read(4096)
    if opening.count("\0") > len(opening) / 4:
        raise InputError(f"The file holds NUL bytes: it is not text, or not {encoding}. {_REMEDY}")
    return text
