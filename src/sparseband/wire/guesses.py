"""How good a session's guesses are, and which of them to check."""

from typing import Literal

from pydantic import BaseModel, Field

from sparseband.wire.audits import Range
from sparseband.wire.common import Page
from sparseband.wire.labeling import AnsweredItem


class GuessConfusion(BaseModel):
    """The share of the rows with this `guess` whose class is `label`."""

    guess: str
    label: str
    found: int = Field(description="Such rows among those that people checked.")
    estimate: float | None = Field(description="The model's own.")
    measured: Range | None = Field(description="By the audit.")


class GuessSource(BaseModel):
    name: str
    kind: Literal["column", "program"]
    guesses: int = Field(description="Rows on which it names a class.")
    odd: int = Field(description="Rows whose value is no class, and so no guess.")
    odd_values: dict[str, int] = Field(description="The commonest such values, with their rows.")
    checked: int = Field(description="Its guesses on rows that people labeled: the hardest ones.")
    wrong: int = Field(description="Those of them that people labeled otherwise.")
    estimate: float | None = Field(description="Its accuracy, by the model's own estimate.")
    measured: Range | None = Field(description="Its accuracy, by the audit.")
    confusions: list[GuessConfusion] = Field(description="Those with the most rows first.")


class ErrorsLeft(BaseModel):
    """A row's guess is that of the first source which has one."""

    unchecked: int = Field(description="Rows with a guess and no person's label.")
    found: int = Field(description="Wrong guesses that people have corrected.")
    estimate: float | None = Field(description="Wrong ones among `unchecked`, by the model.")
    measured: Range | None = Field(description="The same, by the audit.")
    next_hundred: float | None = Field(description="The model's estimate for the next 100 checks.")


class Ranked(BaseModel):
    model_id: str | None = Field(None, description="The model that ranked the guesses.")
    ranking_due: bool = Field(False, description="Whether the guesses are being ranked anew.")
    ranking_progress: float | None = None
    ranking_error: str | None = Field(None, description="Why that keeps failing.")


class GuessReport(Ranked):
    sources: list[GuessSource] = []
    errors: ErrorsLeft | None = Field(None, description="null until the guesses have been read.")
    audit_id: str | None = Field(None, description="The audit behind every `measured`.")
    audit_answers: int = 0
    audit_rows_changed: int = Field(
        0, description="Added, edited or removed since that audit, which knows nothing of them."
    )


class ModelAlone(BaseModel):
    model_id: str
    audit_id: str
    answers: int
    accuracy: Range = Field(description="On new rows like the pool's that bring no guess.")


class Suspect(AnsweredItem):
    kind: Literal["guess", "label"] = Field(description="`label` is a person's, or an import's.")
    current: str = Field(description="The guess or label that may be wrong.")
    chance_wrong: float | None = Field(description="The model's own estimate, if there is one.")
    suggestion: str = Field(description="The likeliest of the other classes.")
    current_tags: list[str] | None = Field(None, description="With tags, `current` as a list.")
    suggested_tags: list[str] | None = None
    guesses: dict[str, str] = Field(description="By column.")


class SuspectPage(Page, Ranked):
    items: list[Suspect]
