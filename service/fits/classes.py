"""A fit of a session with classes."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sparseband.arrays import Scores, Vector
from sparseband.learner.calibration import Calibration
from sparseband.learner.contract import Band, Fit, Labels, Outcome, Task
from sparseband.learner.decision import Halfspace, Multiclass, classify, kernel_of, margins
from sparseband.learner.epoch import close_epoch
from sparseband.model.classifier import Model
from sparseband.model.storage import arrays_from_bytes
from sparseband.service.fits.audited import recalibrated, votes_of
from sparseband.service.fits.census import Census
from sparseband.service.fits.descriptions import describe_classes
from sparseband.service.fits.fitter import MOST_DOUBTS, MOST_SCORES, Fitter, weighing_of
from sparseband.service.fits.new_kinds import close_toward_new_kinds
from sparseband.service.fits.novelty import reading_of
from sparseband.service.fits.shortlists import load_shortlist
from sparseband.service.storage.sessions import SessionRecord, learner_settings
from sparseband.wire.models import Doubt, Histogram

HISTOGRAM_BINS = 40
MOST_KERNEL_ROWS = 5000  # that are scored, since a kernel is dear to evaluate
MOST_EXAMINED = 2000  # of programs' answers, the newest. Review ranks them all


class ClassFitter(Fitter):
    @cached_property
    def task(self) -> Task:
        session, inputs, last = self.session, self.inputs, self.inputs.last_model
        # What was learned from other sources of guesses is no place to start from.
        sources = session.guess_columns, [*inputs.programs]
        has_same_sources = last and (last.guess_columns, last.programs) == sources
        previous = self._previous() if has_same_sources else None
        state = inputs.state if previous or not last else None
        return Task(
            settings=learner_settings(session.settings),
            pool=self.pool,
            epoch=session.epoch,
            labels=Labels(*self._as_arrays(inputs.labels)),
            excluded=self.pool.numbers_of(inputs.excluded),
            previous=previous,
            state=arrays_from_bytes(state) if state else {},
            drawn=None if (own := inputs.quota_labels) is None else Labels(*self._as_arrays(own)),
            queue_size=inputs.queue_size,
            classes=len(session.classes),
            descriptions=describe_classes(self.context, session),
            shortlist=load_shortlist(self.context, session, self.pool),
            guesses=self.guesses,
        )

    def close(self) -> tuple[Outcome, bool]:
        outcome, is_steered = close_toward_new_kinds(
            self.context, self.session, self.pool, self.task, close_epoch
        )
        return replace(outcome, fit=outcome.fit and self._with_audits(outcome.fit)), is_steered

    def stand_in(self, quotas: Mapping[int, Collection[int]]) -> Fit:
        """A fixed schedule is gone through again, each epoch on the rows that it had."""
        fit = None if quotas else close_epoch(self.task).fit
        for epoch, rows in quotas.items():
            drawn = Labels(*self._as_arrays([v for v in self.inputs.labels if v.original in rows]))
            last = fit.decision if fit else None
            fit = (
                close_epoch(replace(self.task, epoch=epoch, drawn=drawn, previous=last)).fit or fit
            )
        return self._with_audits(fit) if fit else _always_the_commonest(self.task)

    @staticmethod
    def as_model(fit: Fit, like: Model, session: SessionRecord, programs: int) -> Model:
        model = Model(like.featurizer, fit.decision, session.classes, {}, fit.calibration)
        model.weighing = weighing_of(fit, session, programs)
        if detector := like.detector:
            scale = detector.scale.model_copy(update=reading_of(fit, session.classes))
            model.detector = detector.model_copy(update={"scale": scale})
        return model

    def _with_audits(self, fit: Fit) -> Fit:
        if not (samples := self.inputs.audited) or fit.calibration is None:
            return fit
        scores = fit.decision.scores(self.pool.take(self._as_arrays(votes_of(samples))[0]))
        return replace(
            fit, calibration=recalibrated(fit.calibration, scores, samples, self.session)
        )

    def _describe(self, fit: Fit, band: Band | None, census: Census) -> dict[str, Any]:
        task, sampled = self.task, census.distinct.shape[0]
        if kernel_of(fit.decision):
            census = census.thinned(1 + sampled // MOST_KERNEL_ROWS)
        elif sampled < census.distinct_rows:  # so the rows are a sample anyway
            census = census.thinned(1 + sampled * task.classes // MOST_SCORES)
        scores, rows = census.scores(fit.decision), census.weights
        if not np.isfinite(margins(scores)).all():
            raise ArithmeticError("the fit diverged, so the last model stays in place")
        called, movement = classify(scores), None
        if task.previous:
            moved = called != classify(census.scores(task.previous))
            movement = float(np.average(moved, weights=rows))
        by_class = np.bincount(called, rows, minlength=task.classes)
        report = self._report(fit, {})
        report.noise_rate, report.scores = fit.noise_rate, _histogram(scores, rows)
        report.sparsity_cost, report.size_costs = fit.sparsity_cost, fit.size_costs
        doubts = [*report.doubts, *self._doubted_answers(fit)]
        report.doubts = sorted(doubts, key=lambda doubt: -doubt.chance_wrong)[:MOST_DOUBTS]
        return {
            "movement": movement,
            "class_shares": (by_class / by_class.sum()).tolist(),
            "band": band.half_width if band else None,
            "report": report.model_dump(mode="json"),
        }

    def _doubted_answers(self, fit: Fit) -> list[Doubt]:
        """Of the programs' labels that are in force, those that are likelier wrong than right."""
        answers = self.inputs.program_labels[-MOST_EXAMINED:]
        if not (answers and self.guesses and fit.calibration):
            return []
        rows, given = self._as_arrays(answers)
        own = fit.calibration.probabilities(fit.decision.scores(self.pool.take(rows)))
        weighed = fit.trust.probabilities(own, self.guesses.of(rows)) if fit.trust else own
        wrong = 1 - weighed[np.arange(len(rows)), given]
        return [
            Doubt(item_id=vote.item_id, label=str(vote.label), chance_wrong=chance)
            for vote, chance in zip(answers, wrong.tolist(), strict=True)
            if chance > 0.5
        ]


def _always_the_commonest(task: Task) -> Fit:
    """All that labels which give no model can teach, with Laplace's rule for how sure it is."""
    sizes = np.bincount(task.labels.classes, minlength=task.classes) + 1
    scorers = [Halfspace(np.empty(0, np.intp), np.empty(0), math.log(n / sizes[0])) for n in sizes]
    decision = scorers[1] if task.classes == 2 else Multiclass(tuple(scorers))
    return Fit(decision, None, len(task.labels), calibration=Calibration(1.0))


def _histogram(scores: Scores, rows: Vector) -> Histogram:
    """The range takes in the boundary, and the outer bins take in the outliers."""
    scores = scores if scores.ndim == 1 else margins(scores)
    low, high = np.quantile(scores, [0.002, 0.998])
    low, high = min(low, 0.0), max(high, 0.0)
    counts, edges = np.histogram(
        np.clip(scores, low, high), HISTOGRAM_BINS, (low, high), weights=rows
    )
    return Histogram(edges=edges.tolist(), counts=np.rint(counts).astype(int).tolist())
