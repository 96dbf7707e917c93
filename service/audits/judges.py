"""Who judges a row in an audit: never a model that has learned its label.

Leaving those rows out would flatter the model too, since they are the hardest. So they are
cross-validated: each goes to a stand-in, which is fitted in the same way without its fold.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.learner.contract import Fit
from sparseband.learner.epoch import close_epoch
from sparseband.model.classifier import Model
from sparseband.model.storage import decision_to_bytes
from sparseband.service.context import Context
from sparseband.service.fits.inputs import FitInputs, build_task
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state.votes import load_votes, verdicts
from sparseband.service.models.records import DECISION_EXPANSION, ModelRow, open_model
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.items import StoredItem, to_batch
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.schema import events
from sparseband.service.storage.sessions import SessionRecord, learner_settings, session_by_key
from sparseband.tables.batch import Batch

FOLDS = 5
_UNSEEN = -1  # in place of a fold

Measure = Callable[[Model, Batch], Sequence[NDArray[Any]]]


class Judges:
    def __init__(self, context: Context, session: SessionRecord, summary: ModelRow) -> None:
        self._context, self._summary = context, summary
        self._model = open_model(context, session, summary)
        by_then = sa.select(sa.func.max(events.c.number)).where(
            events.c.session_key == session.key, events.c.at <= summary.created_at
        )
        with context.database.snapshot() as db:
            session = session_by_key(db, session.key)
            self._pool = ready_pool(context, db, session.pool_key)
            # A fixed schedule's labels are chosen epoch by epoch, and cannot be fitted again.
            last_event = (db.scalar(by_then) or 0) if schedule_of(session).CAN_REFIT else 0
            votes = load_votes(db, session.key)
        self._session = session._replace(
            featurizer=summary.featurizer, dropped_columns=summary.dropped_columns
        )
        self._learned = verdicts(v for v in votes if not v.audit and v.event <= last_event)
        rows = list(dict.fromkeys(vote.original for vote in self._learned))
        folds = learner_settings(session.settings).stream("folds").permutation(len(rows)) % FOLDS
        self._fold_of = dict(zip(rows, folds.tolist(), strict=True))

    def measure(
        self, blocks: Iterable[Sequence[StoredItem]], measure: Measure
    ) -> list[NDArray[Any]]:
        """Arrays with an entry for each row, as `measure` gives them for that row's judge."""
        measured = [self._measure_block(block, measure) for block in blocks]
        return [np.concatenate(parts) for parts in zip(*measured, strict=True)]

    def _measure_block(
        self, block: Sequence[StoredItem], measure: Measure
    ) -> Sequence[NDArray[Any]]:
        batch = to_batch(self._pool, block)
        arrays = measure(self._model, batch)
        folds = np.array([self._fold_of.get(item.original, _UNSEEN) for item in block])
        for fold in set(folds.tolist()) - {_UNSEEN}:
            places = np.flatnonzero(folds == fold)
            theirs = measure(self._stand_in(fold), batch.take(places.tolist()))
            for array, part in zip(arrays, theirs, strict=True):
                array[places] = part
        return arrays

    def _stand_in(self, fold: int) -> Model:
        session = self._session
        labels = [vote for vote in self._learned if self._fold_of[vote.original] != fold]

        def load() -> tuple[Fit | None, int]:
            inputs = FitInputs(session, labels, [], [], None, None, None)
            pool = StoredPool(self._context, self._pool, session.feature_space)
            fit = close_epoch(build_task(self._context, inputs, pool)).fit
            return fit, DECISION_EXPANSION * len(decision_to_bytes(fit.decision)) if fit else 0

        version = (self._summary.id, len(session.class_changes), hash(tuple(labels)))
        fit = self._context.cache.get(("stand-ins", session.key), version, load, kept=2 * FOLDS)
        if fit is None:  # the fold has every label of one of two classes
            return self._model
        is_sharpened = self._summary.sharpens_epoch is not None
        calibration = self._model.calibration if is_sharpened else fit.calibration
        return Model(self._model.featurizer, fit.decision, session.classes, {}, calibration)
