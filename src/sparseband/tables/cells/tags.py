"""The tags that a cell names: joined by a separator, as a list, or as a tool wrapped them."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sparseband.tables.cells.answers import labels_within, structure_in
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.classes import Classes
from sparseband.tables.cells.values import as_word
from sparseband.wire.labeling import NO_TAGS

SEPARATORS = ";|,\n#"  # doccano joins with the last
_SEPARATOR = re.compile(f"([{SEPARATORS}])")
_MOST_PIECES = 2000
_SLIP = 0.65  # the likeness from which a stray name may be a tag's, mistyped
_LONGEST_SHOWN = 200
_FLAGS = dict.fromkeys(["1", "true", "yes", "y", "x", "✓", "✔"], True)
_FLAGS |= dict.fromkeys(["0", "false", "no", "n", "-"], False)


class StatedTags(NamedTuple):
    tags: frozenset[str] | None = None  # None if the cell gives no answer
    unknown: frozenset[str] = frozenset()
    strays: tuple[str, ...] = ()  # names that are no tag
    ambiguous: bool = False  # it can be split into tags in more than one way


class Tags:
    """Knows a tag however a file spells it, and by the names that it had before."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._meanings, self._classes = meanings, Classes([], meanings)
        self._most_pieces = max(len(_SEPARATOR.split(name)) for name in ["", *meanings])

    def named(self, text: str) -> str | None:
        return self._classes.named(text)

    def stated_in(self, cell: object) -> StatedTags:
        """A blank is no answer, and an empty list says that none applies."""
        if (text := as_word(cell)) is None:
            return StatedTags()
        structure = structure_in(text)
        if isinstance(structure, str) or self.named(text):
            return self._joined(text)
        answers = [each for each in map(self._listed, _annotations(structure)) if each]
        given = [each.tags for each in answers if each.tags is not None]
        strays = tuple(stray for each in answers for stray in each.strays)
        if not given:
            return StatedTags(strays=strays)
        # Of several annotators' answers, only what they agree on is taken.
        agreed = frozenset.intersection(*given)
        unknown = frozenset.union(*given, *(each.unknown for each in answers)) - agreed
        return StatedTags(agreed, unknown, strays)

    def _listed(self, annotation: object) -> StatedTags | None:
        if isinstance(annotation, dict) and annotation.get("was_cancelled"):
            return None
        return self._of_names(list(labels_within(annotation)))

    def _joined(self, text: str) -> StatedTags:
        pieces = _SEPARATOR.split(text)[:_MOST_PIECES]
        readings = self._readings(pieces)
        if len(readings) > 1:
            return StatedTags(strays=(text[:_LONGEST_SHOWN],), ambiguous=True)
        if readings and (tags := readings.pop()):
            return StatedTags(tags)
        if text.casefold() == NO_TAGS:
            return StatedTags(frozenset())
        separator = next((mark for mark in SEPARATORS if mark in text), ";")
        return self._of_names(text.split(separator))

    def _readings(self, pieces: Sequence[str]) -> set[frozenset[str]]:
        """Up to two ways to read all of a text as tags. Every second piece is a separator."""
        ways: dict[int, set[frozenset[str]]] = {0: {frozenset()}}
        for start in range(0, len(pieces), 2):
            for stop in range(start + 1, min(start + self._most_pieces, len(pieces)) + 1, 2):
                text = "".join(pieces[start:stop]).strip()
                if start in ways and ((tag := self.named(text)) or not text):
                    longer = {way | {tag} if tag else way for way in list(ways[start])[:2]}
                    ways.setdefault(stop + 1, set()).update(longer)
        return ways.get(len(pieces) + 1, set())

    def _of_names(self, names: Sequence[str]) -> StatedTags:
        """Other tags are passed over, but a cell with nothing else may be a remark."""
        found = {name: self.named(name) for name in map(str.strip, names) if name}
        tags = frozenset(filter(None, found.values()))
        strays = tuple(name[:_LONGEST_SHOWN] for name, tag in found.items() if not tag)
        if not tags:
            return StatedTags(None if names else tags, strays=strays)
        likest = (
            process.extractOne(
                stray,
                list(self._meanings),
                scorer=OSA.normalized_similarity,
                processor=str.casefold,
                score_cutoff=_SLIP,
            )
            for stray in strays[:20]
        )
        return StatedTags(
            tags, frozenset(self._meanings[hit[0]] for hit in likest if hit) - tags, strays
        )


def names_in(cells: Collection[object]) -> dict[object, list[str]]:
    """What a column's cells seem to list, before its tags are known."""
    texts = {cell: structure_in(text) for cell in cells if (text := as_word(cell))}
    joined = [text for text in texts.values() if isinstance(text, str)]
    separator = next((mark for mark in SEPARATORS if any(mark in text for text in joined)), ";")
    return {
        cell: [name.strip() for name in text.split(separator) if name.strip()]
        if isinstance(text, str)
        else [name for each in _annotations(text) for name in labels_within(each)]
        for cell, text in texts.items()
    }


def flag_in(cell: object) -> bool | None:
    """What a cell in a tag's own column says. None if it is blank, or neither yes nor no."""
    return _FLAGS.get(plain_spelling((as_word(cell) or "").casefold()) or "")


def _annotations(structure: object) -> list[object]:
    """Label Studio lists one for each annotator. Any other list is a single answer."""
    if not isinstance(structure, list):
        return [structure]
    parts = [structure_in(part) if isinstance(part, str) else part for part in structure]
    is_nested = any(isinstance(p, dict) and p.keys() & {"result", "choices"} for p in parts)
    return parts if is_nested else [structure]
