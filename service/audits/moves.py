"""Keeping audits true when rows that they drew are edited or removed.

An audit speaks of the pool as it was at the draw. So such a row keeps the answer that it had, and
one that had none counts as skipped: what the model judged can no longer be asked about. If it comes
back as it was while the audit is open, it is asked after all.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.classes import Reply
from sparseband.service.audits.records import AuditRecord, load_audits
from sparseband.service.labeling.state import leases
from sparseband.service.labeling.state.moves import Heirs
from sparseband.service.pools.versions import Move, RemovedPlace
from sparseband.service.storage.schema import audit_draws, audit_replies
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import among, upsert
from sparseband.wire.audits import MOST_DRAWS


def move_draws(
    db: sa.Connection, session: SessionRecord, moves: Sequence[Move], heirs: Heirs
) -> None:
    """Call this before the answers move."""
    by_row = {move.old.row: move for move in moves if move.change != "unrelated"}
    for audit in load_audits(db, session):
        if audit.strata and not audit.kept:
            _move(db, session, audit, by_row, heirs)


def _move(
    db: sa.Connection,
    session: SessionRecord,
    audit: AuditRecord,
    moves: dict[int, Move],
    heirs: Heirs,
) -> None:
    sample, changes, originals, closed = load_answers(db, session, audit, MOST_DRAWS), [], {}, set()
    for draw, reply in zip(sample.draws, sample.replies, strict=True):
        if not audit.ended and reply.answer == "skipped" and _is_back(moves.get(draw.row)):
            draw = draw._replace(kept=None)
        if not (move := moves.get(draw.original if draw.kept else draw.row)):
            continue
        # A kept draw still follows its row, so that training on the audit finds the answers.
        original = move.new.original if move.new else heirs.get(draw.original) or draw.original
        change: dict[str, object] = {"row": draw.row, "original": original, "kept": draw.kept}
        if move.new and move.keeps_features and not draw.kept:
            change["row"] = move.new.row
            originals[draw.original] = original
        elif not draw.kept:
            change["kept"] = Reply("skipped") if reply.answer is None else reply
            closed.add(draw.original)
        changes.append(change | {"at": draw.position})
    if changes:
        this = (audit_draws.c.audit_key == audit.key) & (
            audit_draws.c.position == sa.bindparam("at")
        )
        db.execute(audit_draws.update().where(this), changes)
    if audit.key == session.open_audit:
        leases.end_all_on(db, session, closed - originals.keys(), audit=True)
    replied = sa.select(audit_replies).where(
        audit_replies.c.audit_key == audit.key, among(audit_replies.c.original, "rows")
    )
    if replies := db.execute(replied, {"rows": originals}).all():
        again = [reply._asdict() | {"original": originals[reply.original]} for reply in replies]
        db.execute(upsert(db, audit_replies).on_conflict_do_nothing(), again)


def _is_back(move: Move | None) -> bool:
    return move is not None and isinstance(move.old, RemovedPlace) and move.keeps_features
