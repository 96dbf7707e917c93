"""Fitting a model's novelty. The part that needs no labels is made once for a state of the pool."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices, Matrix, Vector
from sparseband.features.encoded import Encoded, encode
from sparseband.learner.contract import Fit
from sparseband.learner.novelty.confidence import as_if_unlabeled, confidences
from sparseband.model.novelty.detector import fit_reference, fit_scale
from sparseband.service.context import Context
from sparseband.service.pools.features import bytes_of, load_featurizer
from sparseband.service.pools.items import fetch_batch, original_rows
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import novelty_references
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.common import NONE_OF_THESE

MOST_ROWS, FEWEST_ROWS = 4500, 100
SAMPLES_IN_A_WINDOW = 5
HELD_OUT_SHARE = 1 / 3


@dataclass(frozen=True)
class FittedReference:
    content: bytes
    id: str
    pool_end: int
    rows: Indices  # those that were held out
    features: Matrix
    surprise: Vector


def reference_for(context: Context, session: SessionRecord, pool: ReadyPool) -> FittedReference:
    featurizer = load_featurizer(context, session.feature_space)
    is_plain = bool(session.settings.get("plain"))  # so its file will have no embeddings

    def encoded(rows: Indices) -> Encoded:
        return encode(featurizer, fetch_batch(context.database, pool, rows.tolist()))

    def load() -> tuple[FittedReference, int]:
        most = min(MOST_ROWS, max(pool.window_rows // SAMPLES_IN_A_WINDOW, FEWEST_ROWS))
        random, count = np.random.default_rng(0), min(most, pool.distinct_rows)
        sample = random.choice(original_rows(context, pool), count, replace=False)
        cut = int(HELD_OUT_SHARE * count)
        held_out = encoded(rows := sample[: max(cut, 1)])
        reference = fit_reference(encoded(sample[cut:]), held_out, embeddings=not is_plain)
        content, surprise = reference.to_bytes(), reference.surprise(held_out)
        name = f"{pool.end} {hashlib.sha256(content).hexdigest()[:32]}"
        fitted = FittedReference(content, name, pool.end, rows, held_out.features, surprise)
        return fitted, len(content) + bytes_of(held_out.features)

    slot = "reference", pool.key, session.feature_space.dropped, is_plain
    return context.cache.get(slot, (session.featurizer, pool.revision), load)


def novelty_record(
    reference: FittedReference, fit: Fit, classes: list[str], labeled: Collection[int]
) -> dict[str, Any]:
    """Columns of the model."""
    reading, sure = reading_of(fit, classes), None
    if reading["slope"]:
        sure = confidences(fit.decision.scores(reference.features), **reading)
        sure = as_if_unlabeled(sure, np.isin(reference.rows, list(labeled)))
    scale = fit_scale(reference.surprise, sure, **reading)
    return {"reference": reference.id, "novelty": scale.to_bytes()}


def reading_of(fit: Fit, classes: list[str]) -> dict[str, Any]:
    """What makes confidences of its scores. Between two classes, doubt says nothing of a third."""
    return {
        "slope": fit.calibration.slope if fit.calibration and len(classes) > 2 else None,
        "catch_all": classes.index(NONE_OF_THESE) if NONE_OF_THESE in classes else None,
    }


def store_reference(db: sa.Connection, session: SessionRecord, reference: FittedReference) -> None:
    key = {"session_key": session.key, "id": reference.id}
    if not db.scalar(sa.select(novelty_references.c.id).filter_by(**key)):
        new = key | {"pool_end": reference.pool_end, "content": reference.content}
        db.execute(novelty_references.insert(), new)
