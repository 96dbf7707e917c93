"""Keep what tells novel rows, the cut-offs for routing, and how each addition compared."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("models", sa.Column("reference", sa.Text))
    op.add_column("models", sa.Column("novelty", sa.LargeBinary))
    for table in ("pins", "audits"):
        op.add_column(table, sa.Column("min_confidence", sa.Double))
        op.add_column(table, sa.Column("max_novelty", sa.Double))
    op.add_column("audits", sa.Column("accuracy", sa.Double))
    op.add_column("audits", sa.Column("new_rows", sa.JSON(none_as_null=True)))
    op.add_column("audits", sa.Column("rows_left_out", sa.Integer))
    _create(
        "novelty_references",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("pool_end", sa.Integer, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    _create(
        "comparisons",
        sa.Column("first_row", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("model_id", sa.Text, nullable=False),
        sa.Column("compared", sa.Integer, nullable=False),
        sa.Column("novel", sa.Integer, nullable=False),
        sa.Column("alarm", sa.Boolean, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("strangest", sa.JSON, nullable=False),
    )


def _create(
    table: str, key: sa.Column[str] | sa.Column[int], *columns: sa.schema.SchemaItem
) -> None:
    op.create_table(
        table,
        sa.Column("session_key", sa.Integer, nullable=False),
        key,
        *columns,
        sa.PrimaryKeyConstraint("session_key", key.name, name=f"pk_{table}"),
        sa.ForeignKeyConstraint(
            ["session_key"], ["sessions.key"], name=f"fk_{table}_session_key", ondelete="CASCADE"
        ),
    )
