"""Audits: random samples that say how good one model is."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from sparseband.wire.common import Id, Page, Request, Source
from sparseband.wire.models import CutOffs, Target

FEWEST_DRAWS, MOST_DRAWS = 20, 5000

AuditStatus = Literal["drawing", "labeling", "complete", "replaced"]
Size = Annotated[int, Field(ge=FEWEST_DRAWS, le=MOST_DRAWS, description="How many rows to draw.")]


class NewAudit(Target, CutOffs):
    """With a `precision` or a `recall`, it draws from the rows that decide such a threshold.

    With an `accuracy`, it draws from those that would be routed.
    """

    accuracy: float | None = Field(None, gt=0, le=1, description="On the rows that are routed.")
    since: datetime | None = Field(
        None, description="Cover only the rows added from then on. Without an offset, it is UTC."
    )
    since_addition: Id | None = Field(None, description="Or those of this and later additions.")
    size: Size | None = Field(None, description="By default `suggested_size`, or 200 for a target.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="Audit it as `predict` uses it. By default, the pin's."
    )

    @model_validator(mode="after")
    def _check_one_aim(self) -> Self:
        if [self.precision, self.recall, self.threshold].count(None) < 2:
            raise ValueError("give at most one of `precision`, `recall` and `threshold`")
        if self.accuracy and any(
            (self.precision, self.recall, self.threshold, self.min_confidence)
        ):
            raise ValueError("an `accuracy` sets the cut-off itself, so give no other target")
        if self.since and self.since_addition:
            raise ValueError("give either `since` or `since_addition`")
        return self

    @property
    def has_target(self) -> bool:
        return super().has_target or bool(self.accuracy)


class AuditChange(Request):
    size: Size


class Cancellation(Request):
    train: bool = Field(False, description="Let later models learn from the labels it gathered.")


class Range(BaseModel):
    value: float
    low: float = Field(description="With `high`, a 95% interval.")
    high: float


class Interval(Range):
    low_with_skips: float = Field(description="`low`, were every skipped row a mistake.")
    high_with_skips: float = Field(description="`high`, were no skipped row a mistake.")


class ClassEstimates(BaseModel):
    label: str
    predicted_share: float = Field(description="Of the pool's rows. It is counted, not estimated.")
    answers: int = Field(description="Counted rows that were answered with this class.")
    precision: Interval | None = Field(description="null until a row predicted so is answered.")
    recall: Interval | None = Field(description="null until a row is answered with this class.")


class Confusion(BaseModel):
    label: str
    prediction: str
    answers: int
    share: float = Field(description="The estimated share of the pool that is mistaken so.")


class Answerer(BaseModel):
    annotator: str | None = Field(description="Shown to admins only.")
    source: Source
    answers: int


class ConfidenceBin(BaseModel):
    """The rows whose predicted class has a probability from `lowest` to `highest`."""

    lowest: float
    highest: float
    answers: int
    share: float = Field(description="Of the pool.")
    claimed: float = Field(description="Their mean probability.")
    right: Range = Field(description="The share of them that is predicted rightly.")


class CalibrationCheck(BaseModel):
    verdict: Literal["consistent", "overconfident", "underconfident"]
    claimed: float = Field(description="The accuracy that the probabilities promise.")
    right: Range
    bins: list[ConfidenceBin]


class Part(BaseModel):
    """Some of an audit's rows, on their own."""

    rows: int = Field(description="Of the pool. They are counted, not estimated.")
    answered: int
    skipped: int
    accuracy: Range | None = Field(description="null until one of them is answered.")


class Estimates(BaseModel):
    answered: int = Field(description="The answers counted: those before the first waiting row.")
    skipped: int
    accuracy: Interval
    precision: Interval | None = Field(description="That of the second of two classes.")
    recall: Interval | None = Field(description="That of the second of two classes.")
    classes: list[ClassEstimates] = Field([], description="Or tags.")
    micro_f1: Interval | None = Field(None, description="With tags: of them all together.")
    macro_f1: Interval | None = Field(None, description="With tags: the mean of their F1s.")
    confusions: list[Confusion] = Field([], description="The commonest first.")
    answered_by: list[Answerer] = Field([], description="Whose answers the figures rest on.")
    calibration: CalibrationCheck | None = Field(None, description="null without probabilities.")
    new_rows: Part | None = Field(None, description="Once the pool has grown; see `new_since`.")
    earlier_rows: Part | None = None
    routed: Part | None = Field(None, description="The rows that the cut-offs give a label.")
    routed_new_rows: Part | None = None


