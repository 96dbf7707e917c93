"""Pieces that every part of the API uses."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

MOST_ITEMS = 1000  # in one offer or one page
NONE_OF_THESE = "none of these"  # a class that a session gains when someone first answers so
MOST_BATCH = 10_000  # labels in one request, or rows to predict
MOST_CLASSES = 1000  # or tags
MOST_WAIT = 60  # seconds
_MOST_KEYS = 100

# PostgreSQL stores no NUL, and its indexes bound the length of a key.
Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Id = Annotated[str, StringConstraints(min_length=1, pattern=r"^[^\x00]+$")]
Wait = Annotated[float, Field(ge=0, le=MOST_WAIT, description="Seconds to wait for a due fit.")]
Source = Literal["human", "automated"]


def composed(name: str) -> str:
    """One spelling for names that differ only in how their accents are encoded."""
    return unicodedata.normalize("NFC", name)


def look_of(name: str) -> str:
    """Equal for names that differ only in spacing, or in characters that nobody can see."""
    visible = "".join(c for c in composed(name) if unicodedata.category(c) != "Cf")
    return " ".join(visible.split())


class Request(BaseModel):
    # A misspelt field would otherwise be dropped without a word.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_few_keys(cls, given: object) -> object:
        """Pydantic would describe every unknown key, which costs far more than reading it."""
        if isinstance(given, dict) and len(given) > _MOST_KEYS:
            unknown = next(key for key in given if key not in cls.model_fields)
            raise ValueError(f"it has {len(given):,} keys, such as the unknown {unknown!r:.200}")
        return given


def without_nones(fields: Mapping[str, Any]) -> dict[str, Any]:
    """What a request leaves out gets the server's default."""
    return {name: value for name, value in fields.items() if value is not None}


class Page(BaseModel):
    next_cursor: str | None = Field(description="Pass as `cursor` for more; null on the last page.")


class Problem(BaseModel):
    """An RFC 9457 problem detail."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
