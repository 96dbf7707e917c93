"""Finding the same reference twice: by its DOI, or by nearly the same title and year.

A missed pair costs one more abstract to read, but a false one hides a study. So anything that
tells two references apart, such as another DOI or another first author, keeps them apart.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import unescape
from itertools import count

from sparseband.tables.batch import Batch
from sparseband.tables.cells.values import says_nothing
from sparseband.tables.folding import fold
from sparseband.tables.references.ris import doi_in, year_in
from sparseband.tables.schema import Cell, Column, Role

_TELLING_TITLE = 20  # letters; shorter ones, such as "Editorial", are shared by many works
_UNIQUE_TITLE = 45  # and below this, by several reviews of one subject
_SHARED_OF_AN_ABSTRACT = 0.5
_SHORTEST_MISSPELT_WORD = 5
_MOST_MISSPELT_WORDS = 2
_MOST_CANDIDATES = 50  # for each key, which keeps the time linear
_LONGEST = 1000
_MARKUP = re.compile(r"</?[a-z]+>|(?<=\S)\s*\[(review|(article )?in \w+|\d+ refs)\]")
_ROLES: tuple[Role, ...] = ("title", "year", "doi", "authors", "abstract")
_ARTICLES = frozenset({"a", "an", "the"})


@dataclass(frozen=True)
class Reference:
    title: tuple[str, ...]  # its words, spelled one way
    year: int | None
    doi: str | None
    first_author: frozenset[str]
    has_abstract: bool
    opening: frozenset[str]  # the abstract's first long words, where the title is not enough

    @property
    def letters(self) -> str:
        return "".join(self.title)

    def lookups(self) -> list[str]:
        """Any two references that match share one of these."""
        keys = [self.doi] if self.doi else []
        if self.title and self.year:
            initials = " ".join(word[0] if word.isalpha() else word for word in self.title)
            keys += [self.letters, initials]
        return keys


@dataclass(eq=False)
class _Group:
    rows: list[int]
    dois: set[str] = field(default_factory=set)


def references_in(batch: Batch, columns: Sequence[Column]) -> Iterator[Reference]:
    by_role = {column.role: batch.cells.get(column.name) for column in columns if column.role}
    parts = (by_role.get(role) or [None] * len(batch) for role in _ROLES)
    return map(_reference, *parts)


def find_repeats(references: Iterable[Reference]) -> dict[int, int]:
    """For each row that repeats a reference, the row that stands for it.

    That is the first with an abstract, so that the one which is asked about can be judged.
    """
    seen: list[Reference] = []
    groups: list[_Group] = []
    by_key = defaultdict[str, list[int]](list)
    for row, reference in enumerate(references):
        seen.append(reference)
        groups.append(_Group([row], {reference.doi} if reference.doi else set()))
        for key in reference.lookups():
            for earlier in by_key[key][-_MOST_CANDIDATES:]:
                if groups[earlier] is not groups[row] and _match(seen[earlier], reference):
                    _unite(groups, earlier, row)
            by_key[key].append(row)
    repeats: dict[int, int] = {}
    for group in set(groups):
        kept = min(group.rows, key=lambda row: (not seen[row].has_abstract, row))
        repeats |= {row: kept for row in group.rows if row != kept}
    return repeats


def _unite(groups: list[_Group], first: int, second: int) -> None:
    small, large = sorted((groups[first], groups[second]), key=lambda group: len(group.rows))
    if len(small.dois | large.dois) <= 1:
        large.rows += small.rows
        large.dois |= small.dois
        for row in small.rows:
            groups[row] = large


def _match(one: Reference, other: Reference) -> bool:
    same_author = bool(one.first_author & other.first_author)
    other_author = bool(one.first_author and other.first_author) and not same_author
    if one.doi and one.doi == other.doi:
        # All the abstracts of a conference can share the DOI of its supplement.
        return not other_author or _nearly_equal(one, other)
    if other_author or not (one.year and other.year and _nearly_equal(one, other)):
        return False
    if len(one.letters) < _TELLING_TITLE:
        return same_author and one.year == other.year
    shared, fewer = len(one.opening & other.opening), min(len(one.opening), len(other.opening))
    if not same_author and shared < _SHARED_OF_AN_ABSTRACT * fewer:
        return False
    # One database gives the year in which it came out online, and another the year of print.
    return abs(one.year - other.year) <= same_author


def _nearly_equal(one: Reference, other: Reference) -> bool:
    if one.letters == other.letters or len(one.title) != len(other.title):
        return one.letters == other.letters
    differing = [pair for pair in zip(one.title, other.title, strict=True) if pair[0] != pair[1]]
    return len(differing) <= _MOST_MISSPELT_WORDS and all(_one_slip(*pair) for pair in differing)


def _one_slip(one: str, other: str) -> bool:
    """A letter added, lost or changed, or two swapped: `tumour` and `tumor`, not `II` and `III`."""
    if max(len(one), len(other)) < _SHORTEST_MISSPELT_WORD or not (one + other).isalpha():
        return False
    start = next(at for at in count() if one[at : at + 1] != other[at : at + 1])
    one, other = one[start:], other[start:]
    swapped = one[1::-1] + one[2:]
    return one[1:] in (other, other[1:]) or one == other[1:] or swapped == other


def _reference(title: Cell, year: Cell, doi: Cell, authors: Cell, abstract: Cell) -> Reference:
    words = _words(_MARKUP.sub("", fold(unescape(str(title or "")[:_LONGEST]))))
    first_author = re.split(";| and ", str(authors or "")[:_LONGEST])[0]
    has_abstract = not says_nothing(abstract)
    needs_opening = has_abstract and sum(map(len, words)) < _UNIQUE_TITLE
    opening = _words(fold(str(abstract)[:400])) if needs_opening else []
    return Reference(
        title=tuple(re.sub("[ao]e", "e", word) for word in words if word not in _ARTICLES),
        year=int(year_in(year) or 0) or None,
        doi=doi_in(str(doi).lower()),
        first_author=frozenset(word for word in _words(fold(first_author)) if len(word) > 1),
        has_abstract=has_abstract,
        opening=frozenset(word for word in opening if len(word) > 4),
    )


def _words(text: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare.replace("&", " and "))
