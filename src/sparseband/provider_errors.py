"""What a failed call to an oracle's provider says, whichever HTTP library made it.

The errors of httpx, requests and the providers' own libraries carry a `response`. Those of urllib
and aiohttp carry the `headers` themselves.
"""

import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

MOST_CHARACTERS = 500


def retry_after(error: BaseException | None) -> float:
    """The seconds that the provider asks to be left alone for, or 0."""
    headers = getattr(getattr(error, "response", error), "headers", None) or {}
    return pause_seconds(headers.get("Retry-After", ""))


def pause_seconds(value: str) -> float:
    """Of a Retry-After header, which holds seconds or a date. 0 if it holds neither."""
    if moment := parsedate_tz(value):
        return max(0.0, mktime_tz(moment) - time.time())
    with suppress(ValueError):
        return max(0.0, float(value))
    return 0.0


def describe(error: Exception) -> str:
    """The error with the provider's own message, which is often in the response alone."""
    parts = [f"{type(error).__name__}: {error}"]
    with suppress(AttributeError, RuntimeError):  # no response, or a stream that was never read
        if body := " ".join(error.response.text.split()):  # type: ignore[attr-defined]
            parts.append(f"The provider said: {body[:MOST_CHARACTERS]}")
    if seconds := retry_after(error):
        parts.append(f"It asks for a pause of {seconds:,.0f} s.")
    return "\n".join(parts)
