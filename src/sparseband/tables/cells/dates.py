"""Dates as people write them, to ISO 8601 text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache, partial
from typing import Any, get_args

from sparseband.tables.cells.values import is_missing, iso_text, read_each, shown
from sparseband.tables.schema import Cell, DateOrder

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = re.compile(
    r"(?:,| at)?\s+(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?)(?:\s?(?P<half>[AaPp])\.?[Mm]\.?)?"
    r"(?:\s?(?P<zone>Z|UTC|[A-Z]{1,4}T))?"
    r"(?:(?(zone)\s?|\s)(?P<hours>[-+]\d\d?):?(?P<minutes>\d\d)?)?$"
)
_WEEKDAY = re.compile(r"(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\s+")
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
_LONGEST = 60


def read_dates(
    values: Sequence[Any], order: DateOrder | None, in_doubt: DateOrder | None = None
) -> list[Cell]:
    return read_each(partial(read_date, order=order, in_doubt=in_doubt), values)


def is_date(value: object) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return read_date(value, order) is not None
    return False


def read_date(
    value: object, order: DateOrder | None, in_doubt: DateOrder | None = None
) -> str | None:
    if is_missing(value):
        return None
    if isinstance(value, date):
        return iso_text(value)
    readings: set[str] = set()
    if isinstance(value, str) and len(text := value.strip()) <= _LONGEST:
        orders = [order] if order else list(_ORDERED)
        readings = {reading for each in orders if (reading := _from_text(text, each))}
    if not readings:
        raise ValueError(f"{shown(value)} is not a date" + (f" in {order} order" if order else ""))
    if len(readings) > 1 and in_doubt:
        return read_date(value, in_doubt)
    if len(readings) > 1:
        raise ValueError(f"{shown(value)} may have the day or the month first; write YYYY-MM-DD")
    return readings.pop()


@lru_cache(maxsize=4096)
def _from_text(text: str, order: str) -> str | None:
    with suppress(ValueError):
        if _ISO.match(text):
            return iso_text(datetime.fromisoformat(text.removesuffix(" UTC")))
    with suppress(ValueError):
        if weekday := _WEEKDAY.match(text):
            text = text[weekday.end() :]
            return iso_text(datetime.strptime(text, "%b %d %H:%M:%S %z %Y"))  # as Twitter writes
    clock = _CLOCK.search(text)
    day = _day(text[: clock.start()] if clock else text, order)
    if day is None or clock is None:
        return iso_text(day) if day else None
    with suppress(ValueError):
        return iso_text(datetime.combine(day, _time(clock), _zone(clock)))
    return None


def _time(clock: re.Match[str]) -> time:
    seconds = ":%S" * (clock["time"].count(":") - 1) + ".%f" * ("." in clock["time"])
    if clock["half"]:
        return datetime.strptime(f"{clock['time']}{clock['half']}M", f"%I:%M{seconds}%p").time()
    return datetime.strptime(clock["time"], f"%H:%M{seconds}").time()


def _zone(clock: re.Match[str]) -> timezone | None:
    """Letters alone leave the time local, as IST and CST each name several zones."""
    if clock["hours"]:
        minutes = int(clock["hours"][0] + (clock["minutes"] or "0"))
        return timezone(timedelta(hours=int(clock["hours"]), minutes=minutes))
    return UTC if clock["zone"] in ("Z", "UTC", "GMT") else None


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
