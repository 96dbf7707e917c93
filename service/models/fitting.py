"""The fit job: read the labels, run the strategy outside any transaction, publish if still ours."""

import time

from sparseband.learner.epoch import close_epoch
from sparseband.model.storage import arrays_to_bytes
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.models.giveaways import find_giveaway
from sparseband.service.models.publishing import publish
from sparseband.service.models.reporting import model_record
from sparseband.service.models.tasks import build_task, read_inputs
from sparseband.service.pools.census import take_census
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import (
    SessionRecord,
    session_by_key,
    update_session,
)


def run_fit(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        inputs = read_inputs(db, claim.target)
        ready = ready_pool(context, db, inputs.session.pool_key)
        session, schedule = inputs.session, schedule_of(inputs.session)
        called_off = not schedule.can_fit(db, session)  # by an undo
    if called_off:
        with context.database.write() as db:
            jobs.end(db, claim, schedule.can_fit(db, session_by_key(db, session.key, lock=True)))
        return

    started = time.perf_counter()
    pool = StoredPool(context, ready, session.feature_space)
    task = build_task(context, inputs, pool)
    outcome = close_epoch(task)
    model, giveaway = None, None
    if outcome.fit:
        census = take_census(context, ready, pool, len(task.labels))
        model = model_record(task, outcome.fit, outcome.band, inputs.labels, census)
        giveaway = find_giveaway(context, ready, session, outcome.fit.decision, inputs.labels)
        model["report"]["notes"] += [giveaway.message] if giveaway else []
        model |= {
            "classes": session.classes,
            "class_revision": len(session.class_changes),
            "featurizer": session.featurizer,
            "dropped_columns": session.dropped_columns,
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
        if model:
            session = update_session(db, session, giveaway=giveaway and giveaway.model_dump())
        session = publish(db, session, outcome, packed_state, model, pool, inputs)
        schedule.end_fit(db, claim, session, bool(model), time.perf_counter() - started)


def _numbering(session: SessionRecord) -> object:
    return session.class_changes, session.feature_space
