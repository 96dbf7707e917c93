"""A fit of a session with tags."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from sparseband.learner.contract import Band, Fit, Outcome, TagLabels, TagTask
from sparseband.learner.tags.epoch import TagFit, close_epoch
from sparseband.learner.tags.tagger import no_tags
from sparseband.model.classifier import Model
from sparseband.model.tags.tag_model import TagModel
from sparseband.service.fits.census import Census
from sparseband.service.fits.descriptions import describe_classes
from sparseband.service.fits.fitter import MOST_SCORES, Fitter
from sparseband.service.fits.new_kinds import close_toward_new_kinds
from sparseband.service.storage.sessions import SessionRecord, learner_settings


class TagFitter(Fitter):
    @property
    def task(self) -> TagTask:
        return TagTask(
            settings=learner_settings(self.session.settings),
            pool=self.pool,
            labels=TagLabels(*self._as_arrays(self.inputs.labels)),
            excluded=self.pool.numbers_of(self.inputs.excluded),
            queue_size=self.inputs.queue_size,
            descriptions=describe_classes(self.context, self.session),
            guesses=self.guesses,
        )

    def close(self) -> tuple[Outcome, bool]:
        return close_toward_new_kinds(self.context, self.session, self.pool, self.task, close_epoch)

    def stand_in(self, quotas: Mapping[int, Collection[int]]) -> Fit:
        task = self.task
        return close_epoch(task).fit or Fit(no_tags(task.tags), None, len(task.labels))

    @staticmethod
    def as_model(fit: Fit, like: Model, session: SessionRecord, programs: int) -> Model:
        assert isinstance(like, TagModel)
        model = TagModel(like.featurizer, fit.decision, session.classes, {}, detector=like.detector)
        model.pinned = like.pinned
        if like.guess_columns:
            model.guesses = session.require_tags().guess_columns(like.guess_columns)
        return model

    def _describe(self, fit: Fit, band: Band | None, census: Census) -> dict[str, Any]:
        """Its `movement` is one less its micro F1 against the last one."""
        assert isinstance(fit, TagFit)
        tags = self.session.classes
        census = census.thinned(1 + census.distinct.shape[0] * len(tags) // MOST_SCORES)
        called, rows, movement = census.scores(fit.decision) > 0, census.weights, None
        if previous := self._previous():
            before = census.scores(previous) > 0
            given = rows @ (called.sum(axis=1) + before.sum(axis=1))
            movement = float(rows @ np.sum(called != before, axis=1) / max(given, 1))
        report = self._report(fit, {at: tags[tag] for at, tag in fit.doubted_tags.items()})
        return {
            "movement": movement,
            "class_shares": (rows @ called / rows.sum()).tolist(),
            "report": report.model_dump(mode="json"),
        }
