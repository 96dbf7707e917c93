"""Drift: how added rows compare with those that the live model knew."""

from datetime import datetime

from pydantic import BaseModel, Field

from sparseband.wire.audits import Part
from sparseband.wire.common import Page


class Term(BaseModel):
    column: str
    value: str = Field(description="A word, a category, or a range such as `above 120`.")
    share: float = Field(description="Of the added rows, those that have it.")
    known_share: float = Field(description="The same, of the rows that the model knew.")


class Drift(BaseModel):
    """One addition as one session sees it. Only an alarm comes with `words` and `values`."""

    session_id: str
    model_id: str = Field(description="The model that was live.")
    alarm: bool
    message: str
    compared: int = Field(description="Distinct new rows: all of them, or a sample of 2,000.")
    novel: int = Field(description="Those with a novelty above 0.95. About 5% is usual.")
    novelty: float = Field(description="Their mean. About 0.5 is usual.")
    words: list[Term] = []
    values: list[Term] = []
    item_ids: list[str] = Field([], description="Of the most novel rows.")


class AuditedRows(Part):
    """An audit's figures for the rows of one addition and of all later ones until its draw."""

    audit_id: str
    model_id: str
    labels_used: int
    since_addition: str


class DriftEntry(BaseModel):
    addition_id: str
    name: str
    created_at: datetime
    added: int
    drift: Drift | None = Field(description="null if there was no model, or no distinct new row.")
    audits: list[AuditedRows] = Field(description="Those that took its rows for new, oldest first.")


class DriftPage(Page):
    additions: list[DriftEntry] = Field(description="Those that brought rows, the newest first.")


class SuggestedClass(BaseModel):
    """Rows that were answered with `none of these`, and that are alike."""

    name: str
    terms: list[str] = Field(description="The words and values that set them apart.")
    item_ids: list[str] = Field(description="The most typical first.")


class SuggestedClasses(BaseModel):
    answers: int = Field(description="How many rows have the label `none of these`.")
    suggestions: list[SuggestedClass] = Field(description="The largest first.")
