"""Mark the tokens of programs and the answers that were restored, and count each session's ties."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

# So that a program with a token of its own goes on under the same key.
_MARK_PROGRAMS = """
UPDATE tokens SET program = true
WHERE role = 'labeler' AND name NOT IN (SELECT annotator FROM people) AND name IN (
    SELECT annotator FROM events WHERE NOT imported
    GROUP BY annotator HAVING max(source) = 'automated'
)
"""
_DISPUTED = """
SELECT session_key, original, "row", label, source, imported, final, event
FROM votes JOIN (
    SELECT session_key, original FROM votes
    GROUP BY session_key, original HAVING min(label) != max(label)
) AS disputed USING (session_key, original)
WHERE label IS NOT NULL AND NOT audit ORDER BY session_key, original
"""


def upgrade() -> None:
    program = sa.Column("program", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("tokens", program)
    op.execute(_MARK_PROGRAMS)
    op.add_column("events", sa.Column("restored_by", sa.Text))
    op.add_column("sessions", sa.Column("tied", sa.Integer, nullable=False, server_default="0"))
    db, tied = op.get_bind(), Counter[int]()
    for (session, _), votes in groupby(db.execute(sa.text(_DISPUTED)).all(), lambda v: v[:2]):
        tied[session] += _ties(list(votes))
    for session, count in tied.items():
        update = sa.text("UPDATE sessions SET tied = :count WHERE key = :session")
        db.execute(update, {"count": count, "session": session})


def _ties(votes: Sequence[Any]) -> int:
    if any(vote.final for vote in votes):
        return 0
    human = [vote for vote in votes if vote.source == "human"]
    weightiest = [vote for vote in human if not vote.imported] or human or votes
    ties = 0
    for row in {vote.row for vote in votes}:
        electorate = [vote for vote in weightiest if vote.row == row] or weightiest
        counts = list(Counter(vote.label for vote in electorate).values())
        ties += counts.count(max(counts)) > 1
    return ties
