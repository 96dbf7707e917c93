"""BibTeX, by bibtexparser and pylatexenc."""

import logging
import re
from functools import lru_cache

from bibtexparser.entrypoint import parse_string
from bibtexparser.library import Library
from bibtexparser.middlewares import default_parse_stack
from bibtexparser.model import Entry, ParsingFailedBlock
from pylatexenc.latex2text import LatexNodes2Text

from sparseband.errors import InputError
from sparseband.tables.formats.source import Notes, Source, unreadable_as
from sparseband.tables.formats.tagged import Record, references_source, to_ris
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.limits import BIBTEX_BYTES, check_limit
from sparseband.tables.references.ris import as_lines, as_row

_TO_RIS = {
    "title": "TI", "abstract": "AB", "keywords": "KW", "keyword": "KW", "author_keywords": "KW",
    "keywords-plus": "KW", "author": "AU", "editor": "A2", "year": "PY", "date": "DA",
    "journal": "T2", "journaltitle": "T2", "booktitle": "T2", "volume": "VL", "number": "IS",
    "pages": "SP", "doi": "DO", "url": "UR", "note": "N1", "annote": "N1", "publisher": "PB",
    "issn": "SN", "isbn": "SN", "address": "CY", "language": "LA",
}  # fmt: skip
_TYPES = {
    "article": "JOUR", "book": "BOOK", "inbook": "CHAP", "incollection": "CHAP",
    "inproceedings": "CPAPER", "conference": "CPAPER", "phdthesis": "THES",
    "mastersthesis": "THES", "techreport": "RPRT", "unpublished": "UNPB",
}  # fmt: skip
_VERBATIM = frozenset({"url", "file", "note"})
# Databases leave %, & and $ unescaped, so a field as a whole is not LaTeX. Its commands are.
_COMMAND = re.compile(
    r"""\\[`'^"~=.] ?(?:\{\\?\w\}|\\?\w)|\\[uvHcdbkr](?: \w|\{\\?\w\})|\\[a-zA-Z]+|\\.|[{}]|---?"""
)
_FORMULA = re.compile(r"(?<!\\)\$(?=[^$ ]*[\\^_])([^$]{1,200})\$")

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # its faults reach the user as ours


def read_bibtex(text: TextFile, notes: Notes) -> Source:
    check_limit(text.path.stat().st_size, BIBTEX_BYTES, "A BibTeX file's size", "Split it.")
    with unreadable_as("BibTeX"):
        blocks = (
            _despite_repeated_keys(block) if isinstance(block, ParsingFailedBlock) else block
            for block in parse_string("".join(text.blocks())).blocks
        )
        records = [_record(block) for block in blocks if isinstance(block, Entry)]
    return references_source(lambda: records, "BibTeX", notes)


def _despite_repeated_keys(failed: ParsingFailedBlock) -> Entry | None:
    """Exports of two searches share citation keys, which mean nothing here."""
    block = failed.ignore_error_block
    if block is None:
        raise InputError(
            f"Line {(failed.start_line or 0) + 1}: the entry is not valid BibTeX."
            " Look there for a missing brace, quote or comma."
        )
    if not isinstance(block, Entry):
        return None
    alone = Library([block])
    for step in default_parse_stack():
        alone = step.transform(alone)
    return alone.entries[0]


def _record(entry: Entry) -> Record:
    fields: dict[str, list[str]] = {}
    for field in entry.fields:
        name, value = field.key.lower(), " ".join(str(field.value).split())
        parts = [value]
        if name in ("author", "editor"):
            parts = re.split(r" and (?![^{]*\})", value)
        elif _TO_RIS.get(name) == "KW":
            parts = value.split(";" if ";" in value else ",")
        plain = [part.strip() if name in _VERBATIM else _plain(part) for part in parts]
        fields.setdefault(name, []).extend(plain)
    tags = to_ris(fields, _TO_RIS)
    tags |= {"TY": [_TYPES.get(entry.entry_type.lower(), "GEN")], "ID": [entry.key]}
    return (entry.start_line or 0) + 1, as_row(tags, as_lines(tags))


def _plain(latex: str) -> str:
    return _COMMAND.sub(lambda found: _decoded(found[0]), _FORMULA.sub(r"\1", latex)).strip()


@lru_cache(maxsize=4096)
def _decoded(command: str) -> str:
    return "" if command in "{}" else str(LatexNodes2Text().latex_to_text(command + "{}"))
