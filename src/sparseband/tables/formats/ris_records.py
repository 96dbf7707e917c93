"""Dividing a RIS file into records, where a line of an abstract may look like a tag."""

import re
from collections.abc import Iterator

from sparseband.tables.formats.source import Notes
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.limits import LINE_CHARACTERS, RECORD_LINES, check_limit
from sparseband.tables.references.ris import COLUMN_TAGS, TAGGED_LINE

NO_END = "the record has no end (ER), and may be cut short."

_PROSE = frozenset({"AB", "N2", "N1"})
_TYPE = re.compile(r"[A-Z]{3,7}|Journal( Article)?")
# However they are spaced, these are no part of an abstract.
_UNMISTAKABLE = re.compile(
    r"DO\W+(\S*doi\S*|10\.\d{4,9}/\S+)|UR\W+http\S+|(PY|Y1)\W+\d{4}[\d/]*|KW\W.*"
)
_TAGS_AFTER_PROSE = re.compile(
    r"A[1-4BDNUV]|C[1-8ANY]|D[ABOP]|E[DPT]|I[DS]|J[12AFO]|KW|L[1-4ABK]|M[1-3]|N[12V]|OP|P[BY]"
    r"|R[INP]|S[ENPT]|T[1-3AIT]|U[1-5R]|VL|Y[12]"
)
_RUN_ON = re.compile(r"(?<=^ER  -)\s*\ufeff?(?=TY  - )")  # files joined end to end


def ris_records(text: TextFile, notes: Notes) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number, and its lines in standard form. rispy drops odd records."""
    unended: list[int] = []
    untyped: list[int] = []
    doubtful: list[int] = []
    for first, lines, has_end in _records(text, doubtful):
        unended += [] if has_end else [first]
        if not lines[0].startswith("TY"):
            untyped.append(first)
            lines.insert(0, "TY  - GEN")
        yield first, lines
    notes.add_for_rows(unended, "Line", NO_END)
    notes.add_for_rows(untyped, "Line", "the record has no type (TY), and may have lost its start.")
    notes.add_for_rows(doubtful, "Line", "starts like a tag, but was read as more of the text.")


def check_record(first: int, size: int, lines: int) -> None:
    if size > LINE_CHARACTERS or lines > RECORD_LINES:
        what = f"Line {first}: the record's"
        check_limit(size, LINE_CHARACTERS, f"{what} length", "Shorten it.")
        check_limit(lines, RECORD_LINES, f"{what} number of lines", "Shorten it.")


def _records(text: TextFile, doubtful: list[int]) -> Iterator[tuple[int, list[str], bool]]:
    lines: list[str] = []
    field = spacing = ""
    first = size = 0
    for number, line in _lines(text):
        tagged = TAGGED_LINE.match(
            line if field in _PROSE and line[:4] == "    " else line.lstrip()
        )
        if tagged and lines and _is_text(tagged, field, spacing):
            doubtful.append(number)
            lines[-1] += f" {line.strip()}"  # on a line of its own, it would mislead other readers
        elif tagged and tagged[1] == "ER":
            if lines:
                yield first, lines, True
            lines, field = [], ""
        elif tagged:
            field, standard = tagged[1], f"{tagged[1]}  - {tagged.string[tagged.end() :]}"
            if field == "TY" and _is_a_record(lines):
                yield first, lines, False
                lines = []
            if not lines:
                first, size, spacing = number, 0, _spacing(tagged)
            lines.insert(0 if field == "TY" else len(lines), standard)
        elif lines:
            lines.append(line)
        size += len(line) if lines else 0
        check_record(first, size, len(lines))
    if _is_a_record(lines):
        yield first, lines, False


def _lines(text: TextFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.lines(), 1):
        if line := line.lstrip("\ufeff").rstrip():  # files joined end to end keep their marks
            parts = _RUN_ON.split(line) if line.startswith("ER") else [line]
            yield from ((number, part) for part in parts)


def _is_a_record(lines: list[str]) -> bool:
    """Or only some tags that stand before their record's type."""
    return any(
        line.startswith(("TY  -", *(f"{t}  -" for t in COLUMN_TAGS["title"]))) for line in lines
    )


def _spacing(tagged: re.Match[str]) -> str:
    return tagged[0][2:].rstrip()


def _is_text(tagged: re.Match[str], field: str, spacing: str) -> bool:
    """As in `CT - computed tomography`. `spacing` is how the record's first tag is set off."""
    tag, value = tagged[1], tagged.string[tagged.end() :].strip()
    if field not in _PROSE or _UNMISTAKABLE.fullmatch(tagged.string):
        return False
    if tag in ("ER", "TY"):
        is_standard_start = tag == "TY" and _spacing(tagged) == "  -"
        return bool(value) and not (is_standard_start or (tag == "TY" and _TYPE.fullmatch(value)))
    if len(_spacing(tagged)) == len("  -"):
        return False
    return _spacing(tagged) != spacing or not _TAGS_AFTER_PROSE.fullmatch(tag)
