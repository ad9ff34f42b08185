"""Runs, cells, trials, tags and uploads, as 0.1.0 has them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = None


def _columns(kind: Any, names: str, *, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names.split()]


def _of_run() -> sa.Column[str]:
    return sa.Column("run_id", sa.Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("created_at", sa.DateTime, nullable=False, index=True),
        *_columns(sa.Text, "name description kind owner origin backend"),
        *_columns(sa.Text, "reason cancelled_by headline again_of launch_key launch_digest", nullable=True),
        *_columns(sa.DateTime, "started_at finished_at", nullable=True),
        *_columns(sa.BigInteger, "seed"),
        *_columns(sa.Integer, "repetitions trials fruitless_starts"),
        *_columns(sa.JSON, "matrix counts activity warnings environment"),
        *_columns(sa.Text, "search_text yaml"),
        sa.UniqueConstraint("owner", "launch_key", name="uq_runs"),
    )
    op.create_table("tags", _of_run(), sa.Column("tag", sa.Text, primary_key=True, index=True))
    op.create_table("provenance", _of_run(), *_columns(sa.JSON, "content"))
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text, primary_key=True),
        *_columns(sa.Text, "name owner"),
        *_columns(sa.BigInteger, "bytes"),
        *_columns(sa.DateTime, "created_at"),
    )
    op.create_table(
        "run_files",
        _of_run(),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("upload_id", sa.Text, sa.ForeignKey("uploads.id"), nullable=False, index=True),
    )
    op.create_table(
        "cells",
        _of_run(),
        sa.Column("number", sa.Integer, primary_key=True),
        *_columns(sa.Text, "algorithm delivery"),
        *_columns(sa.Double, "round_trip_ms", nullable=True),
        *_columns(sa.JSON, "labels settings"),
        *_columns(sa.JSON, "figures", nullable=True),
    )
    op.create_table(
        "trials",
        _of_run(),
        sa.Column("number", sa.Integer, primary_key=True),
        *_columns(sa.Integer, "cell"),
        *_columns(sa.Text, "status"),
        *_columns(sa.Text, "reason", nullable=True),
        *_columns(sa.DateTime, "finished_at"),
        *_columns(sa.JSON, "totals figures", nullable=True),
        *_columns(sa.JSON, "evidence"),
        *_columns(sa.JSON, "readings", nullable=True),
    )
