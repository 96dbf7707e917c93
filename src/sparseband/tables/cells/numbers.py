"""Numbers as people write them: either decimal mark, grouped digits, currency and percent."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, get_args

import numpy as np

from sparseband.arrays import Vector
from sparseband.tables.cells.number_block import NumberCells, number_cells
from sparseband.tables.cells.values import EXACT_INTEGERS, is_missing, read_each, shown
from sparseband.tables.schema import Cell, DecimalMark

_NOT_PLAIN = {".": re.compile(r"[^0-9eE+\- .]"), ",": re.compile(r"[^0-9eE+\- ]")}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％￥−", "0123456789.,-+%¥-")
_NUMBER_TYPES = (int, float, Real, Decimal)  # the first two are quicker to test for than `Real`
_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_DURATION = re.compile(r"(?:(-?\d{1,9}) days?,? \+?)?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{other}\d\d)*{other}\d{{3}}|[ \xa0\u202f\u2009'’]\d{{3}})"
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+]?)(?:[$€£¥₹]\s?(?P<late_sign>-?))?(?={mark}?\d)"
        rf"(?P<whole>{grouped}(?:[{other} \xa0\u202f\u2009'’]\d{{3}})*|\d*)"
        rf"(?:{mark}(?P<fraction>\d*))?(?:[eE](?P<exponent>[-+]?\d{{1,4}}))?"
        r"(?P<last_sign>-?)\s?(?:(?P<percent>%)|[$€£¥₹])?(?(open)\))"
    )


_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def read_numbers(
    values: Sequence[Any], decimal: DecimalMark | None, in_doubt: DecimalMark | None = None
) -> list[Cell]:
    """Whole numbers become ints, so that 1 and 1.0 are one cell. What is not finite is empty."""
    if type(values) is NumberCells and values.fits(decimal or in_doubt or "."):
        return number_cells(values.values)
    plain = plain_numbers(values, decimal or in_doubt or ".")
    if plain is None:
        return read_each(partial(read_number, decimal=decimal, in_doubt=in_doubt), values)
    return number_cells(plain)


def plain_numbers(values: Sequence[Any], decimal: DecimalMark) -> Vector | None:
    """The fast path, for values that are all written as programs write them. Empty is NaN."""
    if isinstance(values, NumberCells) and not values.fits(decimal):
        return None
    types = set(map(type, values)) - {type(None)}
    if types == {str}:
        if _NOT_PLAIN[decimal].search("".join(filter(None, values))):
            return None
    elif not types <= {int, float}:
        return None
    try:
        return np.array(values, dtype=np.float64)
    except (ValueError, OverflowError):
        return None


def is_number(value: object) -> bool:
    for decimal in get_args(DecimalMark):
        with suppress(ValueError):
            return read_number(value, decimal) is not None
    return False


def read_number(
    value: object, decimal: DecimalMark | None, in_doubt: DecimalMark | None = None
) -> int | float | None:
    if is_missing(value):
        return None
    if isinstance(value, timedelta):
        number = value / timedelta(seconds=1)
    elif isinstance(value, str):
        number = _from_text(value.strip().translate(_FULL_WIDTH), decimal, in_doubt)
    elif isinstance(value, _NUMBER_TYPES) and not isinstance(value, bool):
        number = float(str(value) if isinstance(value, int) else value)  # a huge int is infinite
    else:
        raise ValueError(f"{shown(value)} is not a number")
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) < EXACT_INTEGERS else number


def _from_text(text: str, decimal: DecimalMark | None, in_doubt: DecimalMark | None) -> float:
    if _INFINITE.fullmatch(text):
        return math.inf
    # Without its days it may be a time of day, unless the column is known to hold numbers.
    if ":" in text and (span := _DURATION.fullmatch(text)) and (span[1] or not decimal):
        days, hours, minutes, seconds = map(float, span.groups("0"))
        return timedelta(days, seconds, minutes=minutes, hours=hours).total_seconds()
    marks = [decimal] if decimal else [",", "."] if in_doubt == "," else [".", ","]
    matches = [match for mark in marks if (match := _PATTERNS[mark].fullmatch(text))]
    if not matches:
        under = " with a decimal comma" if decimal == "," else ""
        raise ValueError(f"{shown(text)} is not a number{under}")
    if len(matches) > 1 and "," in text and not in_doubt:
        raise ValueError(f"the comma in {shown(text)} may mark decimals or thousands; leave it out")
    parts = matches[0]
    negative = parts["open"] or "-" in parts.group("sign", "late_sign", "last_sign")
    whole = re.sub(r"\D", "", parts["whole"])
    exponent = int(parts["exponent"] or 0) - (2 if parts["percent"] else 0)
    return float(f"{'-' if negative else ''}{whole}.{parts['fraction'] or 0}e{exponent}")
