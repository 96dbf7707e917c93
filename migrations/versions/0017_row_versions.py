"""Let rows be edited and removed, and let sessions, models and audits say which rows they cover."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_COUNTS = {
    "pools": ["revision", "retired_rows"],
    "sessions": ["pool_revision", "intake"],
    "models": ["pool_revision"],
    "audits": ["pool_revision"],
    "draws": ["intake"],
    "checks": ["lost"],
}


def _required(name: str, kind: Any = sa.Integer, default: Any = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, autoincrement=False, server_default=default)


def _owned(table: str, owner: str, key: list[str], *columns: sa.Column[Any]) -> None:
    column = f"{owner}_key"
    op.create_table(
        table,
        _required(column),
        *columns,
        sa.ForeignKeyConstraint(
            [column], [f"{owner}s.key"], name=f"fk_{table}_{column}", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(column, *key, name=f"pk_{table}"),
    )


def upgrade() -> None:
    for table, names in _COUNTS.items():
        for name in names:
            op.add_column(table, _required(name, default="0"))
    for table, column in (
        ("pools", _required("sources", sa.JSON, "[]")),
        ("pools", _required("renumbered", sa.Boolean, sa.false())),
        ("additions", _required("kind", sa.Text, "rows")),
        ("additions", sa.Column("first_row", sa.Integer)),
        ("sessions", sa.Column("labels_column", sa.Text)),
        ("events", sa.Column("row", sa.Integer)),
        ("audit_draws", sa.Column("kept", sa.JSON)),
        ("draws", _required("lost_positive", sa.Boolean, sa.false())),
        ("checks", _required("moved_in", sa.JSON, "[]")),
    ):
        op.add_column(table, column)
    with op.batch_alter_table("items") as items:
        items.drop_constraint("uq_items_pool_key_item_id", type_="unique")
    op.create_index("ix_items_pool_key_item_id", "items", ["pool_key", "item_id"])
    _create_tables()
    _fill_in(op.get_bind())
    _spend_ids(op.get_bind())


def _create_tables() -> None:
    change = ("row", "revision")
    _owned(
        "retirements",
        "pool",
        ["row"],
        *map(_required, change),
        _required("change", sa.Text),
        _required("by_file", sa.Boolean),
    )
    _owned(
        "versions",
        "pool",
        ["row"],
        *map(_required, (*change, "predecessor", "first_row")),
        _required("change", sa.Text),
    )
    for table, name in (("retirements", "revision"), ("versions", "first_row")):
        op.create_index(f"ix_{table}_pool_key_{name}", table, ["pool_key", name])
    op.create_index("ix_versions_pool_key_revision", "versions", ["pool_key", "revision"])
    _owned(
        "removed_votes",
        "session",
        ["row", "annotator", "final"],
        *map(_required, ("row", "original", "event")),
        *(_required(name, sa.Text) for name in ("annotator", "item_id", "source")),
        sa.Column("label", sa.Text),
        *(_required(name, sa.Boolean) for name in ("final", "imported", "confirmed", "audit")),
    )
    _owned("second_looks", "session", ["row"], _required("row"), _required("labeled_row"))


def _fill_in(db: sa.Connection) -> None:
    def table(name: str, *plain: str, json: str) -> sa.TableClause:
        return sa.table(name, *map(sa.column, plain), sa.column(json, sa.JSON))

    pools = table("pools", "key", "name", "rows", json="sources")
    additions = table("additions", "pool_key", json="outcome")
    for key, name, rows in db.execute(sa.select(pools.c.key, pools.c.name, pools.c.rows)).all():
        outcomes = db.scalars(sa.select(additions.c.outcome).where(additions.c.pool_key == key))
        imported = rows - sum(outcome.get("added", 0) for outcome in outcomes)
        db.execute(pools.update().where(pools.c.key == key).values(sources=[[name, 0, imported]]))
    db.execute(
        sa.text(
            "UPDATE sessions SET labels_column = (SELECT CASE WHEN annotator LIKE 'column %'"
            " THEN substr(annotator, 8) ELSE 'sparseband_label' END FROM events"
            " WHERE session_key = sessions.key AND number = 1 AND imported)"
        )
    )
    # Draws from before the pool last grew were no evidence already.
    db.execute(
        sa.text(
            "UPDATE draws SET intake = -1 WHERE distinct_rows"
            " != (SELECT distinct_rows FROM sessions WHERE key = session_key)"
        )
    )
    db.execute(
        sa.text("DELETE FROM shortlists")
    )  # they now name rows otherwise; a scan redoes them


def _spend_ids(db: sa.Connection) -> None:
    """Those of deleted sessions that a token still names."""
    spent = op.create_table(
        "spent_ids", _required("id", sa.Text), sa.PrimaryKeyConstraint("id", name="pk_spent_ids")
    )
    reaches = db.scalars(sa.select(sa.table("tokens", sa.column("sessions", sa.JSON))))
    named = {session_id for ids in reaches for session_id in ids or ()}
    gone = named - set(db.scalars(sa.text("SELECT id FROM sessions")))
    op.bulk_insert(spent, [{"id": session_id} for session_id in gone])
