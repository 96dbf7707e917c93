"""What a model does on a random sample of its pool's rows, duplicates and all."""

from dataclasses import dataclass

import numpy as np

from sparseband.model.classifier import Model
from sparseband.model.effects import Effect
from sparseband.model.effects.sample import PoolSample
from sparseband.model.effects.summary import measure_effects, typical_rows
from sparseband.service.context import Context
from sparseband.service.models.records import ModelRow, feature_space_of
from sparseband.service.pools.features import bytes_of
from sparseband.service.pools.items import block_rows, fetch_batch, live_rows
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import SessionRecord

SAMPLES_IN_A_WINDOW = 8
_SAMPLE_EXPANSION = 3  # its size in memory, with its cells, over that of its features
_BYTES_A_LEVEL = 400


@dataclass(frozen=True)
class PoolEffects:
    effects: list[Effect]
    typical_rows: dict[str, list[str]]


def effects_on_pool(
    context: Context, session: SessionRecord, summary: ModelRow, model: Model
) -> PoolEffects:
    with context.database.read() as db:
        pool = ready_pool(context, db, session.pool_key)
    classes = model.classes_.tolist()

    def take_sample() -> tuple[PoolSample, int]:
        rows = min(block_rows(pool), max(pool.window_rows // SAMPLES_IN_A_WINDOW, 100))
        batch = fetch_batch(context.database, pool, sample_rows(context, pool, rows))
        sample = PoolSample(model.featurizer, batch)
        of_words = (part for each in sample.lexicons for part in (each.features, each.own))
        return sample, _SAMPLE_EXPANSION * sum(map(bytes_of, [sample.features, *of_words]))

    def measure() -> tuple[PoolEffects, int]:
        version = feature_space_of(session, summary), pool.revision
        sample = context.cache.get(("sample", pool.key), version, take_sample, kept=2)
        effects = measure_effects(model.decision, classes, sample)
        size = _BYTES_A_LEVEL * (len(classes) + sum(len(effect.levels) for effect in effects))
        return PoolEffects(effects, typical_rows(model.decision, classes, sample)), size

    return context.cache.get(
        ("effects", session.key), (summary.id, pool.revision, *classes), measure, kept=2
    )


def sample_rows(context: Context, pool: ReadyPool, most: int) -> list[int]:
    """In a random order, which is always the same."""
    random, count = np.random.default_rng(0), min(pool.rows, most)
    return list(map(int, random.choice(live_rows(context, pool), count, replace=False)))
