"""What all kinds of cell share: emptiness, a form as text, and the error for a bad one."""

import json
import math
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

EXACT_INTEGERS = 2**53

# What spreadsheets, R, pandas and SQL write for a number or a date that they do not have.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "unknown"}
    | {"\\n", "?"}
    | {"-", "--", "–", "—", ".", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)


class CellError(ValueError):
    """A cell cannot be read. The caller knows which row and column `index` stands for."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


def read_each(read: Callable[[Any], T], values: Sequence[Any]) -> list[T]:
    cells: list[T] = []
    try:
        for value in values:
            cells.append(read(value))
    except ValueError as error:
        raise CellError(len(cells), str(error)) from None
    return cells


def python_value(value: object) -> object:
    """A scalar of NumPy or pandas as Python has it. Anything else stays as it is."""
    if isinstance(value, np.generic):
        if value.dtype.kind in "mM":  # nanoseconds would become a bare number
            value = value.astype(f"{value.dtype.kind}8[us]")
        return value.item()
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def is_missing(value: object) -> bool:
    """Whether the value says that a number or a date is not known."""
    if isinstance(value, str):
        return value.strip().lower() in MISSING
    return value is None or (isinstance(value, float) and math.isnan(value))


def says_nothing(cell: object) -> bool:
    """Whether the cell is empty, or stands in for a text: `N/A`, `[No abstract available]`."""
    if not isinstance(cell, str):
        return cell is None
    return len(cell) < 40 and (is_missing(cell) or (cell[:1], cell[-1:]) == ("[", "]"))


def shown(value: object) -> str:
    text = as_text(value) or ""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def as_text(value: object) -> str | None:
    """The value as a CSV file would hold it, so that every format gives the same cell."""
    if isinstance(value, str):
        if not value or value.isspace():
            return None
        return str(value) if value.isascii() else _valid(value)
    if value is not None and type(value) not in (int, float):
        value = python_value(value)
    if value is None:
        return None
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < EXACT_INTEGERS
        return None if math.isnan(value) else str(int(value) if is_whole else value)
    if isinstance(value, np.ndarray):
        return as_text(value.tolist())
    if isinstance(value, date):
        return iso_text(value)
    if isinstance(value, bool | list | tuple | dict):
        return _valid(json.dumps(value, ensure_ascii=False, default=str))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_word(value: object) -> str | None:
    """As text, without the surrounding space that would make two of one id or category."""
    text = as_text(value)
    return text and text.strip()


def iso_text(moment: date) -> str:
    if isinstance(moment, datetime) and moment.tzinfo is None and moment.time() == time():
        return moment.date().isoformat()
    return moment.isoformat()


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no UTF-8 store accepts."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
