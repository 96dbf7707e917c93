"""Keeping a screening's evidence true when rows are edited or removed.

Evidence follows a row through a small edit. A row that is gone can only weaken it, and one that
could never have been drawn starts it afresh.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.model.storage import arrays_from_bytes
from sparseband.service.labeling.state.moves import Heirs, repoint
from sparseband.service.labeling.state.votes import load_removed_votes, load_votes, verdicts
from sparseband.service.pools.versions import Move
from sparseband.service.storage.schema import check_rows, checks, draws
from sparseband.service.storage.sessions import SessionRecord, update_session
from sparseband.service.storage.statements import among


def move_evidence(
    db: sa.Connection, session: SessionRecord, moves: Sequence[Move], heirs: Heirs
) -> SessionRecord:
    """Call this before the answers move."""
    if not session.finds:
        return session
    old_rows = {row for move in moves for row in (move.old.row, move.old.original)}
    votes = load_votes(db, session.key, old_rows) + load_removed_votes(db, session.key, old_rows)
    lost = {row for row, heir in heirs.items() if heir is None}
    positives = {vote.original for vote in verdicts(votes) if vote.label == session.classes[1]}
    ours = (draws.c.session_key == session.key) & among(draws.c.original, "rows")
    db.execute(draws.update().where(ours).values(lost_positive=True), {"rows": lost & positives})
    db.execute(draws.delete().where(ours), {"rows": lost - positives})
    repoint(db, session, draws.c.original, heirs)
    repoint(db, session, check_rows.c.original, heirs)
    _move_populations(db, session, heirs)
    answered = {vote.row for vote in votes}
    read = {
        m.new.original for m in moves if m.new and m.old.row in answered and m.change != "unrelated"
    }
    originals = {move.new.row for move in moves if move.new and move.new.row == move.new.original}
    if originals - read - set(heirs.values()):
        return update_session(db, session, intake=session.pool_revision)
    return session


def _move_populations(db: sa.Connection, session: SessionRecord, heirs: Heirs) -> None:
    ours = checks.c.session_key == session.key
    for check in db.execute(sa.select(checks).where(ours)).all():
        left_out = set(arrays_from_bytes(check.left_out)["rows"].tolist())
        moved_in = set(check.moved_in)
        members = {r for r in heirs if r in moved_in or (r <= check.last_row and r not in left_out)}
        going_on = {heir for row in members if (heir := heirs[row]) is not None}
        changes = {
            "moved_in": sorted(moved_in - members | going_on),
            "lost": check.lost + len(members) - len(going_on),
        }
        db.execute(checks.update().where(ours, checks.c.number == check.number).values(changes))
