"""Sessions: one question asked of a pool."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from sparseband.wire.common import Id, Name, Page, Request

Count = Annotated[int, Field(ge=1, le=10**9)]
Constant = Annotated[float, Field(ge=1e-9, le=1e9)]


class LearnerSettings(BaseModel):
    strategy: Literal["adaptive", "zhang2018", "svm", "random"] = "adaptive"
    sparsity: Count | Literal["auto"] = Field("auto", description="The most weights to serve.")
    epsilon: float = Field(0.01, ge=1e-6, lt=1, description="The error to aim for.")
    delta: float = Field(0.1, ge=1e-9, lt=1, description="zhang2018: the chance of missing it.")
    intercept: bool | None = Field(None, description="By default true, but false for zhang2018.")
    seed: int = Field(0, ge=0, lt=2**53)
    kernel: Literal["linear", "poly", "rbf"] = Field("linear", description="svm only.")
    margin: Literal["soft", "hard"] = Field("soft", description="svm only.")
    penalty: Constant | None = Field(None, description="svm: the soft margin's C.")
    gamma: Constant | None = Field(None, description="svm: the kernel's scale.")
    degree: int = Field(3, ge=1, le=10, description="svm: the polynomial's degree.")
    c1: Constant | None = Field(None, description="zhang2018: scales the quotas.")
    c2: Constant | None = Field(None, description="zhang2018: scales the band.")
    c3: Constant | None = Field(None, description="zhang2018: scales the hinge's margin.")
    C1: Constant | None = Field(None, description="zhang2018: sets the number of epochs.")


_OWN_SETTINGS = {
    "svm": ("kernel", "margin", "penalty", "gamma", "degree"),
    "zhang2018": ("c1", "c2", "c3", "C1"),
}


class NewSession(Request, LearnerSettings):
    pool_id: Id
    classes: list[Name] = Field(min_length=2, max_length=2, description="The negative one first.")
    name: Name | None = None
    budget: Count | None = Field(None, description="Finish once this many items are labeled.")
    votes: int = Field(1, ge=1, le=25, description="How many annotators are asked about an item.")
    labels_column: Id | None = Field(
        None,
        description="Start from the labels in this column. If left out, `sparseband_label` is "
        "used where its values are these classes; null starts from none.",
    )
    labels_session: Id | None = Field(None, description="Start from this session's labels.")

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.classes[0] == self.classes[1]:
            raise ValueError("the two classes must differ")
        for strategy, names in _OWN_SETTINGS.items():
            for name in names:
                changed = getattr(self, name) != LearnerSettings.model_fields[name].default
                if changed and strategy != self.strategy:
                    raise ValueError(f'`{name}` needs "strategy": "{strategy}"')
        if self.intercept is None:
            self.intercept = self.strategy != "zhang2018"
        return self


class SessionChange(Request):
    name: Name | None = None
    budget: Count | None = Field(None, description="null lifts the budget.")


class Plan(BaseModel):
    epochs: int
    quotas: list[int]
    labels: int = Field(description="The total; fewer are asked if bands hold labeled rows.")


class SessionInfo(LearnerSettings):
    id: str
    name: str
    pool_id: str
    classes: list[str]
    budget: int | None
    votes: int
    status: Literal["labeling", "finished"]
    reason: str | None
    epoch: int
    band: float | None
    labeled: int = Field(description="Labeled items, known examples included, audits not.")
    distinct_rows: int
    plan: Plan | None = Field(description="The fixed schedule of zhang2018.")
    fit_due: bool
    fit_error: str | None = Field(description="Why the due fit keeps failing.")
    warning: str | None = Field(description="Why the last fit gave no model.")
    created_at: datetime


class SessionPage(Page):
    sessions: list[SessionInfo]
