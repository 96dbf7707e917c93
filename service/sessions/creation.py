"""Starting a session."""

import hashlib
from collections.abc import Sequence

from sparseband.learner.strategies import strategy_for
from sparseband.service import staging
from sparseband.service.access.people import copy_people
from sparseband.service.context import Context
from sparseband.service.guesses.columns import check_columns
from sparseband.service.labeling.answers.imports import import_later_labels
from sparseband.service.labeling.answers.none_of_these import admit_none, takes_none
from sparseband.service.labeling.review.notes import store_notes
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.labeling.state import ledger
from sparseband.service.labeling.state.holdout import hold_out
from sparseband.service.labeling.state.ledger import ANSWERS_PER_STEP, Answer
from sparseband.service.labeling.state.queue import install_band
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.items import original_rows
from sparseband.service.pools.records import find_pool, find_ready_pool, ready_pool
from sparseband.service.questions.classes import ClassQuestion
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.revisions.sessions import follow
from sparseband.service.sessions.columns import answer_columns, space_without
from sparseband.service.sessions.known_labels import known_labels
from sparseband.service.sessions.tag_columns import find_tag_columns
from sparseband.service.storage.ids import unspent_id
from sparseband.service.storage.sessions import learner_settings, session_by_key
from sparseband.tables.cells.classes import Classes
from sparseband.wire.common import NONE_OF_THESE
from sparseband.wire.sessions import LearnerSettings, NewSession


def create_session(
    context: Context, pool_id: str, request: NewSession, idempotency_key: str | None
) -> str:
    """Returns its id. It stays hidden until its first band and its known labels are in."""
    digest = hashlib.sha256(request.model_dump_json().encode()).digest()
    with context.database.read() as db:
        session_id = unspent_id(db, idempotency_key)
        if staging.SESSIONS.has(db, session_id, digest):
            return session_id
        pool = find_ready_pool(context, db, pool_id)
    stored_settings = request.model_dump(include=set(LearnerSettings.model_fields))
    settings = learner_settings(stored_settings)
    strategy = strategy_for(settings)
    question = (
        TagQuestion(request.tags, [], request.tags)
        if request.tags
        else ClassQuestion(request.classes, [])
    )
    guess_columns = check_columns(
        context, pool, question, request.guess_columns, stored_settings, request.labels_column
    )
    flags, lists = find_tag_columns(context, pool, question)
    if takes_none(question, stored_settings) and not Classes(question.names).named(NONE_OF_THESE):
        question = ClassQuestion([*request.classes, NONE_OF_THESE], [])
    known = known_labels(context, pool, request, question, flags)
    giveaways = answer_columns(pool, flags, known.reader)
    known.unread = [name for name in lists if name not in (*giveaways, *guess_columns)]
    giveaways += known.unread
    dropped = space_without(context, pool, [*request.dropped_columns, *giveaways]).dropped
    space = space_without(context, pool, [*dropped, *guess_columns])
    dimension = load_featurizer(context, space).dimension if space.dropped else pool.dimension
    plan = strategy.plan(settings, dimension, len(request.names))
    band = strategy.open(settings, pool.distinct_rows, dimension)
    originals = original_rows(context, pool)
    seeds: Sequence[Answer] = known.answers
    report, audited = known.report(), known.audited_rows()

    with context.database.write() as db:
        key = staging.SESSIONS.create(
            db,
            digest=digest,
            pool_key=pool.key,
            name=request.name or pool.name,
            classes=request.names,
            tags={"first": request.tags, **known.of_tags()} if request.tags else None,
            **request.model_dump(
                include={"descriptions", "instructions", "budget", "show_guesses"}
            ),
            settings=stored_settings,
            plan=plan,
            seeding=report and report.model_dump(exclude={"summary"}),
            labels_column=known.column,
            pool_revision=pool.revision,
            seats=request.votes,
            distinct_rows=pool.distinct_rows,
            featurizer=pool.featurizer,
            dropped_columns=list(dropped),
            guess_columns=guess_columns,
        )
        session = unseeded = install_band(db, session_by_key(db, key), band, originals, epoch=0)
        session, seeds = admit_none(db, session, seeds)
        store_notes(db, session, known.notes)
        if known.reuse:
            copy_people(db, known.reuse.session_id, session)
        if audited:
            session = hold_out(db, session, audited)
    for start in range(0, len(seeds), ANSWERS_PER_STEP):
        with context.database.write_step() as db:
            session = ledger.record(db, session, seeds[start : start + ANSWERS_PER_STEP]).session
    with context.database.write() as db:
        now = ready_pool(context, db, find_pool(db, pool_id, lock=True).key)  # it may have changed
        if staging.SESSIONS.publish(db, key, session_id):
            schedule_fit(db, unseeded, session)
            follow(db, key, now, has_new_rows=False)
            if session.descriptions or session.tags or guess_columns:  # to choose the first rows
                schedule_refit(db, session)
    import_later_labels(context, key, now, pool.end)
    return session_id
