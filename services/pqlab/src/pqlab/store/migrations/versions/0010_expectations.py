"""Adds a run's `expect`."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("runs", sa.Column("expect", sa.JSON, nullable=False, server_default="[]"))
