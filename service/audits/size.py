"""How large an audit should be, given that training loses the rows that it holds out."""

import sqlalchemy as sa

from sparseband.service.audits.classes import AuditAnswers
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.audits import FEWEST_DRAWS

USUAL_SIZE = 100
TARGETED_SIZE = 200

ROWS_PER_DRAW = 3


def suggested_size(session: SessionRecord, targeted: bool = False) -> int:
    each = session.question.draws_per_name
    wanted = TARGETED_SIZE if targeted else max(USUAL_SIZE, each * len(session.classes))
    return max(FEWEST_DRAWS, min(wanted, session.distinct_rows // ROWS_PER_DRAW))


def holdout_warning(db: sa.Connection, session: SessionRecord, sample: AuditAnswers) -> str | None:
    """Given where an audit takes more of the unlabeled rows than it leaves."""
    held = len(held_among(db, session, {draw.original for draw in sample.draws}))
    left = session.rows_left
    if held <= left or session.ended or session.budget_spent:
        return None
    return (
        f"This audit holds out {held:,} of the {held + left:,} rows that were left to train on, "
        "and no model learns from them. Cancel it to give them back."
    )
