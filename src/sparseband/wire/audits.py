"""Audits: random samples that say how good one model is."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sparseband.wire.common import Id, Page, Request

MOST_DRAWS = 5000

AuditStatus = Literal["drawing", "labeling", "complete", "replaced"]
Size = Annotated[int, Field(ge=20, le=MOST_DRAWS, description="How many rows to draw.")]


class NewAudit(Request):
    size: Size = 100
    model_id: Id | None = Field(None, description="By default, the current model.")


class AuditChange(Request):
    size: Size


class Interval(BaseModel):
    value: float
    low: float = Field(description="With `high`, a 95% interval.")
    high: float
    low_with_skips: float = Field(description="`low`, were every skipped row a mistake.")
    high_with_skips: float = Field(description="`high`, were no skipped row a mistake.")


class Estimates(BaseModel):
    answered: int = Field(description="The answers counted: those before the first waiting row.")
    skipped: int
    accuracy: Interval
    precision: Interval | None = Field(description="null if the model calls no row positive.")
    recall: Interval | None = Field(description="null until the sample holds a positive row.")


class Forecast(BaseModel):
    size: int
    more_labels: int = Field(description="The answers that an audit of this size still needs.")
    accuracy: float = Field(description="The width to expect of its interval.")
    precision: float | None
    recall: float | None


class Stratum(BaseModel):
    prediction: str
    rows: int
    drawn: int
    chance: float = Field(description="Of each of its rows, to be drawn.")


class Audit(BaseModel):
    id: str
    model_id: str
    labels_used: int = Field(description="How many labels the audited model had learned from.")
    status: AuditStatus = Field(description="`replaced`: left unfinished for a newer audit.")
    error: str | None = Field(description="Why the draw keeps failing.")
    size: int
    remaining: int = Field(description="Drawn rows that still wait for an answer.")
    strata: list[Stratum]
    estimates: Estimates | None = Field(description="null until about 20 rows are answered.")
    forecasts: list[Forecast] = Field(description="What finishing or enlarging it would buy.")
    created_at: datetime


class AuditPage(Page):
    audits: list[Audit]


class Draw(BaseModel):
    item_id: str
    stratum: int = Field(description="An index into the audit's `strata`.")
    chance: float
    prediction: str
    label: str | None
    skipped: bool


class DrawPage(Page):
    draws: list[Draw]


class Advice(BaseModel):
    stop: bool = Field(description="Whether more labels are unlikely to be worth their cost.")
    reason: str
