"""A trial's samples, as one Parquet file."""

import os
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from pqlab.measure.samples import SCHEMA
from pqlab.system.files import replacing

FILE = "samples.parquet"
# A file that lacks it is of no release.
_LAST_COLUMN_OF_0_1_0 = "icmp_errors"


def write_samples(folder: Path, table: pa.Table) -> None:
    """On the disk when this returns, since the trial's row then vouches for it."""
    with (folder / FILE).open("wb") as file:
        _write(table, file)
        file.flush()
        os.fsync(file.fileno())


def _write(table: pa.Table, file: BinaryIO) -> None:
    pq.write_table(table, file, compression="zstd", write_page_checksum=True)


def read_samples(folder: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(folder / FILE, page_checksum_verification=True) as file:
        return file.read(columns, use_threads=False)


def migrate_samples(folder: Path) -> None:
    """Gives a file of an earlier release today's columns. What that release did not measure is null."""
    stored = pq.read_schema(folder / FILE).names
    missing = [field for field in SCHEMA if field.name not in stored]
    if missing and _LAST_COLUMN_OF_0_1_0 in stored:
        table = read_samples(folder)
        for field in missing:
            table = table.append_column(field, pa.nulls(len(table), field.type))
        with replacing(folder / FILE) as file:
            _write(table, file)
