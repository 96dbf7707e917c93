"""Keep what the advice must know of the last fit, apart from the words in which it is shown."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    for name in ("at_chance", "seeks_new_kinds"):
        op.add_column(
            "sessions", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        )
