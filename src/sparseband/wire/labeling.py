"""Asking for items, answering them, and reading the answers back."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from sparseband.wire.common import (
    MOST_BATCH,
    MOST_CLASSES,
    MOST_ITEMS,
    Id,
    Name,
    Page,
    Request,
    Source,
    Wait,
)
from sparseband.wire.pools import Item

EventKind = Literal["label", "correction", "undo", "skip", "edit", "removal", "return"]
# Longer than a name, since a program's key has its owner's in it.
Annotator = Annotated[
    str, StringConstraints(min_length=1, max_length=410, pattern=r"^[^\x00-\x1f]+$")
]

NO_TAGS = "no tags"
TagNames = Annotated[list[Name], Field(max_length=MOST_CLASSES)]
Among = Annotated[
    TagNames | None,
    Field(
        description="The tags that were considered; by default, all. The others stay as they were."
    ),
]


def in_words(tags: Sequence[str]) -> str:
    return "; ".join(tags) or NO_TAGS


class Choice(Request):
    label: Name | None = Field(None, description="The class.")
    tags: TagNames | None = Field(
        None, description="Or all the tags that apply, which may be none."
    )

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if (self.label is None) == (self.tags is None):
            raise ValueError("give either `label` or `tags`")
        return self


class Said(BaseModel):
    """With tags, `label` has them in words, for people to read."""

    tags: list[str] | None = Field(None, description="null with classes, or with no answer.")
    unknown: list[str] = Field([], description="Tags that it does not speak of.")
    tied: list[str] = Field([], description="Tags on which the votes tie.")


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
    needs_budget: bool = Field(False, description="It is finished until the budget is raised.")
    epoch: int
    band: float | None
    items: list[LeasedItem]


class NewLabel(Choice):
    item_id: Id


class NewLabels(Signed):
    source: Source = "human"
    labels: list[NewLabel] = Field(min_length=1, max_length=MOST_BATCH)
    prompted: bool = Field(
        False, description="They were given with a guess in view, so an audit asks again."
    )
    among: Among = None


class Correction(Signed, Choice):
    source: Source = "human"
    among: Among = None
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


class Label(Said):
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


class Event(Said):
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


class AnsweredItem(Said, Item):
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


class OpenTag(AnsweredItem):
    probability: float | None = Field(description="Of the tag, if a model has learned it.")


class OpenTags(BaseModel):
    """Answered rows on which one tag is unknown."""

    counts: dict[str, int] = Field(description="Of such rows, for each tag that has any.")
    tag: str | None = Field(description="The one that `items` are for.")
    items: list[OpenTag] = Field(description="Those on which it is likeliest, in that order.")


class Disagreement(Said):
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
    tag_alphas: dict[str, float | None] = Field({}, description="The same, for each tag.")
    annotators: list[AnnotatorTally]
    withdrawn: dict[str, int] = Field({}, description="Answers that can be restored, by annotator.")
