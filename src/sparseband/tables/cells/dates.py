"""Dates as people write them, to ISO 8601 text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache, partial
from typing import Any, get_args

import numpy as np

from sparseband.tables.cells.values import is_missing, iso_text, read_each, shown
from sparseband.tables.schema import Cell, DateOrder

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = re.compile(r",?\s+(\d\d?:\d\d(?::\d\d)?)\s?([AP]M)?$", re.IGNORECASE)
_THREE_NUMBERS = re.compile(
    r"\d\d?([/-])\d\d?\1\d\d(\d\d)?|\d\d?\. ?\d\d?\. ?\d{4}|(\d\d\.){2}\d\d"
)
_ORDERED: dict[str, tuple[str, ...]] = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
}
_UNMISTAKABLE = [
    (re.compile(r"\d{4}([/.-])\d\d?\1\d\d?"), ("%Y %m %d",)),
    (re.compile(r"\d\d?\W+[A-Za-z]+\W+\d+"), ("%d %b %Y", "%d %B %Y", "%d %b %y")),
    (re.compile(r"[A-Za-z]+\W+\d\d?\W+\d{4}"), ("%b %d %Y", "%B %d %Y")),
]
_LONGEST = 40


def read_dates(values: Sequence[Any], order: DateOrder | None) -> list[Cell]:
    return read_each(partial(read_date, order=order), values)


def is_date(value: object) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return read_date(value, order) is not None
    return False


def read_date(value: object, order: DateOrder | None) -> str | None:
    if isinstance(value, np.datetime64):
        value = str(value)
    if is_missing(value) or value != value:  # pandas' NaT is a date that differs from itself
        return None
    if isinstance(value, date):
        return iso_text(value)
    readings: set[str] = set()
    if isinstance(value, str) and len(text := value.strip()) <= _LONGEST:
        orders = [order] if order else list(_ORDERED)
        readings = {reading for each in orders if (reading := _from_text(text, each))}
    if not readings:
        raise ValueError(f"{shown(value)} is not a date" + (f" in {order} order" if order else ""))
    if len(readings) > 1:
        raise ValueError(f"{shown(value)} may have the day or the month first; write YYYY-MM-DD")
    return readings.pop()


@lru_cache(maxsize=4096)
def _from_text(text: str, order: str) -> str | None:
    with suppress(ValueError):
        if _ISO.match(text):
            return iso_text(datetime.fromisoformat(text.removesuffix(" UTC")))
    clock = _CLOCK.search(text)
    day = _day(text[: clock.start()] if clock else text, order)
    if day is None or clock is None:
        return iso_text(day) if day else None
    layout = ("%I" if clock[2] else "%H") + ":%M" + (":%S" if clock[1].count(":") == 2 else "")
    with suppress(ValueError):
        at = datetime.strptime(clock[1] + (clock[2] or ""), layout + ("%p" if clock[2] else ""))
        return iso_text(datetime.combine(day, at.time()))
    return None


@lru_cache(maxsize=2**15)
def _day(text: str, order: str) -> date | None:
    if _THREE_NUMBERS.fullmatch(text):
        layouts = _ORDERED["dmy" if "." in text else order]  # nobody writes month.day.year
    else:
        layouts = next((each for shape, each in _UNMISTAKABLE if shape.fullmatch(text)), ())
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[\s,./-]+", " ", text), layout).date()
    return None
