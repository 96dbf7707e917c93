"""References with a tag on each line: RIS, PubMed's .nbib and Web of Science, by rispy."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rispy import RisParser, WokParser

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.formats.ris_records import NO_END, check_record, ris_records
from sparseband.tables.formats.source import (
    EMPTY,
    Chunk,
    Notes,
    Source,
    chunks_of_records,
    unreadable_as,
)
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.references.ris import (
    OPTIONAL_COLUMNS,
    as_lines,
    as_row,
    reference_type,
    to_ris,
    year_in,
)

Record = tuple[int, dict[str, str | None]]  # the line on which it starts, and its row

_MEDLINE_TO_RIS = {
    "PMID": "AN", "TI": "TI", "TT": "TT", "AB": "AB", "OAB": "N2", "MH": "KW",
    "OT": "KW", "FAU": "AU", "CN": "AU", "AD": "AD", "DP": "PY", "JT": "T2", "TA": "J2",
    "VI": "VL", "IP": "IS", "PG": "SP", "IS": "SN", "LA": "LA", "PT": "M3", "PL": "CY",
    "PB": "PB", "FED": "A2", "CTI": "T3", "ISBN": "SN",
}  # fmt: skip
_WOS_TO_RIS = {
    "UT": "AN", "TI": "TI", "AB": "AB", "DE": "KW", "ID": "KW", "AU": "AU", "C1": "AD",
    "PY": "PY", "SO": "T2", "JI": "J2", "VL": "VL", "IS": "IS", "BP": "SP", "EP": "EP",
    "DI": "DO", "SN": "SN", "LA": "LA", "DT": "M3", "PU": "PB", "CA": "AU", "AR": "C7",
}  # fmt: skip
_WOS_TYPES = {"B": "BOOK", "C": "CONF", "P": "PAT", "S": "SER"}
_WOS_A_LINE_EACH = frozenset({"AU", "AF", "C1", "CR", "CA"})
_MEDLINE_TAG = re.compile(
    r"(?=.{4}[-–—](?: |$)|(?:PMID|TI|AB|F?AU|DP|JT|MH|[AL]ID)\s+[-–—] )([A-Z]{2,4})\s*[-–—]"
)
# All that an export of no references holds: comments, or Web of Science's frame.
_NO_RECORD = re.compile(r"\s*(%.*|@[Cc]omment\{.*|(FN|VR) .*|EF|PT\t.*)?\s*")


class _MedlineParser(RisParser):  # type: ignore[misc]
    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str | None, str]:
        tagged = _MEDLINE_TAG.match(line)
        return (tagged[1], line[tagged.end() :].strip()) if tagged else (None, line.strip())


def read_ris(text: TextFile, notes: Notes) -> Source:
    def records() -> Iterator[Record]:
        for number, lines in ris_records(text, notes):
            yield number, as_row(_parse(RisParser, lines, "ER  - "), lines)

    return references_source(text, records, "RIS", notes)


def read_nbib(text: TextFile, notes: Notes) -> Source:
    def records() -> Iterator[Record]:
        for number, lines in _split(text, "PMID ?[-–—]", None, notes):
            unwrapped = re.sub(r" *\n {6}", " ", "\n".join(lines)).split("\n")
            fields = _parse(_MedlineParser, unwrapped, "ER  - ")
            fields.setdefault("FAU", fields.pop("AU", []))
            # A book has only a book's title, and a chapter has its own as well.
            in_book = {"BTI": "T2" if "TI" in fields else "TI"}
            tags = to_ris(fields, _MEDLINE_TO_RIS | in_book)
            tags["TY"] = ["JOUR" if "BTI" not in fields else "CHAP" if "TI" in fields else "BOOK"]
            tags["TI"] = tags["TI"] or tags["TT"]
            identifiers = [*fields.get("AID", ()), *fields.get("LID", ())]
            tags["DO"] = [each[:-6] for each in identifiers if each.endswith(" [doi]")][:1]
            tags["DA"], tags["PY"] = tags["PY"], [date[:4] for date in tags["PY"]]
            yield number, as_row(tags, as_lines(tags))

    return references_source(text, records, "PubMed's format", notes)


def read_wos(text: TextFile, notes: Notes) -> Source:
    """Either of Web of Science's exports: plain text, or a table with its tags as the header."""

    def records() -> Iterator[Record]:
        is_table = "\t" in next(text.lines(), "")
        for number, fields in _wos_table(text) if is_table else _wos_plain(text, notes):
            for tag in fields.keys() & {"AU", "DE", "ID"}:
                fields[tag] = [part.strip() for each in fields[tag] for part in each.split(";")]
            tags = to_ris(fields, _WOS_TO_RIS)
            kind = _WOS_TYPES.get("".join(fields.get("PT", ())), "JOUR")
            tags["TY"] = ["CHAP" if reference_type("".join(tags["M3"]), "") == "CHAP" else kind]
            early = year_in([fields.get("EY"), fields.get("EA")])  # before it is in print
            tags["PY"] = tags["PY"] or [early or ""]
            yield number, as_row(tags, as_lines(tags))

    return references_source(text, records, "an export of Web of Science", notes)


