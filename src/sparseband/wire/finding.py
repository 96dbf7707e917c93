"""The goal `find`: how much is found, how much may be left, and random checks of that."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from sparseband.wire.common import Request

MOST_CHECK_ROWS = 10_000


class CountRange(BaseModel):
    """Each end holds with 95% confidence."""

    low: int
    high: int


class ShareRange(BaseModel):
    low: float
    high: float


class CurvePoint(BaseModel):
    read: int
    found: int


class NewCheck(Request):
    size: int | None = Field(
        None,
        ge=1,
        le=MOST_CHECK_ROWS,
        description="By default, the fewest rows that confirm the target if none is positive.",
    )


class Check(BaseModel):
    """A random sample of the rows that were unread. Once cancelled, it counts no later answer."""

    number: int
    status: Literal["open", "done", "cancelled"]
    population: int = Field(description="The unread rows that it was drawn from.")
    size: int
    answered: int
    found: int
    missed: CountRange = Field(description="The positives of its population that are unfound.")
    created_at: datetime


class Finding(BaseModel):
    """Counts are of distinct rows: `rows` is `read` + `undecided` + `unread`.

    A screener's own figures hold no vote of another on a row that theirs could still decide.
    """

    target: float
    rows: int
    read: int = Field(description="Rows with a label, searched and imported ones included.")
    found: int
    undecided: int = Field(description="Rows that were skipped, tied or passed over.")
    unread: int
    remaining: CountRange = Field(description="Positives among the undecided and unread rows.")
    recall: ShareRange
    curve: list[CurvePoint]
    stop: bool = Field(description="The target is probably met, and no vote is `owed`.")
    owed: int = Field(0, description="Labeled rows that want this screener's vote, or anyone's.")
    owed_by: dict[str, int] = Field({}, description="The same by screener, for an admin.")
    reason: str
    method: str = Field(description="What `remaining.high`, and so `stop`, rests on.")
    assumption: str = Field(description="What that method takes for granted.")
    p_value: float = Field(
        description="Of the hypergeometric test of Callaghan and Müller-Hansen (2020). Below 0.05 "
        "it rejects that the target is missed, even if every undecided row is positive."
    )
    check: Check | None = Field(description="The latest.")
    check_size: int | None = Field(description="The default size of a new check, if any is due.")
