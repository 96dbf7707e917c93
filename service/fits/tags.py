"""A fit of a session with tags: its inputs in the learner's terms, and what is stored of it."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparseband.learner.contract import Outcome, TagLabels, TagTask
from sparseband.learner.decision import KernelMachine, scorers_of
from sparseband.learner.tags.epoch import TagFit, close_epoch
from sparseband.model.storage import decision_to_bytes
from sparseband.service.context import Context
from sparseband.service.fits.census import take_census
from sparseband.service.fits.descriptions import describe_classes
from sparseband.service.fits.inputs import FitInputs
from sparseband.service.fits.new_kinds import close_toward_new_kinds
from sparseband.service.fits.report import MOST_DOUBTS, MOST_SCORES
from sparseband.service.guesses.tags import PoolTagGuesses
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.models.records import feature_space_of, load_decision, present_tags
from sparseband.service.pools.features import StoredPool
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.sessions import learner_settings
from sparseband.wire.models import Doubt, FitReport


def fit_tags(
    context: Context, inputs: FitInputs, pool: StoredPool, unguessed: Collection[int] = ()
) -> Outcome:
    session, question = inputs.session, inputs.session.require_tags()
    rows = pool.numbers_of([vote.original for vote in inputs.labels])
    guesses = PoolTagGuesses(
        context, pool.ready, question, session.guess_columns, inputs.programs, [*unguessed]
    )
    task = TagTask(
        learner_settings(session.settings),
        pool,
        TagLabels(rows, question.marks_of([str(vote.label) for vote in inputs.labels])),
        pool.numbers_of(inputs.excluded),
        inputs.queue_size,
        describe_classes(context, session),
        guesses if session.guess_columns or inputs.programs else None,
    )
    return close_toward_new_kinds(context, session, pool, task, close_epoch)


def tag_record(
    context: Context, inputs: FitInputs, pool: StoredPool, fit: TagFit
) -> dict[str, Any]:
    """Columns of the model. Its `movement` is one less its micro F1 against the last one."""
    session, last = inputs.session, inputs.last_model
    census = take_census(context, pool.ready, pool, len(inputs.labels))
    step = 1 + census.distinct.shape[0] * len(session.classes) // MOST_SCORES
    census = replace(census, distinct=census.distinct[::step])
    called, rows, movement = census.scores(fit.decision) > 0, census.weights, None
    if last and (present_tags(session, last), feature_space_of(session, last)) == (
        session.classes,
        session.feature_space,
    ):
        before = census.scores(load_decision(context, session, last.id)) > 0
        given = rows @ (called.sum(axis=1) + before.sum(axis=1))
        movement = float(rows @ np.sum(called != before, axis=1) / max(given, 1))
    scorers = scorers_of(fit.decision).values()
    sources = {"columns": session.guess_columns, "programs": [*inputs.programs], "weighing": None}
    return {
        "id": new_id(),
        "size": sum(len(each.indices) for each in scorers if not isinstance(each, KernelMachine)),
        "movement": movement,
        "class_shares": (rows @ called / rows.sum()).tolist(),
        "guide": fit.guide,
        "created_at": time.time(),
        "report": _report(fit, inputs.labels, session.classes).model_dump(mode="json"),
        "decision": decision_to_bytes(fit.decision),
        "guesses": sources if session.guess_columns or inputs.programs else None,
    }


def _report(fit: TagFit, labels: Sequence[Vote], tags: Sequence[str]) -> FitReport:
    report = FitReport(notes=list(fit.notes))
    for at, chance in sorted(fit.doubts.items(), key=lambda doubt: -doubt[1])[:MOST_DOUBTS]:
        item_id, label, tag = labels[at].item_id, str(labels[at].label), tags[fit.doubted_tags[at]]
        report.doubts.append(Doubt(item_id=item_id, label=label, tag=tag, chance_wrong=chance))
    if solved := fit.certificate:
        report.objective, report.duality_gap = solved.objective, solved.duality_gap
        report.converged = solved.converged
    return report
