"""The columns that `sparseband predict` puts beside a table's own."""

from dataclasses import replace

from sparseband.model.classifier import Model
from sparseband.model.explanation import Contribution
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Cell, Column

EXPLAINED_FEATURES = 5

_PREDICTION = Column(name="sparseband_prediction", kind="text")
_SCORE = Column(name="sparseband_score", kind="number")
_EXPLANATION = Column(name="sparseband_explanation", kind="text")
# Dropped from the input: an earlier model's explanations must not stand beside new predictions.
PREDICTION_NAMES = frozenset({_PREDICTION.name, _SCORE.name, _EXPLANATION.name})


def prediction_columns(explain: bool) -> list[Column]:
    return [_PREDICTION, _SCORE, _EXPLANATION] if explain else [_PREDICTION, _SCORE]


def with_predictions(model: Model, batch: Batch, explain: bool) -> Batch:
    enriched = model.featurizer.enrich(batch)
    scores = model.score_batch(enriched)
    cells: dict[str, list[Cell]] = {
        _PREDICTION.name: model.classify(scores).tolist(),
        _SCORE.name: scores.tolist(),
    }
    if explain:
        explained = model.explain_batch(enriched, EXPLAINED_FEATURES)
        cells[_EXPLANATION.name] = [_as_text(row, model.decision.intercept) for row in explained]
    return replace(batch, cells=batch.cells | cells)


def _as_text(contributions: list[Contribution], intercept: float) -> str:
    parts = [f"{part.name} {part.contribution:+.3g}" for part in contributions]
    return "; ".join([*parts, f"intercept {intercept:+.3g}"])
