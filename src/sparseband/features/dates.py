"""A date as a point in time, and as a place in the week, the year and the day."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from sparseband.tables.schema import Cell

DatePart = Literal["weekday", "month", "hour"]

# Spelled out because `strftime` follows the locale, and these names are stored.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def days_since_epoch(cell: Cell) -> float | None:
    """A time without a zone counts as UTC, so that the machine's own zone never matters."""
    if cell is None:
        return None
    moment = datetime.fromisoformat(str(cell))
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(days=1)


def date_part(cell: Cell, part: DatePart) -> str | None:
    if cell is None:
        return None
    moment = datetime.fromisoformat(str(cell))
    if part == "weekday":
        return _WEEKDAYS[moment.weekday()]
    return _MONTHS[moment.month - 1] if part == "month" else f"{moment.hour:02}"
