"""Published models and their predictions."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from sparseband.wire.common import MOST_BATCH, Id, Page, Request


class Weight(BaseModel):
    index: int
    name: str
    column: str | None
    kind: str
    value: float
    importance: float = Field(description="|value| times the feature's spread over the pool.")
    per_unit: float | None = Field(description="For a number: the weight in the column's units.")


class SupportVector(BaseModel):
    item_id: str
    coefficient: float = Field(description="Its dual variable, signed by its label.")


class Doubt(BaseModel):
    item_id: str
    label: str
    chance_wrong: float


class Histogram(BaseModel):
    edges: list[float]
    counts: list[int]


class ModelSummary(BaseModel):
    id: str | None = Field(None, description="null before the first fit.")
    epoch: int | None = Field(None, description="The epoch that produced it.")
    labels_used: int = 0
    size: int = Field(0, description="Its weights or, with a kernel, its support vectors.")
    movement: float | None = Field(None, description="Share of rows that it newly calls otherwise.")
    positive_share: float | None = None
    band: float | None = Field(None, description="The half-width of the band drawn around it.")
    guide: str | None = None
    labels_changed: bool = Field(False, description="zhang2018: one of its labels changed later.")
    fit_seconds: float | None = None
    created_at: datetime | None = None


class FitReport(BaseModel):
    objective: float | None = None
    duality_gap: float | None = None
    converged: bool | None = None
    support_vectors: list[SupportVector] = []
    noise_rate: float | None = None
    sparsity_cost: float | None = Field(
        None, description="Share of rows that the limit on weights makes it call otherwise."
    )
    doubts: list[Doubt] = Field([], description="Labels worth a second look, worst first.")
    scores: Histogram | None = Field(None, description="Of the pool, or a sample of a large one.")
    notes: list[str] = []


class ModelInfo(FitReport, ModelSummary):
    classes: list[str]
    kernel: str = "linear"
    intercept: float = 0.0
    weights: list[Weight] = Field([], description="The most important first.")


class ModelPage(Page):
    models: list[ModelSummary]


class PredictionRequest(Request):
    rows: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_BATCH)
    model_id: Id | None = None
    explain: bool = False


class Contribution(BaseModel):
    name: str
    column: str | None
    contribution: float
    text: str | None = Field(description="The word or characters that matched, if any.")


class Prediction(BaseModel):
    label: str
    score: float
    explanation: list[Contribution] | None = None


class Predictions(BaseModel):
    model_id: str
    predictions: list[Prediction]
