"""Let a session have tags, a pin their thresholds, and an audit keep those that its model gave."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("tags", sa.JSON(none_as_null=True)))
    op.add_column("pins", sa.Column("thresholds", sa.JSON(none_as_null=True)))
    op.add_column("audits", sa.Column("tag_shares", sa.JSON(none_as_null=True)))
    op.add_column("audit_draws", sa.Column("tags", sa.Text))