def references_source(
    text: TextFile, records: Callable[[], Iterable[Record]], format: str, notes: Notes
) -> Source:
    def chunks() -> Iterator[Chunk]:
        sized = ((n, row, sum(map(len, filter(None, row.values())))) for n, row in records())
        chunk = None
        with unreadable_as(format):
            for chunk in chunks_of_records(sized, "Line"):
                yield chunk
        if chunk is None and all(map(_NO_RECORD.fullmatch, text.lines())):
            raise NoRowsError(EMPTY)
        if chunk is None:
            raise InputError(f"The file holds no reference in {format}. Check it, or set `format`.")

    return Source(chunks, notes, unnamed=OPTIONAL_COLUMNS)


def _split(
    text: TextFile, start: str, end: str | None, notes: Notes
) -> Iterator[tuple[int, list[str]]]:
    """The lines of each record. rispy reads whole files, and drops a record that has no end."""
    starts, ends = re.compile(start).match, re.compile(end or "$^.").match
    lines: list[str] = []
    unended: list[int] = []
    first = size = 0
    for number, line in enumerate(text.lines(), 1):
        # Files joined end to end keep their marks, and a web page indents with no-break spaces.
        line = line.lstrip("\ufeff").rstrip().replace("\xa0", " ")
        if lines and (starts(line) or ends(line)):
            unended += [] if ends(line) else [first]
            yield first, lines
            lines = []
        if starts(line):
            first, size, lines = number, 0, [line]
        elif lines and line:
            lines.append(line)
            size += len(line)
            check_record(first, size, len(lines))
        elif re.match(r"(TI|AB|AU) ", line):
            raise InputError(f"Line {number} is part of a reference that has lost its first line.")
    if lines:
        unended.append(first)
        yield first, lines
    if end:
        notes.add_for_rows(unended, "Line", NO_END)


def _parse(parser: Any, lines: list[str], end: str) -> dict[str, list[str]]:
    """Every line's value by its tag. rispy gives tags that it has no name for just so."""
    names = {parser.START_TAG: "start", "UK": "tags"}  # UK is rispy's own tag for the unnamed
    rest = (f" {line}" if line.startswith("UK") else line for line in lines)
    (record,) = parser(mapping=names).parse_lines(iter([*rest, end]))
    return {parser.START_TAG: [record["start"]], **record.get("tags", {})}


def _wos_plain(text: TextFile, notes: Notes) -> Iterator[tuple[int, dict[str, list[str]]]]:
    for number, lines in _split(text, "PT ", "ER$", notes):
        fields = _parse(WokParser, lines, "ER")
        yield number, {t: v if t in _WOS_A_LINE_EACH else [" ".join(v)] for t, v in fields.items()}


def _wos_table(text: TextFile) -> Iterator[tuple[int, dict[str, list[str]]]]:
    rows = csv.DictReader(text.lines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    for row in rows:
        fields = {tag: [_unquoted(cell)] for tag, cell in row.items() if tag and cell}
        if any(cell for (cell,) in fields.values()) and row.get("TI") != "TI":  # or a header again
            yield rows.line_num, fields


def _unquoted(cell: str) -> str:
    """Web of Science quotes no cell, but a spreadsheet that saves its table again does."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', cell := cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
