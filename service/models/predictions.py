"""Scoring rows that a caller sends."""

from collections.abc import Iterator
from typing import Any

import orjson

from sparseband.errors import LimitError
from sparseband.model.classifier import Model
from sparseband.model.tags.tag_model import TagExplanation, TagJudgements
from sparseband.service.bodies import excess_of, parse
from sparseband.service.context import Context
from sparseband.service.models.effects import effects_on_pool
from sparseband.service.models.records import open_model, require_model, rule_of
from sparseband.service.pools.files import PoolFiles
from sparseband.service.storage.sessions import find_session
from sparseband.tables.batch import Batch
from sparseband.tables.records import batch_from_records
from sparseband.wire.access import Role
from sparseband.wire.models import PredictionRequest

EXPLAINED_FEATURES = 10
MOST_VALUES = 20_000_000
MOST_CONTAINERS = 1_000_000
PROBABILITIES_PER_PART = 50_000


def predict(context: Context, session_id: str, body: bytes, role: Role) -> Iterator[bytes]:
    """The JSON of `Predictions`, in parts: with many classes it is far larger than the request."""
    if excess := excess_of(body, MOST_VALUES, MOST_CONTAINERS):
        raise LimitError(f"The rows have {excess}. Send fewer at a time.")
    request = parse(PredictionRequest, body)
    with context.database.read() as db:
        session = find_session(db, session_id)
        summary = require_model(db, session, request.model_id)
    model = open_model(context, session, summary)
    if request.explain:
        model.effects = effects_on_pool(context, session, summary, model).effects
    batch = batch_from_records(request.rows, model.featurizer.columns, model.guess_columns)
    if role != "reader":  # a reader must not learn which pictures the pool has
        files = PoolFiles(context.database, session.pool_key, model.featurizer.pictures)
        batch = files.with_vectors(batch)
    batch = model.featurizer.enrich(batch)
    opening = f'{{"model_id":"{summary.id}","predictions":['
    for number, part in enumerate(batch.split(PROBABILITIES_PER_PART // len(model.classes_))):
        listed = orjson.dumps(_predictions(model, part, request), option=orjson.OPT_SERIALIZE_NUMPY)
        yield (b"," if number else opening.encode()) + listed[1:-1]
    yield b"]}"


def _predictions(model: Model, batch: Batch, request: PredictionRequest) -> list[dict[str, Any]]:
    """Each has the fields of a `Prediction`, which would cost more to build than to score."""
    judged = model.judge_batch(batch, rule_of(request))
    novelty = [None] * len(batch) if judged.novelty is None else judged.novelty.tolist()
    columns = {name: column.tolist() for name, column in judged.probabilities.items()}
    predictions: list[dict[str, Any]] = [
        {
            "label": label,
            "score": score,
            "novelty": novelty[row],
            "probabilities": {name: column[row] for name, column in columns.items()} or None,
        }
        for row, (label, score) in enumerate(
            zip(judged.labels, judged.scores.tolist(), strict=True)
        )
    ]
    if isinstance(judged, TagJudgements):
        for prediction, tags in zip(predictions, judged.answers, strict=True):
            prediction["tags"] = tags
    if request.explain:
        explanations = model.explain_batch(batch, EXPLAINED_FEATURES)
        for prediction, explained in zip(predictions, explanations, strict=True):
            prediction["explanation"] = explained.contributions
            prediction["reasons"] = explained.reasons
            prediction["intercept"] = explained.intercept
            if isinstance(explained, TagExplanation):
                by_tag = {tag: own.reasons for tag, own in explained.by_tag.items()}
                prediction |= {"toward": explained.label, "tag_reasons": by_tag}
                continue
            prediction["toward"] = explained.label if explained.against else model.classes_[1]
            prediction["against"] = explained.against or model.classes_[0]
    return predictions
