"""The fit job: read the labels, run the strategy outside any transaction, publish if still ours."""

import time
from typing import Any

import sqlalchemy as sa

from sparseband.learner.contract import Outcome
from sparseband.model.storage import arrays_to_bytes
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.fits.classes import ClassFitter
from sparseband.service.fits.fitter import Fitter
from sparseband.service.fits.inputs import FitInputs, read_inputs
from sparseband.service.fits.leakage import find_giveaway
from sparseband.service.fits.novelty import novelty_record, reference_for, store_reference
from sparseband.service.fits.renewal import renew_features
from sparseband.service.fits.shortlists import request_scan_if_due
from sparseband.service.fits.tags import TagFitter
from sparseband.service.jobs import Claim
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state.queue import install_band, replace_queue
from sparseband.service.outbox import announce_if_finished, announce_model
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.schema import models
from sparseband.service.storage.sessions import (
    SessionRecord,
    session_by_key,
    store_learner_state,
    update_session,
)


def run_fit(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        inputs = read_inputs(db, claim.target)
        ready = ready_pool(context, db, inputs.session.pool_key)
        session = inputs.session
        called_off = not schedule_of(db, session).can_fit()  # by an undo
    if called_off:
        with context.database.write() as db:
            session = session_by_key(db, session.key, lock=True)
            jobs.end(db, claim, again=schedule_of(db, session).can_fit())
        return
    if renew_features(context, ready, inputs):
        run_fit(context, claim)
        return

    started = time.perf_counter()
    pool = StoredPool(
        context, ready, session.feature_space, jobs.progress_of(context.database, claim)
    )
    fitter = fitter_of(session)(context, inputs, pool)
    outcome, seeks_new_kinds = fitter.close()
    model, giveaway, reference = None, None, None
    if fit := outcome.fit:
        model = fitter.record(fit, outcome.band)
        giveaway = find_giveaway(context, ready, session, fit.decision, inputs.labels)
        model["report"]["notes"] += [giveaway.message] if giveaway else []
        reference = reference_for(context, session, ready)
        labeled = [vote.original for vote in inputs.labels]
        model |= novelty_record(reference, fit, session.classes, labeled)
        model["fit_seconds"] = time.perf_counter() - started
    packed_state = arrays_to_bytes(outcome.state)  # which is too slow to do under the lock

    with context.database.write() as db:
        session = session_by_key(db, session.key, lock=True)
        corrected_meanwhile = jobs.renew(db, claim)
        renumbered = _numbering(session) != _numbering(inputs.session)
        if renumbered or (corrected_meanwhile and not session.can_refit):
            jobs.end(db, claim, again=True)
            return
        if session.can_refit and session.pool_revision != ready.revision:
            packed_state = arrays_to_bytes({})  # its rows may be numbered otherwise by now
        if reference:
            store_reference(db, session, reference)
            session = update_session(db, session, giveaway=giveaway and giveaway.model_dump())
        store_learner_state(db, session, packed_state)
        session = _publish(db, session, outcome, seeks_new_kinds, model, pool, inputs)
        schedule_of(db, session).end_fit(claim, bool(model), time.perf_counter() - started)


def fitter_of(session: SessionRecord) -> type[Fitter]:
    return TagFitter if session.tags else ClassFitter


def _numbering(session: SessionRecord) -> object:
    return session.class_changes, session.feature_space, session.guess_columns


def _publish(
    db: sa.Connection,
    session: SessionRecord,
    outcome: Outcome,
    seeks_new_kinds: bool,
    model: dict[str, Any] | None,
    pool: StoredPool,
    inputs: FitInputs,
) -> SessionRecord:
    """The model, the learner's state and the next band appear together or not at all."""
    before = session
    if model:
        db.execute(models.insert(), {"session_key": session.key, "epoch": session.epoch, **model})
        # A closed epoch keeps only the rows of its quota, which a correction looks up.
        learned = [vote.original for vote in inputs.quota_labels or ()]
        replace_queue(db, session, learned, inside=len(learned))
    session = update_session(
        db,
        session,
        warning=outcome.warning if model else _stale(inputs) or outcome.warning,
        at_chance=bool(outcome.fit and outcome.fit.at_chance),
        seeks_new_kinds=seeks_new_kinds,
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
