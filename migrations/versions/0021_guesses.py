"""Keep a session's guess columns, how each model weighs them, and their order for review."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column(
        "sessions", sa.Column("guess_columns", sa.JSON, nullable=False, server_default="[]")
    )
    op.add_column(
        "sessions", sa.Column("show_guesses", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("models", sa.Column("guesses", sa.JSON(none_as_null=True)))
    op.create_table(
        "rankings",
        sa.Column("session_key", sa.Integer, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("basis", sa.JSON, nullable=False),
        sa.Column("sources", sa.JSON, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("session_key", name="pk_rankings"),
        sa.ForeignKeyConstraint(
            ["session_key"], ["sessions.key"], name="fk_rankings_session_key", ondelete="CASCADE"
        ),
    )
