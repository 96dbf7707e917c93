"""Character n-grams of tokens, found with array operations instead of a loop over strings.

Each n-gram is known by a 64-bit polynomial hash of its code points. Hashes are never stored, and
two n-grams of one vocabulary share one with a chance of about 1e-11.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseband.features.tokens import Counts

_BASE = np.uint64(0x9E3779B97F4A7C15)
_DIGIT = regex.compile(r"\p{Nd}")
_ASCII_DIGITS = str.maketrans("123456789", "000000000")
_BREAK = ord("\n")
_MOST_CHARACTERS = 100  # of a token, which may be a whole paragraph in a script without spaces


def blur_digits(text: str) -> str:
    """Phone numbers and prices share their shape, seldom their digits. Words keep the digits."""
    return text.translate(_ASCII_DIGITS) if text.isascii() else _DIGIT.sub("0", text)


class GramIndex:
    """Counts the n-grams of a fixed vocabulary."""

    def __init__(self, grams: Sequence[str]) -> None:
        points = np.array(grams, dtype=np.str_)[:, None].view(np.uint32)
        hashes = np.zeros(len(grams), dtype=np.uint64)
        for column in points.T:  # shorter n-grams are padded with zeros
            hashes = np.where(column > 0, hashes * _BASE + column, hashes)
        self._sizes = sorted(set(map(len, grams)))
        self._places = np.argsort(hashes, kind="stable").astype(np.int32)
        self._hashes = hashes[self._places]

    def count(self, tokens: Sequence[str]) -> Counts:
        """Tokens × vocabulary."""
        if not self._sizes:
            return csr_array(np.zeros((len(tokens), 0), dtype=np.float32))
        rows, columns = [], []
        for _, hashes, owners, _ in _windows(_line(tokens), self._sizes):
            nearest = self._hashes.searchsorted(hashes).clip(max=len(self._hashes) - 1)
            known = self._hashes[nearest] == hashes
            rows.append(owners[known])
            columns.append(self._places[nearest[known]])
        where = np.concatenate(rows), np.concatenate(columns)
        ones = np.ones(len(where[0]), dtype=np.float32)
        return csr_array((ones, where), shape=(len(tokens), len(self._hashes)))


def common_grams(
    tokens: Sequence[str], uses: NDArray[np.floating], sizes: Sequence[int], most: int
) -> list[str]:
    """The n-grams that occur most, when each token occurs as often as `uses` says."""
    line = _line(tokens)
    totals, spans = [], []
    for size, hashes, owners, offsets in _windows(line, sizes):
        _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
        totals.append(np.bincount(which, weights=uses[owners], minlength=len(first)))
        spans.append(np.column_stack([offsets[first], offsets[first] + size]))
    best = np.argsort(-np.concatenate(totals), kind="stable")[:most]
    return [line[start:stop] for start, stop in np.concatenate(spans)[best].tolist()]


def _line(tokens: Sequence[str]) -> str:
    """All tokens in one string, each between spaces that mark its ends."""
    return blur_digits("".join([f" {token[:_MOST_CHARACTERS]} \n" for token in tokens]))


def _points(line: str) -> NDArray[np.uint32]:
    return np.frombuffer(line.encode("utf-32-le"), dtype="<u4")


def _windows(
    line: str, sizes: Sequence[int]
) -> Iterator[tuple[int, NDArray[np.uint64], NDArray[np.int32], NDArray[np.intp]]]:
    """For each size: the hash, token and offset of every n-gram that lies within one token."""
    points = _points(line)
    owners = np.cumsum(points == _BREAK, dtype=np.int32)
    hashes, whole = points.astype(np.uint64), points != _BREAK
    for size in range(1, max(sizes) + 1):
        if size in sizes:
            offsets = np.flatnonzero(whole)
            yield size, hashes[offsets], owners[offsets], offsets
        hashes = hashes[:-1] * _BASE + points[size:]
        whole = whole[:-1] & (points[size:] != _BREAK)
