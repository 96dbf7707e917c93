"""Who judges a row in an audit: never a model that has learned its label.

Leaving those rows out would flatter the model too, since they are the hardest. So they are
cross-validated: each goes to a stand-in, which is fitted in the same way without its fold.

A judge uses a row's guess columns, as a prediction or an export does. It never uses a program's
answer, which new rows do not have.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.learner.contract import Fit
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.storage import decision_to_bytes
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.fits.audited import load_samples
from sparseband.service.fits.inputs import FitInputs
from sparseband.service.fits.job import fitter_of
from sparseband.service.labeling.state.program_votes import answers_of, is_guess
from sparseband.service.labeling.state.votes import Vote, for_training, load_votes, verdicts
from sparseband.service.models.records import (
    DECISION_EXPANSION,
    ModelRow,
    open_model,
    present_names,
)
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.items import Blocks, StoredItem, to_batch
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.schema import events, queue
from sparseband.service.storage.sessions import SessionRecord, learner_settings, session_by_key
from sparseband.tables.batch import Batch
from sparseband.tables.names import listed

FOLDS = 5
UNSEEN = FOLDS  # in place of a fold: the model itself is the judge

Measure = Callable[[Model, Batch], Sequence[NDArray[Any]]]


def deal_folds(classes: NDArray[Any], random: np.random.Generator) -> Indices:
    """Class by class, so that no fold has all the labels of a class that has two."""
    shuffled = random.permutation(len(classes))
    return np.argsort(shuffled[np.argsort(classes[shuffled], kind="stable")], kind="stable") % FOLDS


def require_present_classes(session: SessionRecord, summary: ModelRow) -> None:
    """An audit numbers predictions by the session's classes, so a model must have no other."""
    if gone := set(filter(None, present_names(session, summary))) - set(session.classes):
        raise ConflictError(
            f"This model has the class {listed(gone)}, whose answers were undone. Use a newer one."
        )


class Judges:
    def __init__(
        self, context: Context, session: SessionRecord, summary: ModelRow, novelty: bool = False
    ) -> None:
        require_present_classes(session, summary)
        self._context, self.summary = context, summary
        self._model = open_model(context, session, summary, novelty)
        self._model.rule = Rule()  # the caller gives one, which the stand-ins must follow too
        with context.database.snapshot() as db:
            session = session_by_key(db, session.key)
            self.pool = ready_pool(context, db, session.pool_key)
            cast = for_training(load_votes(db, session.key))
            self.labels = verdicts(cast)
            self._learned = _known_by(db, session, self.labels, summary.created_at)
            self._samples = load_samples(db, session, self.labels, until=summary.created_at)
            self._quotas = _quota_rows(db, session, summary)
        self.session = replace(
            session,
            featurizer=summary.featurizer,
            dropped_columns=summary.dropped_columns,
            guess_columns=summary.guess_columns,
        )
        self._programs = answers_of(summary.programs, cast)
        classes = {vote.original: str(vote.label) for vote in self._learned}
        stream = learner_settings(session.settings).stream("folds")
        folds = deal_folds(np.array(list(classes.values())), stream)
        self._fold_of = dict(zip(classes, folds.tolist(), strict=True))
        self.version = (summary.id, len(session.class_changes), hash(tuple(self._learned)))

    def folds(self, originals: Iterable[int]) -> Indices:
        return np.array([self._fold_of.get(original, UNSEEN) for original in originals], np.intp)

    def panel(self) -> dict[int, Model]:
        return {fold: self._judge_of(fold) for fold in {UNSEEN, *self._fold_of.values()}}

    def blind_to(self, originals: Collection[int]) -> Model:
        """A stand-in that has learned neither the labels nor the guesses of these rows."""
        labels = [vote for vote in self._learned if vote.original not in originals]
        return self._as_model(self._fit(labels, originals))

    def measure(self, blocks: Blocks, measure: Measure) -> list[NDArray[Any]]:
        """Arrays with an entry for each row, as `measure` gives them for that row's judge."""
        measured = [self._measure_block(block, measure) for block in blocks]
        return [np.concatenate(parts) for parts in zip(*measured, strict=True)]

    def _measure_block(
        self, block: Sequence[StoredItem], measure: Measure
    ) -> Sequence[NDArray[Any]]:
        batch = to_batch(self.pool, block)
        arrays = measure(self._model, batch)
        folds = self.folds(item.original for item in block)
        for fold in set(folds.tolist()) - {UNSEEN}:
            places = np.flatnonzero(folds == fold)
            theirs = measure(self._judge_of(fold), batch.take(places.tolist()))
            for array, part in zip(arrays, theirs, strict=True):
                array[places] = part
        return arrays

    def _judge_of(self, fold: int) -> Model:
        if fold == UNSEEN:
            return self._model

        def load() -> tuple[Fit, int]:
            fit = self._fit([v for v in self._learned if self._fold_of[v.original] != fold])
            return fit, DECISION_EXPANSION * len(decision_to_bytes(fit.decision))

        slot, version = ("stand-ins", self.session.key), (self.version, fold)
        return self._as_model(self._context.cache.get(slot, version, load, kept=2 * FOLDS))

    def _as_model(self, fit: Fit) -> Model:
        session = self.session
        return fitter_of(session).as_model(fit, self._model, session, len(self._programs))

    def _fit(self, labels: list[Vote], unguessed: Collection[int] = ()) -> Fit:
        session, known = self.session, {vote.original for vote in labels}
        programs = {
            name: {row: label for row, label in given.items() if row in known}
            for name, given in self._programs.items()
        }
        labels = [vote for vote in labels if not (programs and is_guess(vote))]
        audited = () if unguessed else self._samples
        inputs = FitInputs(session, labels, programs, audited, unguessed=unguessed)
        pool = StoredPool(self._context, self.pool, session.feature_space)
        return fitter_of(session)(self._context, inputs, pool).stand_in(self._quotas)


def _known_by(
    db: sa.Connection, session: SessionRecord, labels: list[Vote], moment: float
) -> list[Vote]:
    """Those whose rows had a label by then, though it may have been given again since."""
    answered = sa.select(events.c.item_id).where(
        events.c.session_key == session.key, events.c.at <= moment, events.c.label.is_not(None)
    )
    item_ids = set(db.scalars(answered))
    return [vote for vote in labels if vote.item_id in item_ids]


def _quota_rows(db: sa.Connection, session: SessionRecord, model: ModelRow) -> dict[int, set[int]]:
    """What each epoch up to this model's learned from, if the schedule is fixed."""
    if session.can_refit:
        return {}
    last = model.epoch if model.sharpens_epoch is None else model.sharpens_epoch
    rows: dict[int, set[int]] = {epoch: set() for epoch in range(last + 1)}
    kept = sa.select(queue.c.epoch, queue.c.original).where(
        queue.c.session_key == session.key, queue.c.epoch <= last
    )
    for epoch, original in db.execute(kept):
        rows[epoch].add(original)
    return rows
