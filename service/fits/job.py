"""The fit job: read the labels, run the strategy outside any transaction, publish if still ours."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from sparseband.learner.contract import Outcome
from sparseband.learner.epoch import close_epoch
from sparseband.learner.tags.epoch import TagFit
from sparseband.model.storage import arrays_to_bytes
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.fits.audited import Sample, load_samples, with_audits
from sparseband.service.fits.census import take_census
from sparseband.service.fits.guesses import doubted_answers, weighing_record
from sparseband.service.fits.inputs import FitInputs, build_task, read_inputs
from sparseband.service.fits.leakage import find_giveaway
from sparseband.service.fits.new_kinds import close_toward_new_kinds
from sparseband.service.fits.novelty import novelty_record, reference_for, store_reference
from sparseband.service.fits.renewal import renew_features
from sparseband.service.fits.report import model_record
from sparseband.service.fits.shortlists import request_scan_if_due
from sparseband.service.fits.tags import fit_tags, tag_record
from sparseband.service.jobs import Claim
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state.queue import install_band
from sparseband.service.outbox import announce_if_finished, announce_model
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.schema import learner_states, models
from sparseband.service.storage.sessions import (
    SessionRecord,
    session_by_key,
    update_session,
)
from sparseband.service.storage.statements import upsert


def run_fit(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        inputs = read_inputs(db, claim.target)
        ready = ready_pool(context, db, inputs.session.pool_key)
        session, schedule = inputs.session, schedule_of(inputs.session)
        samples = load_samples(db, session, [*inputs.labels, *inputs.program_labels])
        called_off = not schedule.can_fit(db, session)  # by an undo
    if called_off:
        with context.database.write() as db:
            jobs.end(db, claim, schedule.can_fit(db, session_by_key(db, session.key, lock=True)))
        return
    if renew_features(context, ready, inputs):
        run_fit(context, claim)
        return

    started = time.perf_counter()
    pool = StoredPool(
        context, ready, session.feature_space, jobs.progress_of(context.database, claim)
    )
    fit_question = _fit_tags if session.tags else partial(_fit_classes, samples=samples)
    outcome, model = fit_question(context, inputs, pool)
    giveaway, reference = None, None
    if (fit := outcome.fit) and model:
        giveaway = find_giveaway(context, ready, session, fit.decision, inputs.labels)
        model["report"]["notes"] += [giveaway.message] if giveaway else []
        reference = reference_for(context, session, ready)
        labeled = [vote.original for vote in inputs.labels]
        model |= novelty_record(reference, fit, session.classes, labeled) | {
            "labels_used": fit.labels_used + len(inputs.program_labels),
            "classes": session.classes,
            "class_revision": len(session.class_changes),
            "featurizer": session.featurizer,
            "dropped_columns": session.hidden_columns,
            "pool_revision": session.pool_revision,
            "labeled": session.labeled,
            "fit_seconds": time.perf_counter() - started,
        }
    packed_state = arrays_to_bytes(outcome.state)  # which is too slow to do under the lock

    with context.database.write() as db:
        session = session_by_key(db, session.key, lock=True)
        corrected_meanwhile = jobs.renew(db, claim)
        renumbered = _numbering(session) != _numbering(inputs.session)
        if renumbered or (corrected_meanwhile and not schedule.CAN_REFIT):
            jobs.end(db, claim, again=True)
            return
        if schedule.CAN_REFIT and session.pool_revision != ready.revision:
            packed_state = arrays_to_bytes({})  # its rows may be numbered otherwise by now
        if reference:
            store_reference(db, session, reference)
            session = update_session(db, session, giveaway=giveaway and giveaway.model_dump())
        session = _publish(db, session, outcome, packed_state, model, pool, inputs)
        schedule.end_fit(db, claim, session, bool(model), time.perf_counter() - started)


def _fit_classes(
    context: Context, inputs: FitInputs, pool: StoredPool, samples: list[Sample]
) -> tuple[Outcome, dict[str, Any] | None]:
    """With the columns of its model, if it has one."""
    session, task = inputs.session, build_task(context, inputs, pool)
    outcome = close_toward_new_kinds(context, session, pool, task, close_epoch)
    if outcome.fit is None:
        return outcome, None
    census = take_census(context, pool.ready, pool, len(task.labels))
    fit = with_audits(outcome.fit, samples, pool, session.classes)
    doubted = doubted_answers(task, fit, pool, inputs.program_labels, session.classes)
    model = model_record(task, fit, outcome.band, inputs.labels, census, doubted)
    model["guesses"] = weighing_record(session, inputs.programs, fit)
    return replace(outcome, fit=fit), model


def _fit_tags(
    context: Context, inputs: FitInputs, pool: StoredPool
) -> tuple[Outcome, dict[str, Any] | None]:
    outcome = fit_tags(context, inputs, pool)
    fit = outcome.fit
    return outcome, tag_record(context, inputs, pool, fit) if isinstance(fit, TagFit) else None


def _numbering(session: SessionRecord) -> object:
    return session.class_changes, session.feature_space, session.guess_columns


def _publish(
    db: sa.Connection,
    session: SessionRecord,
    outcome: Outcome,
    packed_state: bytes,
    model: dict[str, Any] | None,
    pool: StoredPool,
    inputs: FitInputs,
) -> SessionRecord:
    """The model, the learner's state and the next band appear together or not at all."""
    before = session
    if model:
        db.execute(models.insert(), {"session_key": session.key, "epoch": session.epoch, **model})
        schedule_of(session).close_epoch(db, session, inputs.quota_labels or [])
    state = {"content": packed_state}
    stored = upsert(db, learner_states).values(session_key=session.key, **state)
    db.execute(stored.on_conflict_do_update(index_elements=["session_key"], set_=state))
    session = update_session(
        db,
        session,
        warning=outcome.warning if model else _stale(inputs) or outcome.warning,
        classes_met=inputs.classes_met,
        ended=outcome.band is None,
        labeled_at_fit=session.labeled,
    )
    if outcome.band is not None:
        epoch = session.epoch + bool(model)
        session = install_band(db, session, outcome.band, pool.originals, epoch)
    request_scan_if_due(db, session, outcome.state)
    if model:
        announce_model(db, session, model["id"])
    announce_if_finished(db, before, session)
    return session


def _stale(inputs: FitInputs) -> str | None:
    if inputs.last_model is None or len(inputs.classes_met) > 1:
        return None
    if inputs.session.tags:
        return "The model is out of date: it rests on answers that have since changed. Tag a row."
    missing = next(name for name in inputs.session.classes if name not in inputs.classes_met)
    return (
        "The model is out of date: it rests on labels that have since changed, and a new one "
        f"needs two classes. Label an example of {missing!r}."
    )
