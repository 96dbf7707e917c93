"""Keep a pin's threshold and an audit's target, and forget accuracy targets that nobody set."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_SESSIONS = sa.table("sessions", sa.column("key", sa.Integer), sa.column("settings", sa.JSON))


def upgrade() -> None:
    op.add_column("pins", sa.Column("threshold", sa.Double))
    op.add_column("pins", sa.Column("positive", sa.Integer))
    op.add_column("audits", sa.Column("precision", sa.Double))
    op.add_column("audits", sa.Column("recall", sa.Double))
    db = op.get_bind()
    for key, settings in db.execute(sa.select(_SESSIONS)).all():
        if settings.get("epsilon") == 0.01:  # the default was stored like a choice
            this = _SESSIONS.update().where(_SESSIONS.c.key == key)
            db.execute(this.values(settings=settings | {"epsilon": None}))
