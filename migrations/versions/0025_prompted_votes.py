"""Mark the labels that were given with a guess in view, which no audit counts."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    for table in ("votes", "removed_votes", "withdrawn_votes"):
        op.add_column(
            table, sa.Column("prompted", sa.Boolean, nullable=False, server_default=sa.false())
        )
