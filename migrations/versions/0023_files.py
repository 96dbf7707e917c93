"""Keep a pool's files by digest, and each picture's vector and thumbnail."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    _create("files", column_name=sa.Text(), content=sa.LargeBinary())
    _create("pictures", network=sa.Text(), vector=sa.LargeBinary(), thumbnail=sa.LargeBinary())
    op.create_index("ix_pictures_digest", "pictures", ["digest"])


def _create(table: str, **columns: sa.Text | sa.LargeBinary) -> None:
    op.create_table(
        table,
        sa.Column("pool_key", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()),
        sa.PrimaryKeyConstraint("pool_key", "digest", name=f"pk_{table}"),
        sa.ForeignKeyConstraint(
            ["pool_key"], ["pools.key"], name=f"fk_{table}_pool_key", ondelete="CASCADE"
        ),
    )
