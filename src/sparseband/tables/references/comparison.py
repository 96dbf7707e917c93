"""Whether two references are one work.

A missed pair costs one more abstract to read, but a false one hides a study. So a pair is merged
only on strong agreement with nothing against it, and a person is asked about the near misses.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from sparseband.tables.references.reference import Reference, plain_words

# What agreement in a field is worth. Many works share a year or an author, and few share the rest.
_WEIGHTS = {"doi": 2, "abstract": 2, "page": 2, "author": 1, "year": 1}
_TELLING_TITLE = 20  # letters; shorter ones, such as "Editorial", are shared by many works
_UNIQUE_TITLE = 45  # and below this, by several reviews of one subject
_SAME_ABSTRACT, _OTHER_ABSTRACT = 0.8, 0.5  # shares of the shorter one's words
_SIMILAR_TITLE = 0.7
_PREFIX = 4  # letters, in which one slip makes another word: micro and macro, ileum and ilium
_MOST_MISSPELT_WORDS = 2


class Comparison(NamedTuple):
    agreeing: frozenset[str]
    differing: frozenset[str]
    needed: int  # the support that makes them one, which is less the more their title tells

    @property
    def support(self) -> int:
        return sum(_WEIGHTS.get(field, 0) for field in self.agreeing)

    @property
    def is_same(self) -> bool:
        is_named = not self.agreeing.isdisjoint({"title", "doi"})
        return is_named and not self.differing and self.support >= self.needed

    @property
    def is_doubtful(self) -> bool:
        """Whether more speaks for the pair than against it."""
        title = 0 if "title" not in self.agreeing else 1 if self.needed > 2 else 2
        against = sum(_WEIGHTS.get(field, 1) for field in self.differing)
        return self.support + title - against >= 2 and self.support >= 1


def could_be_one(one: Reference, other: Reference) -> bool:
    """A quick test, which spares most pairs the comparison."""
    words, others = set(one.title), set(other.title)
    if len(words & others) >= _SIMILAR_TITLE * min(len(words), len(others)):
        return True
    return one.letters == other.letters or bool(_same_author(one, other))


def compare(one: Reference, other: Reference) -> Comparison:
    """A field that either lacks neither agrees nor differs."""
    if _equal(one.study, other.study) is False:
        return Comparison(frozenset(), frozenset({"study"}), _support_needed(one, other))
    found = {
        "title": _same_title(one, other),
        "original title": _equal(one.original_title, other.original_title),
        "signs": _equal(one.signs, other.signs),
        "doi": _equal(one.doi, other.doi),
        "author": _same_author(one, other),
        "year": _equal(one.year, other.year),
        "abstract": _same_abstract(one.opening, other.opening),
        "journal": _same_journal(one.journal, other.journal),
        "volume": _equal(one.volume, other.volume),
        "issue": _equal(one.issue, other.issue),
        "page": _equal(one.first_page, other.first_page),
    }
    if found["page"] and not (found["volume"] or found["journal"]):
        found["page"] = None  # many works start on page 1
    is_placed = found["doi"] or (found["page"] and found["volume"])
    if is_placed:
        found["journal"] = found["journal"] or None  # it has a name in each language
    if is_placed and one.first_page != "1":  # where each issue starts again, the issue tells
        found["issue"] = found["issue"] or None
    # One database gives the year in which it came out online, and another the year of print.
    is_next_year = one.year and other.year and abs(one.year - other.year) == 1
    if is_next_year and found["author"] and (is_placed or found["abstract"]):
        found["year"] = None
    return Comparison(
        frozenset(field for field, same in found.items() if same),
        frozenset(field for field, same in found.items() if same is False),
        _support_needed(one, other),
    )


def _support_needed(one: Reference, other: Reference) -> int:
    length = min(len(one.letters), len(other.letters))
    if length < _TELLING_TITLE:
        return 4
    if (one.letters, one.signs) != (other.letters, other.signs):
        return 3
    return 1 if length >= _UNIQUE_TITLE and one.year and other.year else 2


def _equal(one: object, other: object) -> bool | None:
    return one == other if one and other else None


def _same_title(one: Reference, other: Reference) -> bool | None:
    equal = _equal(one.letters, other.letters)
    if equal is not False or len(one.title) != len(other.title):
        return equal
    differing = [pair for pair in zip(one.title, other.title, strict=True) if pair[0] != pair[1]]
    return len(differing) <= _MOST_MISSPELT_WORDS and all(_one_slip(*pair) for pair in differing)


def _one_slip(one: str, other: str) -> bool:
    """Two letters swapped, or one added, lost or changed past a word's prefix."""
    if min(len(one), len(other)) <= _PREFIX or not (one + other).isalpha():
        return False
    start = next(at for at in count() if one[at : at + 1] != other[at : at + 1])
    one, other = one[start:], other[start:]
    if one[1::-1] + one[2:] == other:
        return True
    return start >= _PREFIX and (one[1:] in (other, other[1:]) or one == other[1:])


def _same_author(one: Reference, other: Reference) -> bool | None:
    if not (one.surname and other.surname):
        return None
    fewer, more = sorted((set(one.surname), set(other.surname)), key=len)
    same_surname = fewer <= more or "".join(one.surname) == "".join(other.surname)
    return same_surname and _equal(one.initial, other.initial) is not False


def _same_abstract(one: str, other: str) -> bool | None:
    words, others = _long_words(one), _long_words(other)
    if not (words and others):
        return None
    shared = len(words & others) / min(len(words), len(others))
    return True if shared >= _SAME_ABSTRACT else False if shared < _OTHER_ABSTRACT else None


@lru_cache(maxsize=1024)
def _long_words(text: str) -> frozenset[str]:
    return frozenset(word for word in plain_words(text) if len(word) > 3 or word.isdigit())


def _same_journal(one: Sequence[str], other: Sequence[str]) -> bool | None:
    """`J Clin Oncol` and `JCO` are both the `Journal of Clinical Oncology`."""
    if not (one and other):
        return None
    short, long = sorted((one, other), key=lambda words: len("".join(words)))
    if "".join(short) == "".join(word[0] for word in long):
        return True
    rest = iter(long)
    return all(any(_shortens(word, full) for full in rest) for word in short)


def _shortens(word: str, full: str) -> bool:
    letters = iter(full)
    return word[0] == full[0] and all(letter in letters for letter in word)
