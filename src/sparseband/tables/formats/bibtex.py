"""BibTeX, by bibtexparser and pylatexenc."""

import logging
import re
from collections.abc import Iterator, Mapping

import regex
from bibtexparser.entrypoint import parse_string
from bibtexparser.model import Entry, Field, ImplicitComment, ParsingFailedBlock, String

from sparseband.errors import InputError
from sparseband.tables.formats.source import Notes, Source, unreadable_as
from sparseband.tables.formats.tagged import Record, references_source
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.limits import BIBTEX_BYTES, CELL_CHARACTERS, check_limit
from sparseband.tables.references.markup import from_latex
from sparseband.tables.references.ris import as_lines, as_row, reference_type, to_ris

_TO_RIS = {
    "title": "TI", "abstract": "AB", "keywords": "KW", "keyword": "KW", "author_keywords": "KW",
    "keywords-plus": "KW", "author": "AU", "editor": "A2", "year": "PY", "date": "DA",
    "journal": "T2", "journaltitle": "T2", "booktitle": "T2", "volume": "VL", "number": "IS",
    "pages": "SP", "doi": "DO", "url": "UR", "note": "N1", "annote": "N1", "publisher": "PB",
    "issn": "SN", "isbn": "SN", "address": "CY", "language": "LA", "issue": "IS",
}  # fmt: skip
_VERBATIM = frozenset({"url", "file", "doi", "note"})
_HEAD = re.compile(
    r"^[ \t]*@[ \t]*(?!(?:comment|string|preamble)\b)([a-z][\w-]*+(?: [a-z]+)?)"
    r"\s*([{(])([^\n=]*,[ \t]*$)?",
    re.MULTILINE | re.IGNORECASE,
)
_FIELD_OR_HEAD = re.compile(r'^[^%\n]*?(\w[ \t]*=[ \t]*[{"]|@[\w -]{1,40}\{)', re.MULTILINE)
_ENCLOSED = regex.compile(r'(\{(?:[^{}\\]++|\\[{}]?|(?1))*+\})|"(?:\{"\}|\\"|[^"])*+"')
_PIECE = regex.compile(rf'{_ENCLOSED.pattern}|\s*#\s*|[^\s#{{"]+')
_ANOTHER_FIELD = re.compile(r"\s[\w-]+\s*=")

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # its faults reach the user as ours


def read_bibtex(text: TextFile, notes: Notes) -> Source:
    check_limit(text.path.stat().st_size, BIBTEX_BYTES, "A BibTeX file's size", "Split it.")
    with unreadable_as("BibTeX"):
        records = list(_records(_HEAD.sub(_plain_head, "".join(text.blocks()))))
    return references_source(text, lambda: records, "BibTeX", notes)


def _plain_head(head: re.Match[str]) -> str:
    """The parser passes over `@journal-article` and `@ article`, and stops at a comma in a key."""
    kind = re.sub(r"\W", "", head[1])
    key = re.sub(r',(?=.*,)|["{}]', "_", head[3] or "")
    # The underscore keeps a `@commentary` from being a comment.
    return f"@_{kind}{head[2]}{key}" + "\n" * head[0].count("\n")


def _records(bibtex: str) -> Iterator[Record]:
    strings: dict[str, str] = {}
    for found in parse_string(bibtex, parse_stack=[]).blocks:
        line = (found.start_line or 0) + 1
        # Exports of two searches share citation keys, which mean nothing here.
        block = found.ignore_error_block if isinstance(found, ParsingFailedBlock) else found
        if block is None:
            raise _invalid(line)
        if isinstance(block, ImplicitComment) and (lost := _FIELD_OR_HEAD.search(block.comment)):
            raise _invalid(line + block.comment.count("\n", 0, lost.start()))
        if isinstance(block, String):
            strings[block.key.lower()] = _value(Field(block.key, block.value, line - 1), strings)
        elif isinstance(block, Entry):
            yield line, _row(block, strings)


def _invalid(line: int) -> InputError:
    return InputError(
        f"Line {line}: the entry is not valid BibTeX."
        " Look there for a missing brace, quote or comma."
    )


def _value(field: Field, strings: Mapping[str, str]) -> str:
    """Without its braces or quotes. After a missing comma, the parser runs on to the next one."""
    line, size = (field.start_line or 0) + 1, 0
    if _ANOTHER_FIELD.search(_ENCLOSED.sub(" ", field.value)):
        raise _invalid(line)

    def text_of(piece: regex.Match[str]) -> str:
        nonlocal size
        raw = piece[0]
        text = raw[1:-1] if raw[0] in '{"' else strings.get(raw.lower(), raw.strip().strip("#"))
        size += len(text)  # strings made of strings can double with each line
        check_limit(size, CELL_CHARACTERS, f"Line {line}: the field's length", "Shorten it.")
        return text

    return _PIECE.sub(text_of, field.value)


def _row(entry: Entry, strings: Mapping[str, str]) -> dict[str, str | None]:
    fields: dict[str, list[str]] = {}
    for field in entry.fields:
        name = field.key.lower().rpartition("\n")[2].strip()  # a comment may stand before it
        parts = _parts(name, _value(field, strings))
        plain = [
            re.sub(r"\\([_%&#])", r"\1", p) if name in _VERBATIM else from_latex(p) for p in parts
        ]
        fields.setdefault(name, []).extend(plain)
    tags = to_ris(fields, _TO_RIS)
    tags |= {"TY": [reference_type(entry.entry_type, "GEN")], "ID": [entry.key]}
    return as_row(tags, as_lines(tags))


def _parts(name: str, value: str) -> list[str]:
    if name in ("author", "editor"):
        parts = re.split(r"\sand\s(?![^{]*\})", value)
    elif _TO_RIS.get(name) == "KW":
        parts = value.split(";" if ";" in value else ",")
    else:
        parts = re.split(r"\n\s*\n", value) if _TO_RIS.get(name) == "N1" else [value]
    return [" ".join(part.split()) for part in parts]
