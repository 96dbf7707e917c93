"""Scoring rows that a caller sends."""

from dataclasses import asdict

from sparseband.model.judging import Rule
from sparseband.service.context import Context
from sparseband.service.models.portraits import portray
from sparseband.service.models.published import model_to_score_with, open_model
from sparseband.service.storage.database import expect_long_work
from sparseband.tables.records import batch_from_records
from sparseband.wire.models import Contribution, Prediction, PredictionRequest, Predictions

EXPLAINED_FEATURES = 10
FEW_ROWS = 10
SMALL_MODEL = 2000  # weights or support vectors


def predict(context: Context, session_id: str, request: PredictionRequest) -> Predictions:
    session, summary = model_to_score_with(context, session_id, request.model_id)
    model = open_model(context, session, summary)
    is_large = len(request.rows) > FEW_ROWS or summary.size > SMALL_MODEL
    if is_large or request.explain or model.featurizer.embedders:
        expect_long_work()
    batch = model.featurizer.enrich(batch_from_records(request.rows, model.featurizer.columns))
    rule = Rule(request.threshold, request.positive, request.min_confidence)
    judged = model.judge_batch(batch, rule)
    columns = {name: column.tolist() for name, column in judged.probabilities.items()}
    predictions = [
        Prediction(
            label=label,
            score=score,
            probabilities={name: column[row] for name, column in columns.items()} or None,
        )
        for row, (label, score) in enumerate(
            zip(judged.labels, judged.scores.tolist(), strict=True)
        )
    ]
    if request.explain:
        model.effects = portray(context, session, summary, model).effects
        explanations = model.explain_batch(batch, EXPLAINED_FEATURES)
        for prediction, explained in zip(predictions, explanations, strict=True):
            prediction.explanation = [Contribution(**asdict(c)) for c in explained.contributions]
            prediction.reasons = [Contribution(**asdict(c)) for c in explained.reasons]
            prediction.intercept = explained.intercept
            prediction.toward = explained.label if explained.against else model.classes_[1]
            prediction.against = explained.against or model.classes_[0]
    return Predictions(model_id=summary.id, predictions=predictions)
