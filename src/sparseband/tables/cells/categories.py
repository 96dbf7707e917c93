"""One category as different programs write it: `true`, `True` or `TRUE`, and `7` or `7.0`.

Cells are stored as typed, so whatever compares two files' categories must see through this.
"""

import re
from collections.abc import Iterable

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


class Spelling:
    """How one column writes truths and whole numbers, where its cells agree on that."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        words = {cell for cell in cells if isinstance(cell, str)}
        cases = {_TRUTHS[word][1] for word in words.intersection(_TRUTHS)}
        endings = {whole[2] or "" for whole in map(_WHOLE.fullmatch, words) if whole}
        self._case = cases.pop() if len(cases) == 1 else None
        self._ending = endings.pop() if len(endings) == 1 else None

    def of(self, cell: Cell) -> Cell:
        if not isinstance(cell, str):
            return cell
        if self._case and cell in _TRUTHS:
            return self._case(cell)
        if self._ending is not None and (whole := _WHOLE.fullmatch(cell)):
            return whole[1] + self._ending
        return cell
