"""Grouping the references that are one work, and finding the pairs that a person should judge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TypeAlias

from sparseband.tables.references.comparison import Comparison, compare, could_be_one
from sparseband.tables.references.reference import Reference, references_in

__all__ = ["Reference", "doubtful_pairs", "find_repeats", "references_in"]

Pair: TypeAlias = tuple[int, int]

_NOTHING_DECIDED: Mapping[Pair, bool] = MappingProxyType({})
# These two keep the time linear.
_MOST_CANDIDATES = 20  # for each key
_MOST_FORMS = 50  # of one work
_END_OF_A_TITLE = 30  # letters


def find_repeats(
    references: Iterable[Reference], decided: Mapping[Pair, bool] = _NOTHING_DECIDED
) -> dict[int, int]:
    """For each row that repeats a reference, the row that stands for it.

    That is the first with an abstract, so that the one which is asked about can be judged.
    `decided` says which pairs of rows people found to be one study, and which not. Where those
    decisions contradict each other, the later hold.
    """
    leaders = _Grouping(references, decided).leaders()
    return {row: leader for row, leader in enumerate(leaders) if row != leader}


def doubtful_pairs(
    references: Iterable[Reference], decided: Mapping[Pair, bool] = _NOTHING_DECIDED
) -> list[Pair]:
    """The leaders of groups that may be one work and that nobody has told apart, in row order."""
    grouping = _Grouping(references, decided)
    leaders = grouping.leaders()
    open_pairs = (sorted(leaders[row] for row in pair) for pair in grouping.open_pairs())
    return sorted({(first, second) for first, second in open_pairs})


@dataclass(eq=False, slots=True)
class _Group:
    rows: list[int]
    forms: set[Reference]
    apart_from: set["_Group"] = field(default_factory=set)


class _Grouping:
    def __init__(self, references: Iterable[Reference], decided: Mapping[Pair, bool]) -> None:
        self._references = list(references)
        self._groups = [_Group([row], {each}) for row, each in enumerate(self._references)]
        for (first, second), is_same in reversed(list(decided.items())):
            if self._is_open(first, second):
                (self._unite if is_same else self._part)(first, second)
        self._alike = dict(_alike_pairs(self._references))
        # The surest first, so that a record which lacks fields joins the work that it fits best.
        for pair, found in sorted(self._alike.items(), key=lambda item: -item[1].support):
            if found.is_same and self._is_open(*pair) and self._are_compatible(*pair):
                self._unite(*pair)

    def leaders(self) -> list[int]:
        leaders = {
            group: min(group.rows, key=lambda row: (not self._references[row].has_abstract, row))
            for group in set(self._groups)
        }
        return [leaders[group] for group in self._groups]

    def open_pairs(self) -> Iterator[Pair]:
        return (pair for pair in self._alike if self._is_open(*pair))

    def _is_open(self, first: int, second: int) -> bool:
        one, other = self._groups[first], self._groups[second]
        return one is not other and other not in one.apart_from

    def _are_compatible(self, first: int, second: int) -> bool:
        """Whether nothing tells any record of one row's group from any of the other's."""
        if len(self._groups[first].forms | self._groups[second].forms) > _MOST_FORMS:
            return False
        ones, others = self._forms_like(first), self._forms_like(second)
        return not any(compare(one, other).differing for one in ones for other in others)

    def _forms_like(self, row: int) -> list[Reference]:
        """A form that differs from the row is in its group because a person overruled that."""
        own = self._references[row]
        forms = self._groups[row].forms
        return [form for form in forms if form == own or not compare(own, form).differing]

    def _part(self, first: int, second: int) -> None:
        self._groups[first].apart_from.add(self._groups[second])
        self._groups[second].apart_from.add(self._groups[first])

    def _unite(self, first: int, second: int) -> None:
        pair = self._groups[first], self._groups[second]
        small, large = sorted(pair, key=lambda group: len(group.rows))
        large.rows += small.rows
        large.forms |= small.forms
        large.apart_from |= small.apart_from
        for group in small.apart_from:
            group.apart_from.add(large)
        for row in small.rows:
            self._groups[row] = large


def _alike_pairs(references: list[Reference]) -> Iterator[tuple[Pair, Comparison]]:
    latest = defaultdict[object, list[int]](list)
    for row, reference in enumerate(references):
        candidates: set[int] = set()
        for key in _keys(reference):
            candidates.update(latest[key][-_MOST_CANDIDATES:])
            latest[key].append(row)
        for earlier in sorted(candidates):
            if could_be_one(references[earlier], reference):
                found = compare(references[earlier], reference)
                if found.is_same or found.is_doubtful:
                    yield (earlier, row), found


def _keys(reference: Reference) -> set[object]:
    """References are compared only if they share one of these."""
    keys: set[object] = {reference.doi} if reference.doi else set()
    if letters := reference.letters:
        keys |= {letters, letters[:_END_OF_A_TITLE], letters[-_END_OF_A_TITLE:]}
        keys.add((letters, reference.surname, reference.year))  # among many of one title
        keys.add(" ".join(word[0] if word.isalpha() else word for word in reference.title))
    if reference.volume and reference.first_page:
        keys.add((reference.volume, reference.first_page))
    return keys
