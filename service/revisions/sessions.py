"""Bringing a session up to its pool's revision: all that it keeps by row follows the rows."""

from collections.abc import Mapping, Sequence
from itertools import compress
from operator import eq

import sqlalchemy as sa

from sparseband.service.audits.moves import move_draws
from sparseband.service.finding.moves import move_evidence
from sparseband.service.labeling.answers.audit import announce_if_audited
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.labeling.state.audit_votes import waiting_rows
from sparseband.service.labeling.state.holdout import hold_out
from sparseband.service.labeling.state.leases import all_leases
from sparseband.service.labeling.state.moves import heirs_of, move_answers, repoint
from sparseband.service.pools.identity import compared_of, keys_of
from sparseband.service.pools.items import block_rows, fetch_rows, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import Move, moves_of
from sparseband.service.revisions.renames import rename_items
from sparseband.service.storage.schema import leases, queue, second_looks, sessions
from sparseband.service.storage.sessions import (
    SessionRecord,
    forget_learner_state,
    session_by_key,
    update_session,
)
from sparseband.service.storage.statements import among


def sessions_on(db: sa.Connection, pool_key: int) -> Sequence[int]:
    visible = sa.select(sessions.c.key).where(
        sessions.c.pool_key == pool_key, sessions.c.id.is_not(None)
    )
    return db.scalars(visible.order_by(sessions.c.key)).all()


def follow(db: sa.Connection, session_key: int, pool: ReadyPool, has_new_rows: bool) -> None:
    """The caller holds the pool's lock. A session that had run out of rows goes on."""
    before = session = session_by_key(db, session_key, lock=True)
    if session.pool_revision == pool.revision:
        return
    session = update_session(db, session, distinct_rows=pool.distinct_rows)
    starts_afresh = pool.featurizer != session.featurizer
    for revision in range(session.pool_revision + 1, pool.revision + 1):
        session = update_session(db, session, pool_revision=revision)
        if moves := moves_of(db, pool.key, revision):
            session, starts_afresh = _move(db, session, pool, moves), True
    if has_new_rows:
        session = update_session(db, session, intake=pool.revision)
    # Epochs that are never refitted build on each other's weights, so they keep their features.
    if starts_afresh and session.can_refit:  # warm starts go by rows and by features
        session = update_session(db, session, featurizer=pool.featurizer)
        forget_learner_state(db, session)
    schedule_fit(db, before, session)
    schedule_refit(db, session)


def _move(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, moves: Sequence[Move]
) -> SessionRecord:
    moves = _as_seen(db, session, pool, moves)
    heirs = heirs_of(moves)
    move_draws(db, session, moves, heirs)  # these two keep answers as they stand now
    session = move_evidence(db, session, moves, heirs)
    repoint(db, session, queue.c.original, heirs)
    on_screen = {lease.original for lease in all_leases(db, session)}
    repoint(db, session, leases.c.original, heirs, drop_the_rest=True)
    session = move_answers(db, session, moves, heirs, on_screen, pool.merges_references)
    _forget_undone_rewrites(db, session, pool, moves)
    rename_items(db, session, moves)
    session = hold_out(db, session, waiting_rows(db, session, session.open_audit))
    announce_if_audited(db, session)
    return session


def _as_seen(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, moves: Sequence[Move]
) -> Sequence[Move]:
    """A change to columns that the session hides casts no doubt on a label."""
    rewrites = {m.old.row: m.new.row for m in moves if m.new and m.change == "rewrite"}
    unseen = _look_the_same(db, session, pool, rewrites if session.hidden_columns else {})
    return [move._replace(change="edit") if move.old.row in unseen else move for move in moves]


def _forget_undone_rewrites(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, moves: Sequence[Move]
) -> None:
    """A row that is again as it was labeled needs no second look."""
    ours = (second_looks.c.session_key == session.key) & among(second_looks.c.row, "rows")
    changed = [move.new.row for move in moves if move.new and not move.keeps_features]
    looks = db.execute(sa.select(second_looks).where(ours), {"rows": changed})
    if undone := _look_the_same(db, session, pool, {look.row: look.labeled_row for look in looks}):
        db.execute(second_looks.delete().where(ours), {"rows": undone})


def _look_the_same(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, other_versions: Mapping[int, int]
) -> set[int]:
    """The rows that this session's labelers cannot tell from their other version."""
    shown = compared_of(each for each in pool.columns if each.name not in session.hidden_columns)

    def features(rows: Sequence[int]) -> list[object]:
        batch = to_batch(pool, fetch_rows(db, pool.key, rows))
        return [key.features for key in keys_of(batch, shown)]

    pairs = list(other_versions.items())
    same: set[int] = set()
    for start in range(0, len(pairs), step := block_rows(pool)):
        rows, others = zip(*pairs[start : start + step], strict=True)
        same.update(compress(rows, map(eq, features(rows), features(others))))
    return same
