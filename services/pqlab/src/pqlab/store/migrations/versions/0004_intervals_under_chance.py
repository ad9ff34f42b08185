"""Computes anew the intervals of look-ups, to allow for rare events such as loss. Their values stay."""

import logging

import sqlalchemy as sa
from alembic import context, op
from pyarrow import ArrowException

from pqlab.store.pooling import pooled_figures
from pqlab.store.samples import migrate_samples

revision = "0004"
down_revision = "0003"

_RUNS = sa.table("runs", sa.column("id"), sa.column("kind"))
_CELLS = sa.table(
    "cells",
    *map(sa.column, ("run_id", "number")),
    sa.column("settings", sa.JSON),
    sa.column("figures", sa.JSON),
)
_TRIALS = sa.table(
    "trials", *map(sa.column, ("run_id", "number", "cell", "status")), sa.column("readings", sa.JSON)
)


def upgrade() -> None:
    database = op.get_bind()
    for run_id in database.scalars(sa.select(_RUNS.c.id).filter_by(kind="resolution")).all():
        folder = context.config.attributes["runs"] / run_id / "trials"
        readings: dict[int, dict[int, dict[str, float | None]]] = {}
        for trial in database.execute(sa.select(_TRIALS).filter_by(run_id=run_id, status="ok")):
            readings.setdefault(trial.cell, {})[trial.number] = trial.readings or {}
        for cell in database.execute(sa.select(_CELLS).filter_by(run_id=run_id)).all():
            if len(readings.get(cell.number, ())) < 2:
                continue
            try:
                for number in readings[cell.number]:
                    migrate_samples(folder / str(number))
                figures = pooled_figures("resolution", cell.settings, folder, readings[cell.number])
            except (OSError, ArrowException) as error:
                # One damaged file must not keep users from all their runs.
                logging.getLogger(__name__).warning("run %s keeps its old intervals: %s", run_id, error)
                continue
            this = sa.update(_CELLS).filter_by(run_id=run_id, number=cell.number)
            database.execute(this.values(figures=figures.model_dump(mode="json")))
