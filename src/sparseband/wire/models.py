"""Published models and their predictions."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from sparseband.wire.common import MOST_BATCH, MOST_CLASSES, Id, Name, Page, Request, Wait

CATCH_UP_SECONDS = 30  # for the fit of the latest labels, before a download

Probability = Annotated[float, Field(ge=0, le=1)]


class Weight(BaseModel):
    index: int
    name: str
    column: str | None
    kind: str
    value: float
    importance: float = Field(description="|value| times the feature's spread over the pool.")
    per_unit: float | None = Field(description="For a number: the weight in the column's units.")
    label: str | None = Field(None, description="The class whose score it is part of.")


class Level(BaseModel):
    name: str = Field(description="A word, or a value or range of a column.")
    effect: float = Field(
        description="On the score: of a word alone, beside an empty text; of a value or range, "
        "beside the average row."
    )
    share: float = Field(description="Of the pool's rows that have it.")
    low: float | None = Field(None, description="The lower end of a range of numbers.")
    high: float | None = None


class Effect(BaseModel):
    """All that one column does to one class's score, whichever features it acts through."""

    label: str = Field(description="The class that effects above zero speak for.")
    column: str
    kind: str = Field(description="words, category, number or date.")
    strength: float = Field(description="The standard deviation of what it adds to the scores.")
    levels: list[Level]
    includes: list[str] = Field([], description="Columns that move with it, and are counted too.")
    per_unit: float | None = Field(None, description="If the effect is nearly a straight line.")


class InputColumn(BaseModel):
    name: str
    kind: str
    width: int | None = Field(None, description="Of a vector.")
    categories: list[str] | None = Field(None, description="The values that the model knows.")


class SupportVector(BaseModel):
    item_id: str
    label: str | None = Field(None, description="The class that it was labeled as.")
    coefficient: float = Field(
        description="Its dual variable, signed by its label. Of many classes, their sum."
    )


class Doubt(BaseModel):
    item_id: str
    label: str
    tag: str | None = Field(None, description="With tags: the one that is doubted most.")
    chance_wrong: float


class Histogram(BaseModel):
    edges: list[float]
    counts: list[int]


class ModelSummary(BaseModel):
    id: str | None = Field(None, description="null before the first fit.")
    epoch: int | None = Field(None, description="The epoch that produced it.")
    pool_revision: int = Field(0, description="Of the pool that it was fitted on.")
    labels_used: int = 0
    size: int = Field(0, description="Its weights or, with a kernel, its support vectors.")
    movement: float | None = Field(None, description="Share of rows that it newly calls otherwise.")
    class_shares: dict[str, float] = Field({}, description="Of the pool, by its predictions.")
    fitted_classes: list[str] = Field([], description="Its classes as they were named at the time.")
    guess_columns: list[str] = Field(
        [], description="Its predictions and audits use these where a row has them."
    )
    band: float | None = Field(None, description="The half-width of the band drawn around it.")
    guide: str | None = None
    labels_changed: bool = Field(False, description="zhang2018: one of its labels changed later.")
    sharpened: bool = Field(False, description="Whether it is a copy that an audit corrected.")
    fit_seconds: float | None = None
    created_at: datetime | None = None


class FitReport(BaseModel):
    objective: float | None = None
    duality_gap: float | None = None
    converged: bool | None = None
    support_vectors: list[SupportVector] = []
    noise_rate: float | None = None
    sparsity_cost: float | None = Field(
        None,
        description="Share of distinct rows that the limit on weights makes it call otherwise.",
    )
    size_costs: dict[int, float] = Field({}, description="plain: that share, for each size.")
    doubts: list[Doubt] = Field([], description="Labels worth a second look, worst first.")
    scores: Histogram | None = Field(
        None,
        description="Of the pool's rows, estimated for a large one. With more than two classes, "
        "of the best class's lead over the next.",
    )
    notes: list[str] = []


class ModelInfo(FitReport, ModelSummary):
    classes: list[str] = Field(description="Those that it was fitted with, as they are named now.")
    effects: list[Effect] = Field([], description="Class by class, the strongest first.")
    typical_rows: dict[str, list[str]] = Field({}, description="Item ids, by predicted class.")
    plain: bool = Field(False, description="Whether `weights` are the points of a scorecard.")
    unseen_classes: list[str] = Field([], description="Those that it cannot predict yet.")
    columns: list[InputColumn] = Field([], description="What a row must bring to be scored.")
    warning: str | None = Field(None, description="Why the session's last fit gave no new model.")
    kernel: str = "linear"
    intercept: float = Field(0.0, description="Of a model of two classes.")
    intercepts: dict[str, float] = Field({}, description="For each class that has a score.")
    weights: list[Weight] = Field(
        [], description="The most important first. Of more than two classes, up to 200 for each."
    )
    has_probabilities: bool = False
    thresholds: dict[str, float] = Field({}, description="With tags: from which each applies.")


class Live(BaseModel):
    """The model that predictions, exports and downloads use unless they name another."""

    model_id: str | None = Field(None, description="null before the first fit.")
    labels_used: int = 0
    pinned: bool = Field(False, description="If not, each new model goes live.")
    newest_id: str | None = Field(None, description="Pin this to promote it.")
    newest_labels_used: int = 0
    previous_id: str | None = Field(None, description="Pin this to roll back.")
    previous_labels_used: int = 0
    threshold: float | None = Field(None, description="Used wherever a request names none.")
    positive: str | None = None
    thresholds: dict[str, float] = Field({}, description="By tag, in place of the model's own.")
    min_confidence: float | None = Field(None, description="As is this cut-off, and the next.")
    max_novelty: float | None = None


