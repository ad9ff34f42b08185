"""Takes from each run the files that were sent with it and that it never used. They stay among the uploads."""

import mmap
import re
from collections import defaultdict
from pathlib import Path

import sqlalchemy as sa
from alembic import context, op

from pqlab.store.plans import read_uploads

revision = "0003"
down_revision = "0002"

_FILES = sa.table("run_files", sa.column("run_id"), sa.column("name"), sa.column("upload_id"))
_CELLS = sa.table("cells", sa.column("run_id"), sa.column("settings", sa.JSON))
_PROVENANCE = sa.table("provenance", sa.column("run_id"), sa.column("content", sa.JSON))


def _may_include(upload: Path) -> bool:
    """Text in UTF-16, or compressed, has a NUL and could hide the directive."""
    try:
        with upload.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return bool(re.search(rb"(?i)\$INCLUDE|\x00", content))
    except (OSError, ValueError):
        return True


def upgrade() -> None:
    database, uploads = op.get_bind(), context.config.attributes["uploads"]
    runs: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for run_id, name, upload_id in database.execute(sa.select(_FILES)):
        runs[run_id][name] = upload_id
    for run_id, files in runs.items():
        cells = database.scalars(sa.select(_CELLS.c.settings).filter_by(run_id=run_id))
        values = {value for settings in cells for value in settings.values()}
        # As `CellPlan` shows a file. Two names for one place are shown as one of them.
        named = {id_ for name, id_ in files.items() if f"{name} ({id_[:8]})" in values}
        if named == set(files.values()):
            continue
        if provenance := database.scalar(sa.select(_PROVENANCE.c.content).filter_by(run_id=run_id)):
            used = named | read_uploads(files, provenance["input_sha256"])
        elif any(_may_include(uploads / id_) for id_ in named):
            # It never started, so nothing says which files its zones include.
            continue
        else:
            used = named
        database.execute(sa.delete(_FILES).filter_by(run_id=run_id).where(_FILES.c.upload_id.not_in(used)))
