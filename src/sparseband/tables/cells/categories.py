"""One category as different programs write it: `true`, `True` or `TRUE`, and `7` or `7.0`.

Cells are stored as typed, so whatever compares two files' categories must see through this.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sparseband.tables.schema import Cell

_TRUTHS = {
    case(word): (word, case)
    for word in ("true", "false")
    for case in (str.lower, str.title, str.upper)
}
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))(\.0+)?")


def plain_spelling(word: str | None) -> str | None:
    """The spelling that a frame or a Parquet file gives."""
    if word in _TRUTHS:
        return _TRUTHS[word][0]
    whole = _WHOLE.fullmatch(word or "")
    return whole[1] if whole else word


def equal_as_numbers(words: Iterable[str]) -> tuple[str, str] | None:
    """Two of the words that are one number, and that differ by more than `7` and `7.0` do."""
    seen: dict[float, str] = {}
    for word in sorted(words):
        try:
            number = float(word.replace(",", "."))
        except ValueError:
            continue
        if (first := seen.setdefault(number, word)) != word:
            # Rounding leaves both 0.0 and -0.0, and `1,500` may be a thousand times `1.5`.
            is_comparable = number and math.isfinite(number) and ("," in first) == ("," in word)
            if is_comparable and plain_spelling(first) != plain_spelling(word):
                return first, word
    return None


class Spelling:
    """How one column writes truths and whole numbers, where its cells agree on that."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        words = {cell for cell in cells if isinstance(cell, str)}
        cases = {_TRUTHS[word][1] for word in words.intersection(_TRUTHS)}
        endings = {whole[2] or "" for whole in map(_WHOLE.fullmatch, words) if whole}
        self._case = cases.pop() if len(cases) == 1 else None
        self._ending = endings.pop() if len(endings) == 1 else None

    def of_all(self, cells: Sequence[Cell]) -> list[Cell]:
        """A file that has both `1` and `1.0` means two things by them, so those stay as typed."""
        spelled = {cell: self.of(cell) for cell in set(cells)}
        uses = Counter(spelled.values())
        return [spelled[cell] if uses[spelled[cell]] == 1 else cell for cell in cells]

    def of(self, cell: Cell) -> Cell:
        if not isinstance(cell, str):
            return cell
        if self._case and cell in _TRUTHS:
            return self._case(cell)
        if self._ending is not None and (whole := _WHOLE.fullmatch(cell)):
            return whole[1] + self._ending
        return cell
