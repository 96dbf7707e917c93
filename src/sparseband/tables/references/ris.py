"""A reference as RIS tags, which every format is turned into, and as a row of a table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sparseband.tables.references.decisions import MARK, take_decisions
from sparseband.tables.references.roles import RECORD

Tags: TypeAlias = Mapping[str, Sequence[str]]

# The first of a column's tags that a reference has fills it.
COLUMN_TAGS = {
    "title": ("TI", "T1", "CT", "BT"),
    "abstract": ("AB", "N2"),
    "keywords": ("KW",),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1", "DA"),
    "journal": ("T2", "JF", "JO", "JA", "J2"),
    "volume": ("VL",),
    "issue": ("IS",),
    "pages": ("SP",),
    "doi": ("DO", "DI"),
    "url": ("UR",),
    "notes": ("N1",),
}
# A pool has the other columns even if they are empty, for the references that are added later.
OPTIONAL_COLUMNS = frozenset({"notes"})
# Also as pasted from a web page.
TAGGED_LINE = re.compile(r"([A-Z][A-Z0-9])(?:\s\s[-–—]\s?|\s[-–—](?:\s|$))")

_LISTS = frozenset({"keywords", "authors", "url", "notes"})
# By what BibTeX, CSL, PubMed, Scopus and Zotero call them. The first that fits holds.
_TYPES = {
    "CHAP": "chapter|section|inbook|incollection",
    "CPAPER": "conference|proceeding",
    "THES": "thesis|dissertation",
    "JOUR": "article|journal",
    "BOOK": "book(?! review)",
    "RPRT": "(?<!case )report",
    "UNPB": "unpublished|manuscript",
}
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d")


def as_row(tags: Tags, lines: Sequence[str]) -> dict[str, str | None]:
    """`lines` are the reference as RIS, without its end."""
    own: dict[str, str] = {}
    if any(MARK in line for line in lines):
        (tags, own), lines = take_decisions(tags, ["KW"]), without_decisions(lines)
    row: dict[str, str | None] = {}
    for name, choices in COLUMN_TAGS.items():
        values = next(filter(any, (tags.get(tag, ()) for tag in choices)), ())
        row[name] = ("; " if name in _LISTS else " ").join(filter(None, values)) or None
    row["year"] = year_in([tags.get(tag) for tag in COLUMN_TAGS["year"]])
    row["doi"] = doi_in(row["doi"]) or (
        doi_in(row["url"]) if "doi.org/" in str(row["url"]) else None
    )
    if row["pages"] and any(last := tags.get("EP", ())):
        row["pages"] = f"{row['pages']}-{last[0]}"
    return {**row, RECORD: "\n".join(lines), **own}


def without_decisions(lines: Sequence[str]) -> list[str]:
    """A record's lines, less what an export added to them."""
    marked = {
        str(at): [line[tagged.end() :] if (tagged := TAGGED_LINE.match(line)) else line]
        for at, line in enumerate(lines)
        if MARK in line
    }
    rests, _ = take_decisions(marked, ())
    kept: list[str] = []
    tag = ""  # of a field whose first line has gone, for its next line
    for at, line in enumerate(lines):
        tagged = TAGGED_LINE.match(line)
        tag, value = (tagged[0], line[tagged.end() :]) if tagged else (tag, line)
        for rest in rests.get(str(at), [value]):
            kept.append(tag + rest)
            tag = ""
    return kept


def to_ris(fields: Tags, ris_tags: Mapping[str, str]) -> defaultdict[str, list[str]]:
    """Fields for which RIS has no tag go under its first user-defined one, so none is lost."""
    tags = defaultdict[str, list[str]](list)
    for name, values in fields.items():
        if name in ris_tags:
            tags[ris_tags[name]] += values
        else:
            tags["U1"] += [f"{name}: {value}" for value in values if value]
    return tags


def reference_type(name: str, otherwise: str) -> str:
    return next((code for code, words in _TYPES.items() if re.search(words, name, re.I)), otherwise)


def as_lines(tags: Tags) -> list[str]:
    """A line break in a value could start a tag of its own, so each becomes a space."""
    ordered = {"TY": ["JOUR"], **tags}
    values = ((tag, " ".join(value.split())) for tag, each in ordered.items() for value in each)
    return [f"{tag}  - {value}" for tag, value in values if value]


def doi_in(text: object) -> str | None:
    found = _DOI.search(str(text))
    return found[0].rstrip(".,;") if found else None


def year_in(text: object) -> str | None:
    found = _YEAR.search(str(text))
    return found[0] if found else None
