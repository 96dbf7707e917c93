"""Which of a scorecard's words a text has, by the rules of `features.tokens`.

The text is folded a character at a time, with accents decomposed, and with every character that no
tested word has reduced to its kind. A word is there if it occurs with the right neighbours.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import groupby, islice, permutations, product

import regex

from sparseband.errors import InputError
from sparseband.features.tokens import words_of
from sparseband.model.sql.cells import PLAIN, cell, respelled
from sparseband.model.sql.steps import Steps
from sparseband.tables.folding import fold

LETTER, MARK = "X", "M"  # stand for the others of their kind; a folded text has no capitals
_MOST_PILED = 5
_MOST_SPELLINGS = 1000
_REPEATS = re.compile(rf"([ {LETTER}{MARK}])\1+")
_IS_MARK = regex.compile(r"\p{M}").match


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


_FLAG_HALVES = _span(0x1F1E6, 0x1F1FF)
_INITIALS, _VOWELS, _FINALS = _span(0x1100, 0x1112), _span(0x1161, 0x1175), _span(0x11A8, 0x11C2)
_JAMO = _INITIALS + _VOWELS + _FINALS  # the letters that Korean syllables are composed of
_STROKE = "\u0338"  # makes ≠ of =


def words_in(steps: Steps, column: str, most_characters: int, words: Mapping[int, str]) -> str:
    """A query for the features, of these, whose word the cell has."""
    sql = steps.dialect
    alphabet = _alphabet(words.values())
    letters = LETTER + "".join(c for c in alphabet if _kind(c) == LETTER)
    marks = MARK + "".join(c for c in alphabet if _kind(c) == MARK)
    leading = f"SELECT substr({sql.as_text(cell(column))}, 1, {most_characters})"
    folded = respelled(steps, steps.add("cell", "it", leading), _spellings(alphabet))
    text = steps.add("folded", "it", folded)
    sought = steps.table(
        "words",
        "feature, word, kind, not_after, not_before",
        (
            (feature, *map(sql.text, (spelling, *_rules(word, letters, marks))))
            for feature, word in words.items()
            for spelling in _orders_of_marks(word)
        ),
    )

    def among(characters: str, character: str) -> str:
        return f"{sql.find}({characters}, {character}) > 0"

    def last(text: str) -> str:
        return f"substr({text}, length({text}), 1)"

    def is_letter(character: str) -> str:
        return among(sql.text(letters), character)

    def ends_in_word(text: str) -> str:
        return is_letter(last(f"rtrim({text}, {sql.text(marks)})"))

    before = "substr(it, 1, place - 1)"
    previous, following = "substr(it, place - 1, 1)", "substr(it, place + length(word), 1)"
    halves = f"place - 1 - length(rtrim({before}, {sql.text(_FLAG_HALVES)}))"
    is_part = (
        f"{among('not_after', previous)} OR {among('not_before', following)} OR CASE kind"
        f"\n  WHEN 'word' THEN {ends_in_word(before)}"
        f"\n    OR {previous} = '''' AND {ends_in_word('substr(it, 1, place - 2)')}"
        f"\n    OR {following} = '''' AND {is_letter('substr(it, place + length(word) + 1, 1)')}"
        f"\n  WHEN 'apostrophe' THEN {ends_in_word(before)} AND {is_letter(following)}"
        f"\n  WHEN 'flag' THEN ({halves}) % 2 = 1 ELSE false END"
    )
    # Each step judges one occurrence, and goes on to the next only if this is part of a word.
    name, kept = steps.name("occurrences"), "feature, word, kind, not_after, not_before"
    onward = f"place + nullif({sql.find}(substr(it, place + 1), word), 0)"
    steps.define(
        name,
        f"{kept}, it, place",
        f"SELECT {kept}, '  ' || it || '  ', 2 + {sql.find}(it, word) "
        f"FROM {text} CROSS JOIN {sought} WHERE {among('it', 'word')}\n  UNION ALL "
        f"SELECT {kept}, it, CASE WHEN {is_part}\n  THEN {onward} ELSE 0 END "
        f"FROM {name} WHERE place > 0",
    )
    return f"SELECT DISTINCT feature, 1.0 FROM {name} WHERE place = 0"


def _rules(word: str, letters: str, marks: str) -> tuple[str, str, str]:
    """Its kind, and the characters that it is no word after, and before."""
    composing = "".join(
        c for c in _JAMO + _STROKE if len(unicodedata.normalize("NFC", word[-1] + c)) == 1
    )
    if _kind(word[0]) == LETTER:
        return "word", "", letters + marks
    if word[0] in _FLAG_HALVES:
        return "flag", "", _FLAG_HALVES * (len(word) == 1)
    if word == "'":
        return "apostrophe", "", ""
    if regex.match(r"\p{L}", word):
        earlier = _INITIALS * (word[0] in _VOWELS) + _VOWELS * (word[0] in _FINALS)
        return "unspaced", earlier, marks + composing
    return "symbol", "", composing


def _orders_of_marks(word: str) -> list[str]:
    """Marks on different sides of a letter may be typed in any order."""
    runs = ["".join(run) for _, run in groupby(_decomposed(word), key=_is_combining)]
    piles = [run for run in runs if _is_combining(run[0])]
    if max(map(len, piles), default=0) <= _MOST_PILED:
        orders = {
            pile: sorted({p for p in map("".join, permutations(pile)) if _decomposed(p) == pile})
            for pile in piles
        }
        every = map("".join, product(*(orders.get(run, [run]) for run in runs)))
        if len(spellings := list(islice(every, _MOST_SPELLINGS))) < _MOST_SPELLINGS:
            return spellings
    raise InputError(
        f"The scorecard tests {word!r}, whose marks can be typed in too many ways for SQL. "
        "A shorter scorecard, with a lower `sparsity`, may do without it."
    )


def _is_combining(character: str) -> bool:
    return unicodedata.combining(character) > 0


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _alphabet(words: Iterable[str]) -> list[str]:
    """The characters that stay themselves."""
    kept = {*PLAIN, "'", _STROKE, *_decomposed("".join(words))}
    for group in (_FLAG_HALVES, _JAMO):
        if not kept.isdisjoint(group):
            kept.update(group)
    return sorted(kept)


@cache
def _kind(character: str) -> str:
    if _IS_MARK(character):
        return MARK
    is_letter = character != "'" and words_of(f"a{character}") == [f"a{character}"]
    return LETTER if is_letter else " "


def _spellings(alphabet: Iterable[str]) -> dict[int, str | None]:
    kept = set(alphabet)
    spellings: dict[int, str | None] = {}
    last = None
    for code, folded in _foldings():
        spelling = "".join(c if c in kept else _kind(c) for c in folded)
        if len(spelling) > 1:
            spelling = _REPEATS.sub(r"\1", spelling)
        if spelling != last:
            spellings[code] = last = spelling
    return spellings


@cache
def _foldings() -> list[tuple[int, str]]:
    """Each character as it is folded. One stands for a run of those that are all treated alike."""
    every = _span(0, sys.maxunicode)
    alike = r"[\p{Cn}\p{Co}--\p{Default_Ignorable_Code_Point}]+|[\p{Cn}\p{Cs}&&\p{DI}]+|\p{Cs}+|."
    firsts = [found[0][0] for found in regex.finditer(alike, every, regex.V1 | regex.DOTALL)]
    folded = fold("\n".join(" " if c.isspace() else c for c in firsts))
    return list(zip(map(ord, firsts), _decomposed(folded).split("\n"), strict=True))