class Forecast(BaseModel):
    size: int
    more_labels: int = Field(description="The answers that an audit of this size still needs.")
    accuracy: float = Field(description="The width to expect of its interval.")
    precision: float | None = Field(description="With many classes, the median one's.")
    recall: float | None


class Stratum(BaseModel):
    prediction: str
    rows: int
    new: bool = False
    routed: bool = True
    drawn: int
    chance: float = Field(description="Of each of its rows, to be drawn.")


class Audit(BaseModel):
    id: str
    model_id: str
    labels_used: int = Field(description="How many labels the audited model had learned from.")
    status: AuditStatus = Field(description="`replaced`: left unfinished; see `ended`.")
    ended: str | None = Field(
        None, description="Why it takes no more answers: `newer_audit`, `cancelled` or `merged`."
    )
    current: bool = Field(True, description="Whether it is of the newest model and the whole pool.")
    warning: str | None = None
    threshold: float | None = None
    positive: str | None = None
    precision: float | None = Field(None, description="Or `recall`: the target it was drawn for.")
    recall: float | None = None
    accuracy: float | None = Field(None, description="Or this, on the rows that are routed.")
    min_confidence: float | None = None
    max_novelty: float | None = None
    new_since: str | None = Field(None, description="The first addition whose rows count as new.")
    only_new: bool = Field(False, description="Whether it leaves the earlier rows out.")
    rows: int = Field(0, description="It speaks for the pool as it was at the draw, with these.")
    pool_revision: int = 0
    rows_changed: int = Field(0, description="How many of `rows` are now edited or removed.")
    rows_added: int = Field(0, description="To the pool since, for which it does not speak.")
    error: str | None = Field(description="Why the draw keeps failing.")
    progress: float | None = Field(None, description="Of a long draw, from 0 to 1.")
    size: int
    remaining: int = Field(description="Drawn rows that still wait for an answer.")
    strata: list[Stratum]
    estimates: Estimates | None = Field(description="null until about 20 rows are answered.")
    forecasts: list[Forecast] = Field(description="What finishing or enlarging it would buy.")
    created_at: datetime


class AuditPage(Page):
    audits: list[Audit]
    suggested_size: int = Field(100, description="For a new audit of this session.")


class Draw(BaseModel):
    item_id: str
    stratum: int = Field(description="An index into the audit's `strata`.")
    chance: float
    prediction: str
    label: str | None
    tags: list[str] | None = Field(None, description="With tags, `label` as a list.")
    predicted_tags: list[str] | None = None
    skipped: bool
    annotator: str | None = None
    source: Source | None = None


class DrawPage(Page):
    draws: list[Draw]


class Mistake(Draw):
    data: dict[str, Any]


class MistakePage(Page):
    mistakes: list[Mistake]


class Comparison(BaseModel):
    model_id: str
    answered: int
    accuracy: Range
    difference: Range = Field(description="Its accuracy less that of the audited model.")
    mended: int = Field(description="Answered rows that only this model gets right.")
    broken: int = Field(description="Those that only the audited model gets right.")


class Share(BaseModel):
    value: float | None = Field(description="null in a group with no answer.")
    low: float = Field(description="With `high`, a 95% interval.")
    high: float
    low_with_skips: float = Field(description="`low`, were no skipped row of the class.")
    high_with_skips: float = Field(description="`high`, were every skipped row of it.")


class GroupShares(BaseModel):
    value: str | None = Field(description="A category, or a month as `2026-03`. null if empty.")
    other: bool = Field(description="Whether it gathers the values that are not named.")
    rows: int
    answered: int
    shares: dict[str, Share]


class Shares(BaseModel):
    """Each class's true share of the pool as it was at the draw. Duplicates count as rows."""

    audit_id: str
    rows: int
    answered: int = Field(description="The answers counted: those before the first waiting row.")
    skipped: int
    complete: bool = Field(description="Whether no drawn row waits.")
    shares: dict[str, Share]
    answers_to_halve: int = Field(description="About how many more would halve the widths.")
    by: str | None
    groups: list[GroupShares] = Field(description="The largest first, or month by month.")
    columns: list[str] = Field(description="What this caller may give as `by`.")
    methods: str = Field(description="A paragraph for a methods section.")


class Advice(BaseModel):
    stop: bool = Field(description="Whether more labels are unlikely to be worth their cost.")
    reason: str
    outcome: Literal["continue", "settled", "met", "short", "exhausted"] = Field(
        "continue", description="Only `met` says that the result is good."
    )
    target: float | None = Field(None, description="The accuracy that was set, or the recall.")
    audit_id: str | None = Field(None, description="The audit that it took into account.")
    p_value: float | None = Field(None, description="find: of the published hypergeometric test.")
