"""Record where in the history a random check was cancelled, and which draws are overdue."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

# The moment was not kept. It was before the next check began, if there is one.
_FILL_IN = """
UPDATE checks SET cancelled_after = (
    SELECT coalesce(max(events.number), 0) FROM events
    WHERE events.session_key = checks.session_key AND NOT EXISTS (
        SELECT 1 FROM checks AS later
        WHERE later.session_key = checks.session_key
        AND later.number > checks.number AND later.created_at < events.at
    )
) WHERE cancelled
"""


def upgrade() -> None:
    column = sa.Column("cancelled_after", sa.Integer, nullable=False, server_default="0")
    op.add_column("checks", column)
    op.execute(_FILL_IN)
    op.add_column(
        "draws", sa.Column("overdue", sa.Boolean, nullable=False, server_default=sa.false())
    )
