"""Texts as the space-separated tokens they hold, and tokens as words.

Tokens recur, so whatever is dear is done once for each distinct one and multiplied back in.
The rules here are part of the stored format: changing one changes what saved models compute.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count, repeat
from operator import add
from typing import TypeAlias

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseband.tables.folding import fold

Counts: TypeAlias = "csr_array[np.float32, tuple[int, int]]"

_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tibetan}]&&\p{L}--\u02bc]"
)
_SPACED = rf"[\p{{L}}\p{{N}}--{_UNSPACED}]"
_UNSPACED_CHARACTER = regex.compile(rf"{_UNSPACED}\p{{M}}*", regex.V1)
_PIECE = regex.compile(
    rf"({_SPACED}(?:{_SPACED}|\p{{M}}|'(?={_SPACED}))*"  # a word, with its marks and apostrophes
    r"|\p{Regional_Indicator}{2}"  # a flag
    r"|[\p{S}\p{P}])"
    rf"|({_UNSPACED}[{_UNSPACED}\p{{M}}]*)",  # a run of a script that does not set words apart
    regex.V1,
)


def words_of(token: str) -> list[str]:
    """Words and single symbols. Where no spaces mark words: characters, and pairs of them."""
    if token.isascii() and token.isalnum():
        return [token]
    words = []
    for word, run in _PIECE.findall(token):
        if word:
            words.append(word)
        else:
            characters = run if run.isalpha() else _UNSPACED_CHARACTER.findall(run)
            words += [*characters, *map(add, characters, characters[1:])]
    return words


@dataclass(frozen=True)
class Tokens:
    distinct: list[str]  # folded
    places: NDArray[np.int32]  # every token of every text in turn, as its place in `distinct`
    starts: NDArray[np.int32]  # where in `places` each text starts, and where the last one ends

    def counts(self, leading: int | None = None) -> Counts:
        """Texts × distinct tokens, from all of each text or from its `leading` tokens."""
        places, starts = self.places, self.starts
        lengths = np.diff(starts)
        if leading is not None and lengths.max(initial=0) > leading:
            places = places[np.arange(len(places)) - np.repeat(starts[:-1], lengths) < leading]
            starts = _starts(np.minimum(lengths, leading))
        return _ones(places, starts, len(self.distinct))


def tokenize(texts: Iterable[str]) -> Tokens:
    numbering: defaultdict[str, int] = defaultdict(count().__next__)
    places, starts = array("i"), array("i", [0])
    for text in texts:
        places.extend(map(numbering.__getitem__, text.split()))
        starts.append(len(places))
    distinct = fold("\n".join(numbering)).split("\n") if numbering else []
    return Tokens(distinct, np.asarray(places, np.int32), np.asarray(starts, np.int32))


def count_words(
    tokens: Iterable[str], vocabulary: Mapping[str, int]
) -> tuple[Counts, NDArray[np.float32]]:
    """Tokens × vocabulary, and how many words each token has in all, known or not."""
    words, starts = _words_in(tokens)
    places = np.fromiter(map(vocabulary.get, words, repeat(-1)), np.int32, len(words))
    known = places >= 0
    counts = _ones(places[known], _starts(known)[starts], len(vocabulary))
    return counts, np.diff(starts).astype(np.float32)


def discover_words(tokens: Iterable[str]) -> tuple[list[str], Counts]:
    """Every word that the tokens have, and tokens × those words."""
    numbering: defaultdict[str, int] = defaultdict(count().__next__)
    words, starts = _words_in(tokens)
    places = np.fromiter(map(numbering.__getitem__, words), np.int32, len(words))
    return list(numbering), _ones(places, starts, len(numbering))


def _words_in(tokens: Iterable[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The words of every token in turn, and where each token's start."""
    words: list[str] = []
    starts = [0]
    for token in tokens:
        words += words_of(token)
        starts.append(len(words))
    return words, np.array(starts, np.int32)


def _starts(lengths: NDArray[np.int32 | np.bool_]) -> NDArray[np.int32]:
    starts = np.zeros(len(lengths) + 1, dtype=np.int32)
    np.cumsum(lengths, dtype=np.int32, out=starts[1:])
    return starts


def _ones(places: NDArray[np.int32], starts: NDArray[np.int32], width: int) -> Counts:
    # A place that recurs within a row is summed by the product that the matrix goes into.
    ones = np.ones(len(places), dtype=np.float32)
    return csr_array((ones, places, starts), shape=(len(starts) - 1, width))
