"""Asking for items, answering them, and reading the answers back."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from sparseband.wire.common import MOST_BATCH, MOST_ITEMS, Id, Name, Page, Request, Source, Wait
from sparseband.wire.pools import Item

EventKind = Literal["label", "correction", "undo", "skip", "edit", "removal", "return"]
# Longer than a name, since a program's key has its owner's in it.
Annotator = Annotated[
    str, StringConstraints(min_length=1, max_length=410, pattern=r"^[^\x00-\x1f]+$")
]


class Signed(Request):
    annotator: Annotator | None = Field(
        None, description="With a token, it names only a program. A person is the token's holder."
    )


class Ask(Signed):
    source: Source | None = Field(
        None, description="By default `automated` if a program has answered under this name."
    )
    count: int = Field(1, ge=1, le=MOST_ITEMS, description="A ceiling.")
    wait: Wait = 0
    audit: bool = Field(False, description="Ask for the audit's rows instead of the band's.")
    review: bool = Field(
        False, description="Ask for programs' abstentions, and for guesses that may be wrong."
    )
    data: bool = Field(
        True, description="False leaves each item's `data` empty, for a program that has the rows."
    )

    @model_validator(mode="after")
    def _check_one_purpose(self) -> Self:
        if self.audit and self.review:
            raise ValueError("ask for either `audit` or `review`")
        return self


class LeasedItem(Item):
    lease_expires_at: datetime
    in_band: bool
    guesses: dict[str, str] = Field({}, description="By column, if the session shows them.")


class Offer(BaseModel):
    status: Literal["ok", "fitting", "all_leased", "finished"]
    reason: str | None
    epoch: int
    band: float | None
    items: list[LeasedItem]


class NewLabel(Request):
    item_id: Id
    label: Name


class NewLabels(Signed):
    source: Source = "human"
    labels: list[NewLabel] = Field(min_length=1, max_length=MOST_BATCH)


class Correction(Signed):
    source: Source = "human"
    label: Name
    final: bool = Field(False, description="Settle the item, whatever others said. Admins only.")


class NewSkips(Signed):
    source: Source = "human"
    item_ids: list[Id] = Field(min_length=1, max_length=MOST_BATCH)


class Withdrawal(Request):
    annotator: Annotator
    source: Source | None = Field(None, description="Only their answers from this source.")


class Receipt(BaseModel):
    recorded: int = Field(description="New entries in the history; a repeat makes none.")
    labeled: int = Field(description="The session's labeled items, after this request.")
    tied: int | None = Field(None, description="As the session gives it.")
    in_force: dict[str, str | None] | None = Field(
        None,
        description="By item, the label that now counts; null for a tie or none. It is withheld "
        "from a labeler in a session that asks for several votes.",
    )


class Label(BaseModel):
    item_id: str
    label: str
    annotator: str
    source: Source
    audit: bool = Field(description="Gathered by an audit, and so never trained on.")
    final: bool = Field(False, description="An admin's ruling.")
    imported: bool = Field(False, description="Taken from a column of the file.")


class LabelPage(Page):
    labels: list[Label]


class CellEdit(BaseModel):
    column: str
    before: Any
    after: Any


class Event(BaseModel):
    """An answer, or what became of an answered row. The latter has no `annotator`."""

    number: int
    kind: EventKind
    item_id: str
    label: str | None
    annotator: str
    source: Source
    audit: bool
    final: bool = False
    imported: bool = False
    withdrawn_by: str | None = Field(None, description="The admin who undid another's answer.")
    restored_by: str | None = Field(
        None, description="The admin who brought this answer back. It was given earlier."
    )
    edits: list[CellEdit] | None = None
    at: datetime


class EventPage(Page):
    events: list[Event]


class NewNote(Signed):
    text: str = Field(max_length=5000, pattern=r"^[^\x00]*$", description="Blank removes the note.")


class Note(BaseModel):
    item_id: str
    annotator: str
    text: str
    at: datetime


class NotePage(Page):
    notes: list[Note]


class AnsweredItem(Item):
    label: str | None = Field(description="The named annotator's, or else the one in force.")
    votes: list[Label] = Field(
        [], description="Those that the caller may see, on its duplicates too."
    )
    notes: list[Note] = Field([], description="Those that the caller may see.")


class AnsweredItemPage(Page):
    items: list[AnsweredItem]


class EditedItem(AnsweredItem):
    before: dict[str, Any] = Field(description="Its `data` when it was labeled.")


class EditedItemPage(Page):
    items: list[EditedItem]


class Disagreement(BaseModel):
    item_id: str
    label: str | None = Field(description="The label in force; null for a tie.")
    votes: list[Label]


class DisagreementPage(Page):
    disagreements: list[Disagreement]


class AnnotatorTally(BaseModel):
    annotator: str
    source: Source
    labels: int
    skips: int
    rulings: int = Field(0, description="These are no opinions, and count in no other figure.")
    compared: int = Field(description="Their labels on items that other people decided.")
    agreement: float | None = Field(description="The share of those that match.")
    seconds_per_answer: float | None = Field(
        None, description="The median time from one answer to their next, breaks left out."
    )
    last_answer_at: datetime | None = None


class Agreement(BaseModel):
    classes: dict[str, int] = Field(description="Labels in force, by class.")
    ties: int
    alpha: float | None = Field(description="Krippendorff's alpha among people.")
    annotators: list[AnnotatorTally]
    withdrawn: dict[str, int] = Field({}, description="Answers that can be restored, by annotator.")
