"""Sessions: one question asked of a pool."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, computed_field, model_validator

from sparseband.learner.settings import Options, Sparsity
from sparseband.learner.strategies import DEFAULT_RECALL
from sparseband.wire.common import (
    MOST_CLASSES,
    MOST_ITEMS,
    Id,
    Name,
    Page,
    Request,
    composed,
    look_of,
)

MOST_GUESS_COLUMNS = 50

Description = Annotated[str, StringConstraints(max_length=5000, pattern=r"^[^\x00]*$")]
Instructions = Annotated[str, StringConstraints(max_length=20_000, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=1, le=10**9)]


class LearnerSettings(Options):
    sparsity: Sparsity | Literal["auto"] = Field("auto", description="The most weights to serve.")
    intercept: bool | None = Field(None, description="By default true, but false for zhang2018.")


DroppedColumns = Annotated[
    list[Annotated[str, Field(max_length=1000)]],
    Field(max_length=20_000, description="Columns that no model reads and no labeler is shown."),
]


GuessColumns = Annotated[
    list[Annotated[str, Field(max_length=1000)]],
    Field(
        max_length=MOST_GUESS_COLUMNS,
        description="Columns whose cells guess the class. They are weighed, and are no features.",
    ),
]
ShowGuesses = Annotated[
    bool, Field(description="Whether `next` gives each item's `guesses`. Never in an audit.")
]


class NewSession(Request, LearnerSettings):
    pool_id: Id
    classes: list[Name] = Field(
        [], min_length=2, max_length=MOST_CLASSES, description="Of two, the negative one first."
    )
    tags: list[Name] = Field(
        [],
        min_length=1,
        max_length=MOST_CLASSES,
        description="In place of classes: a row may have any.",
    )
    descriptions: dict[Name, Description] = Field(
        {}, description="By class. Labelers see them, and the learner starts from them."
    )
    instructions: Instructions | None = Field(None, description="For labelers.")
    name: Name | None = None
    budget: Count | None = Field(None, description="Finish once this many items are labeled.")
    votes: int = Field(1, ge=1, le=25, description="How many annotators are asked about an item.")
    dropped_columns: DroppedColumns = Field([])
    guess_columns: GuessColumns = Field([])
    show_guesses: ShowGuesses = False
    labels_column: Id | None = Field(
        None,
        description="Start from the labels in this column. If left out, `sparseband_label` is "
        "used where its values are these classes; null starts from none.",
    )
    labels_session: Id | None = Field(
        None, description="Start from this session's labels, on the rows whose content is the same."
    )

    @property
    def names(self) -> list[str]:
        return self.classes or self.tags

    def _check_tags(self) -> None:
        if len({look_of(name).casefold() for name in self.tags}) < len(self.tags):
            raise ValueError("the tags must differ, by more than case or spaces")
        if self.goal == "find":
            raise ValueError('"goal": "find" looks for one class. Give two `classes`, and no tags')
        if self.strategy not in ("adaptive", "random") or self.intercept is False:
            raise ValueError("tags need the strategy adaptive or random, and an intercept")

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if bool(self.classes) == bool(self.tags):
            raise ValueError("give either `classes`, of which a row has one, or `tags`")
        if self.tags:
            self._check_tags()
        names = {composed(name): name for name in self.names}
        if len(set(map(look_of, self.classes))) < len(self.classes):
            raise ValueError("the classes must differ, by more than spaces")
        for name in self.descriptions:
            if composed(name) not in names:
                raise ValueError(
                    f"{name!r} has a description, but is not one of the classes or tags"
                )
        self.descriptions = {
            names[composed(name)]: text for name, text in self.descriptions.items() if text.strip()
        }
        self.refuse_foreign_settings()
        if self.goal == "find" and self.recall is None:
            self.recall = DEFAULT_RECALL
        if self.intercept is None:
            self.intercept = self.strategy != "zhang2018"
        return self


class SessionChange(Request):
    name: Name | None = None
    budget: Count | None = Field(None, description="null lifts the budget.")
    descriptions: dict[Name, Description | None] = Field(
        {}, description="Only the classes named are changed; null removes a description."
    )
    instructions: Instructions | None = Field(None, description="null removes them.")
    dropped_columns: DroppedColumns = Field([])
    guess_columns: GuessColumns = Field([])
    show_guesses: ShowGuesses = False


class NewClass(Request):
    name: Name
    description: Description | None = None


class ClassSplit(NewClass):
    item_ids: list[Id] = Field(min_length=1, max_length=MOST_ITEMS)
    annotator: Name | None = Field(None, description="Who rules. With a token, its holder does.")


class ClassRenaming(Request):
    name: Name
    to: Name


class ClassMerger(Request):
    name: Name
    into: Name = Field(description="The class that takes over its labels.")


class TagRemoval(Request):
    name: Name


class ClassChange(BaseModel):
    kind: Literal["add", "rename", "merge", "remove"]
    name: str
    to: str | None = Field(description="The new name, or the class that it was merged into.")
    after_event: int = Field(description="The history up to this number has the names before it.")
    at: datetime


class Plan(BaseModel):
    epochs: int
    quotas: list[int]
    labels: int = Field(description="The total; fewer are asked if bands hold labeled rows.")


class Reuse(BaseModel):
    """What became of the rows that an earlier session had labeled."""

    session_id: str
    matched: int = Field(description="Found with the same content, so their labels were taken.")
    changed: int = Field(description="Their id is there, on other content. They are unlabeled.")
    not_found: int
    held_out: int = Field(description="Matched rows whose audit labels are still not trained on.")


class Seeding(BaseModel):
    """The labels that a session started with."""

    labeled: int
    reuse: Reuse | None
    unlabeled: int = Field(description="Rows whose known label is none of the classes.")
    odd_values: dict[str, int] = Field(description="The commonest such labels, with their rows.")
    notes: list[str] = Field([], description="How tags were read, and which names were not.")

    @computed_field(description="The same, in sentences.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        sentences = [f"Known labels were taken for {self.labeled:,} rows."]
        if reuse := self.reuse:
            sentences.append(
                f"Of the earlier session's labeled rows, {reuse.matched:,} matched, "
                f"{reuse.changed:,} had changed and {reuse.not_found:,} were not found."
            )
            if reuse.held_out:
                sentences.append(f"Audit labels, which stay out of training: {reuse.held_out:,}.")
        if self.odd_values:
            values = ", ".join(f"{value!r} ({rows:,})" for value, rows in self.odd_values.items())
            sentences.append(f"These values are no label, so their rows are unlabeled: {values}.")
        return " ".join([*sentences, *self.notes])


class Giveaway(BaseModel):
    column: str
    message: str


class SessionInfo(LearnerSettings):
    epsilon: float = Field(description="The one in use. It is a target only if it was set.")
    id: str
    name: str
    pool_id: str
    classes: list[str] = Field(description="Or its tags.")
    tags: list[str] = Field([], description="Empty if a row has one class.")
    descriptions: dict[str, str] = Field({}, description="By class.")
    instructions: str | None = None
    class_changes: list[ClassChange] = Field([], description="The oldest first.")
    budget: int | None
    votes: int
    status: Literal["labeling", "finished"]
    reason: str | None
    epoch: int
    band: float | None
    labeled: int = Field(description="Labeled items, known examples included, audits not.")
    tied: int | None = Field(
        None,
        description="Items whose votes tie. They use up the budget, but are not `labeled`. For a "
        "labeler in a session with several votes it is null, and `labeled` includes them.",
    )
    skipped: int = Field(0, description="Rows that people skipped, and that are no longer asked.")
    abstained: int = Field(0, description="Rows that programs skipped, and that wait for people.")
    distinct_rows: int
    pool_revision: int = 0
    edited: int = Field(
        0, description="Labeled items that were since edited, and want another look."
    )
    labels_column: str | None = Field(
        None, description="Its labels are taken in, of added rows too."
    )
    plan: Plan | None = Field(description="The fixed schedule of zhang2018.")
    seeding: Seeding | None = Field(None, description="null if it started from no labels.")
    dropped_columns: list[str] = Field([])
    guess_columns: list[str] = Field([])
    show_guesses: bool = False
    giveaway: Giveaway | None = Field(None, description="A column that all but tells the labels.")
    fit_due: bool
    fit_progress: float | None = Field(None, description="Of a long fit's pass over the pool.")
    fit_error: str | None = Field(description="Why the due fit keeps failing.")
    warning: str | None = Field(description="Why the last fit gave no new model.")
    created_at: datetime


class SessionPage(Page):
    sessions: list[SessionInfo]
