"""What tells one reference from another, in a form that does not depend on the database."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import unescape
from typing import NamedTuple

import regex

from sparseband.tables.batch import Batch
from sparseband.tables.cells.values import says_nothing
from sparseband.tables.folding import fold
from sparseband.tables.references.authors import names_in
from sparseband.tables.references.ris import doi_in, year_in
from sparseband.tables.references.roles import STUDY, parts_of
from sparseband.tables.schema import Cell, Column

_PARTS = ("title", "year", "doi", "authors", "abstract", "journal", "volume", "issue", "pages")
_LONGEST = 1000
_OPENING = 600
_LANGUAGES = (
    "arabic|bulgarian|chinese|croatian|czech|danish|dutch|english|finnish|french|german|greek"
    "|hebrew|hungarian|italian|japanese|korean|norwegian|persian|polish|portuguese|romanian"
    "|russian|serbian|slovak|slovene|spanish|swedish|thai|turkish|ukrainian"
)
# What databases add to a title.
_REMARK = re.compile(
    r"</?[a-z]+>|(?<=\S)\s{0,3}[\[(](review|\d+ refs|author's transl|see comments?"
    rf"|erratum appears [^\]]*|((article )?in )?({_LANGUAGES})(, \w+)*)[\])]"
)
_ASIDE = re.compile(r"(.+\S)\s+\[([^\[\]]+)\]\W*")
_SEQUEL = re.compile(r"\d+|part|protocol|erratum|correction|corrigendum|reply|comment|retract\w+")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_SIGN = re.compile(r"[<>≤≥+#]|(?<=[\w(])[-−](?=[ )])|(?<=\d)\.(?=\d)")
_NO_ABSTRACT = re.compile(
    r".{0,30}(no abstract|(not |un)available|not have an abstract).{0,30}", re.I
)
_BRITISH = re.compile(r"[ao](?=e)|(?<=\w\wo)u(?=r)")
_ARTICLES = frozenset({"a", "an", "the"})
_JOINING = _ARTICLES | {"and", "of", "for", "in", "on", "de", "der", "fur", "und", "et", "la"}
_PARTICLES = frozenset(
    {"van", "von", "de", "der", "den", "del", "da", "di", "la", "le", "al", "el"}
)
_NOBODY = frozenset({"anonymous", "anon", "unknown"})
_MADE_A_DATE = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b|\d/\d+/", re.I)


class Reference(NamedTuple):
    title: tuple[str, ...]  # its words, spelled one way
    original_title: str  # where a database gives it in brackets after the translation
    signs: str  # in the title, as in `>65`, `CD4+` and `1.5`
    year: int | None
    doi: str | None
    surname: tuple[str, ...]  # of the first author; with the given names, if nothing parts them
    initial: str
    opening: str  # of the abstract
    journal: tuple[str, ...]
    volume: str
    issue: str
    first_page: str
    study: str = ""

    @property
    def has_abstract(self) -> bool:
        return bool(self.opening)

    @property
    def letters(self) -> str:
        return "".join(self.title)


def references_in(batch: Batch, columns: Sequence[Column]) -> Iterator[Reference]:
    by_part = {part: batch.cells.get(name) for name, part in parts_of(columns).items()}
    by_part["pages"] = by_part.get("pages") or by_part.get("first_page")
    cells = [batch.cells.get(STUDY), *map(by_part.get, _PARTS)]
    return map(_reference, *(column or [None] * len(batch) for column in cells))


def plain_words(text: str) -> list[str]:
    """Without case, accents and punctuation."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", fold(text)))
    return _WORD.findall(bare.replace("&", " and "))


def _reference(*cells: Cell) -> Reference:
    study, title, year, doi, authors, abstract, journal, volume, issue, pages = (
        "" if cell is None else str(cell)[:_LONGEST] for cell in cells
    )
    title = _REMARK.sub("", fold(unescape(title)))
    words, original_title = _title(title)
    surname, initial = _first_author(authors)
    return Reference(
        title=words,
        original_title=original_title,
        signs="".join(_SIGN.findall(title)).replace("≤", "<").replace("≥", ">"),
        year=int(year_in(year) or 0) or None,
        doi=doi_in(doi.lower()),
        surname=surname,
        initial=initial,
        opening=""
        if says_nothing(abstract) or _NO_ABSTRACT.fullmatch(abstract)
        else abstract[:_OPENING],
        journal=_journal(journal),
        volume=_first_number(volume),
        issue=_first_number(issue),
        first_page=_first_number(pages),
        study=study,
    )


def _title(title: str) -> tuple[tuple[str, ...], str]:
    original: list[str] = []
    if aside := _ASIDE.fullmatch(title):
        own, other = plain_words(aside[1]), plain_words(aside[2])
        is_sequel = any(_SEQUEL.fullmatch(word) for word in other if word not in own)
        if len(other) > 1 and 2 * len(aside[2]) > len(aside[1]) and not is_sequel:
            title, original = aside[1], other
    words = (word for word in plain_words(title) if word not in _ARTICLES)
    return tuple(
        _BRITISH.sub("", word).replace("iz", "is").replace("yz", "ys") for word in words
    ), "".join(original)


def _first_author(authors: str) -> tuple[tuple[str, ...], str]:
    """From `Doe, Jane`, `Doe J.A.`, `Doe JA, Roe B`, `J. Doe` or `Jane Doe`."""
    name, _, given = next(iter(names_in(authors)), "").partition(",")
    surname: list[str] = []
    initials = ""
    for word in regex.findall(r"[\p{L}\p{M}'’]+", name):
        if word.isupper() and len(word) <= (3 if surname and not name.isupper() else 1):
            initials += word
            if surname:
                break
        else:
            surname += ["".join(plain_words(word))]
    words = tuple(word for word in surname if word not in _PARTICLES) or tuple(surname)
    if _NOBODY.intersection(words) or says_nothing(authors):
        return (), ""
    return words, "".join(plain_words(initials or given))[:1]


def _journal(journal: str) -> tuple[str, ...]:
    name = "" if says_nothing(journal) else re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", journal)
    return tuple(word for word in plain_words(name) if word not in _JOINING)


def _first_number(cell: str) -> str:
    """Nothing, if a spreadsheet has taken pages such as 6-10 for a date."""
    found = None if _MADE_A_DATE.search(cell) else re.search(r"[1-9]\d*", cell)
    return found[0] if found else ""