class CutOffs(BaseModel):
    """With either, a row that is predicted as `none of these` gets no label too."""

    min_confidence: Probability | None = Field(
        None, description="Give no label where it would be less likely than this."
    )
    max_novelty: Probability | None = Field(
        None, description="Give no label where the novelty is above this."
    )


class Pin(Request, CutOffs):
    """With only a `model_id`, it gets the threshold and cut-offs that it was last pinned with."""

    model_id: Id | None = Field(description='An id, or "newest". null removes the pin.')
    threshold: Probability | None = Field(None, description="To serve it with.")
    positive: Name | None = Field(None, description="The threshold's class; the second of two.")
    thresholds: dict[Name, Probability] | None = Field(
        None,
        max_length=MOST_CLASSES,
        description="By tag. They replace those that it was last pinned with.",
    )

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.model_id is None and (self.threshold is not None or self.positive):
            raise ValueError("a `threshold` belongs to one model, so give its `model_id`")
        if self.model_id is None and (self.min_confidence, self.max_novelty) != (None, None):
            raise ValueError("a cut-off belongs to one model, so give its `model_id`")
        return self


class ModelPage(Page):
    models: list[ModelSummary]


class Target(Request):
    precision: float | None = Field(None, gt=0, le=1)
    recall: float | None = Field(None, gt=0, le=1)
    positive: Name | None = Field(None, description="The class; by default the second of two.")
    model_id: Id | None = Field(None, description="By default, the live model.")

    @property
    def has_target(self) -> bool:
        return bool(self.precision or self.recall)

    @property
    def target(self) -> tuple[Literal["precision", "recall"], float]:
        return ("recall", self.recall) if self.recall else ("precision", self.precision or 0)


class ThresholdRequest(Target):
    @model_validator(mode="after")
    def _check_one_target(self) -> Self:
        if (self.precision is None) == (self.recall is None):
            raise ValueError("give either `precision` or `recall`")
        return self


class Bounds(BaseModel):
    low: float = Field(description="With `high`, a 95% interval.")
    high: float


class Threshold(BaseModel):
    """The figures are for new rows like the pool's, from answers that their judge did not learn."""

    model_id: str
    positive: str
    threshold: float = Field(description="The least probability at which to call a row positive.")
    precision: float
    precision_range: Bounds
    recall: float
    recall_range: Bounds
    share: float = Field(description="Of the pool's rows, that it calls positive.")
    labels: int = Field(description="The cross-validated labels that it rests on.")
    audit_answers: int = Field(description="And the answers of audits.")
    warning: str | None = Field(None, description="What caution costs, where that is much.")


class RoutingRequest(Request):
    accuracy: float = Field(gt=0, le=1, description="The share of routed rows that must be right.")
    max_novelty: Probability = Field(0.95, description="Rows above it go to a person anyway.")
    model_id: Id | None = Field(None, description="By default, the live model.")


class Routing(BaseModel):
    """The figures are for new rows like the pool's, from answers that their judge did not learn."""

    model_id: str
    min_confidence: float = Field(description="Pin or predict with this, and with `max_novelty`.")
    max_novelty: float
    accuracy: float = Field(description="On the rows that are routed.")
    accuracy_range: Bounds
    to_person: float = Field(description="The share of rows that get no label.")
    labels: int = Field(description="The cross-validated labels that it rests on.")
    audit_answers: int = Field(description="And the answers of audits.")
    warning: str | None = Field(None, description="What caution costs, where that is much.")


class PredictionRule(CutOffs):
    model_id: Id | None = Field(None, description='An id, or "newest". By default the live model.')
    threshold: Probability | None = Field(
        None, description="Call a row `positive` just when that class is at least so likely."
    )
    positive: Name | None = Field(None, description="By default the second of two classes.")


class ExportRequest(PredictionRule):
    format: Literal["csv", "jsonl", "parquet", "ris"] = "csv"
    label: Name | None = Field(None, description="Only the rows of this class, each once.")
    wait: Wait = CATCH_UP_SECONDS


class SqlRequest(PredictionRule):
    table: Name = Field(description="The table or view to score, as the database spells it.")
    dialect: Literal["postgresql", "sqlite"] = "postgresql"
    table_schema: Name | None = Field(None, alias="schema")
    ignore_guesses: bool = Field(False, description="Score each row as if it had no guess.")
    wait: Wait = CATCH_UP_SECONDS


class PredictionRequest(Request, PredictionRule):
    rows: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_BATCH)
    explain: bool = False


class Contribution(BaseModel):
    name: str
    column: str | None
    contribution: float
    text: str | None = Field(description="The word or characters that matched, if any.")


class Prediction(BaseModel):
    label: str | None = Field(description="null only where a cut-off leaves the row to a person.")
    tags: list[str] | None = Field(None, description="With tags; `label` then has them in words.")
    score: float = Field(
        description="Signed for two classes; for more, the best one's lead. It uses no guess."
    )
    novelty: float | None = Field(
        None,
        description="From 0 to 1. Of new rows like the pool's, about 5% are above 0.95. "
        "null from a model of an earlier release.",
    )
    probabilities: dict[str, float] | None = None
    explanation: list[Contribution] | None = None
    reasons: list[Contribution] | None = Field(None, description="The same, by word and column.")
    tag_reasons: dict[str, list[Contribution]] | None = Field(
        None, description="`reasons` for each tag that applies, or else for the nearest."
    )
    intercept: float | None = Field(None, description="With the explanation, it sums to `score`.")
    toward: str | None = Field(None, description="The class that contributions above 0 speak for.")
    against: str | None = Field(None, description="The class that those below 0 speak for.")


class Predictions(BaseModel):
    model_id: str
    predictions: list[Prediction]
