"""Who judges a row in an audit: never a model that has learned its label.

Leaving those rows out would flatter the model too, since they are the hardest. So they are
cross-validated: each goes to a stand-in, which is fitted in the same way without its fold.

A judge uses a row's guess columns, as a prediction or an export does. It never uses a program's
answer, which new rows do not have.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.learner.calibration import Calibration
from sparseband.learner.contract import Fit
from sparseband.learner.decision import Halfspace, Multiclass, margins
from sparseband.learner.epoch import close_epoch
from sparseband.learner.tags.tagger import no_tags
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Judgements, Rule
from sparseband.model.guesses import Weighing
from sparseband.model.storage import decision_to_bytes
from sparseband.model.tags.tag_model import TagModel
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.fits.audited import load_samples, with_audits
from sparseband.service.fits.inputs import FitInputs, build_task
from sparseband.service.fits.novelty import reading_of
from sparseband.service.fits.tags import fit_tags
from sparseband.service.guesses.columns import columns_of
from sparseband.service.guesses.sources import Without
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state.program_votes import answers_by_program, is_guess
from sparseband.service.labeling.state.votes import Vote, for_training, load_votes, verdicts
from sparseband.service.models.records import (
    DECISION_EXPANSION,
    ModelRow,
    open_model,
    present_classes,
)
from sparseband.service.models.tags import stand_in
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.items import StoredItem, to_batch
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


class _Judge(Model):
    """An audit sorts rows by their scores, so these must say how sure it is with the guesses."""

    @classmethod
    def of(cls, model: Model) -> Self:
        parts = model.featurizer, model.decision, model.classes_.tolist(), model.about
        return cls(*parts, model.calibration, weighing=model.weighing, detector=model.detector)

    def judge_batch(self, batch: Batch, rule: Rule, answers: Indices | None = None) -> Judgements:
        judged = super().judge_batch(batch, rule, answers)
        if not (self.guess_columns and judged.probabilities):
            return judged
        odds = np.log(np.maximum(np.column_stack([*judged.probabilities.values()]), 1e-300))
        return replace(
            judged, scores=odds[:, 1] - odds[:, 0] if odds.shape[1] == 2 else margins(odds)
        )


def require_present_classes(session: SessionRecord, summary: ModelRow) -> None:
    """An audit numbers predictions by the session's classes, so a model must have no other."""
    if not session.tags and (gone := set(present_classes(session, summary)) - set(session.classes)):
        raise ConflictError(
            f"This model has the class {listed(gone)}, whose answers were undone. Use a newer one."
        )


class Judges:
    def __init__(
        self, context: Context, session: SessionRecord, summary: ModelRow, novelty: bool = False
    ) -> None:
        require_present_classes(session, summary)
        self._context = context
        opened = summary if novelty else summary._replace(reference=None)
        self._model = open_model(context, session, opened)
        self._model = self._model if session.tags else _Judge.of(self._model)
        with context.database.snapshot() as db:
            session = session_by_key(db, session.key)
            self._pool = ready_pool(context, db, session.pool_key)
            cast = for_training(load_votes(db, session.key))
            labels = verdicts(cast)
            self._learned = _known_by(db, session, labels, summary.created_at)
            self._samples = load_samples(db, session, labels, until=summary.created_at)
            self._quotas = _quota_rows(db, session, summary)
        self._session = session._replace(
            featurizer=summary.featurizer,
            dropped_columns=summary.dropped_columns,
            guess_columns=summary.guess_columns,
        )
        answers = answers_by_program(cast) if summary.programs else {}
        self._programs = {name: answers.get(name, {}) for name in summary.programs}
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
        fit = self._fit([v for v in self._learned if v.original not in originals], originals)
        classes = self._session.classes
        if self._session.tags:
            return TagModel(self._model.featurizer, fit.decision, classes, {})
        return Model(self._model.featurizer, fit.decision, classes, {}, fit.calibration)

    def _judge_of(self, fold: int) -> Model:
        if fold == UNSEEN:
            return self._model

        def load() -> tuple[Fit, int]:
            fit = self._fit([v for v in self._learned if self._fold_of[v.original] != fold])
            return fit, DECISION_EXPANSION * len(decision_to_bytes(fit.decision))

        slot = ("stand-ins", self._session.key)
        fit = self._context.cache.get(slot, (self.version, fold), load, kept=2 * FOLDS)
        session = self._session
        if isinstance(self._model, TagModel):
            return stand_in(self._model, session, fit.decision)
        weighing = (
            Weighing(columns_of(session), len(self._programs), fit.trust) if fit.trust else None
        )
        detector = self._model.detector
        scale = detector and detector.scale.model_copy(update=reading_of(fit, session.classes))
        return _Judge(
            self._model.featurizer,
            fit.decision,
            session.classes,
            {},
            fit.calibration,
            weighing=weighing,
            detector=detector and detector.model_copy(update={"scale": scale}),
        )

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
        folds = self.folds(item.original for item in block)
        for fold in set(folds.tolist()) - {UNSEEN}:
            places = np.flatnonzero(folds == fold)
            theirs = measure(self._judge_of(fold), batch.take(places.tolist()))
            for array, part in zip(arrays, theirs, strict=True):
                array[places] = part
        return arrays

    def _fit(self, labels: list[Vote], unguessed: Collection[int] = ()) -> Fit:
        """A fixed schedule is gone through again, each epoch on the rows that it had."""
        session, fit = self._session, None
        pool = StoredPool(self._context, self._pool, session.feature_space)
        known = {vote.original for vote in labels}
        programs = {
            name: {row: label for row, label in given.items() if row in known}
            for name, given in self._programs.items()
        }
        labels = [vote for vote in labels if not (programs and is_guess(vote))]
        if session.tags:
            inputs = FitInputs(session, labels, [], [], None, None, None, programs)
            fit = fit_tags(self._context, inputs, pool, unguessed).fit
            return fit or Fit(no_tags(len(session.classes)), None, len(labels))
        for epoch, rows in self._quotas.items() or [(session.epoch, None)]:
            drawn = None if rows is None else [vote for vote in labels if vote.original in rows]
            inputs = FitInputs(session, labels, [], [], drawn, None, None, programs)
            task = replace(build_task(self._context, inputs, pool), epoch=epoch)
            if task.guesses and unguessed:
                task = replace(
                    task, guesses=Without(task.guesses, pool.numbers_among([*unguessed]))
                )
            fit = close_epoch(replace(task, previous=fit.decision if fit else None)).fit or fit
        if fit is None:
            return _always_the_commonest(task.labels.classes, task.classes)
        return fit if unguessed else with_audits(fit, self._samples, pool, session.classes)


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
    if schedule_of(session).CAN_REFIT:
        return {}
    last = model.epoch if model.sharpens_epoch is None else model.sharpens_epoch
    rows: dict[int, set[int]] = {epoch: set() for epoch in range(last + 1)}
    kept = sa.select(queue.c.epoch, queue.c.original).where(
        queue.c.session_key == session.key, queue.c.epoch <= last
    )
    for epoch, original in db.execute(kept):
        rows[epoch].add(original)
    return rows


def _always_the_commonest(classes: Indices, count: int) -> Fit:
    """All that labels which give no model can teach, with Laplace's rule for how sure it is."""
    sizes = np.bincount(classes, minlength=count) + 1
    scorers = [Halfspace(np.empty(0, np.intp), np.empty(0), math.log(n / sizes[0])) for n in sizes]
    decision = scorers[1] if count == 2 else Multiclass(tuple(scorers))
    return Fit(decision, None, len(classes), calibration=Calibration(1.0))
