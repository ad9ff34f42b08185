"""Adds the bytes of unproved addresses to samples and their totals, as not measured."""

import logging

import sqlalchemy as sa
from alembic import context, op
from pyarrow import ArrowException

from pqlab.store.samples import migrate_samples

revision = "0005"
down_revision = "0004"

_TRIALS = sa.table("trials", sa.column("run_id"), sa.column("number"), sa.column("totals", sa.JSON))


def upgrade() -> None:
    database = op.get_bind()
    for run_id, number, totals in database.execute(sa.select(_TRIALS)).all():
        if not totals or "unproved_tx_bytes" in totals:
            continue
        added = totals | {"unproved_tx_bytes": None, "unproved_rx_bytes": None}
        database.execute(sa.update(_TRIALS).filter_by(run_id=run_id, number=number).values(totals=added))
        try:
            migrate_samples(context.config.attributes["runs"] / run_id / "trials" / str(number))
        except (OSError, ArrowException) as error:
            # One damaged file must not keep users from all their runs.
            logging.getLogger(__name__).warning("run %s has damaged samples: %s", run_id, error)
