"""Turns stored results into files to save."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from fastapi import Response
from fastapi.responses import StreamingResponse
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from pqlab.analysis.formats import TableFormat, csv_text, render
from pqlab.kinds.registry import kind_of
from pqlab.measure.outcome import Status
from pqlab.measure.samples import SCHEMA
from pqlab.runner.rows import QUERY_COLUMNS, query_rows
from pqlab.service.compare.schemas import Comparison, Selection
from pqlab.service.compare.service import compare
from pqlab.service.context import Lab
from pqlab.service.exports import tables
from pqlab.service.exports.bundle import read_bundle, write_bundle, write_records
from pqlab.service.exports.schemas import ComparisonTableRequest, RunTable, SamplesFormat
from pqlab.service.options import MIB
from pqlab.service.policy import User
from pqlab.service.refusals import Refused
from pqlab.service.runs.schemas import RunSummary
from pqlab.service.runs.views import find_run, require_ended, summary
from pqlab.service.uploads.service import receive
from pqlab.store.samples import read_samples
from pqlab.store.tables import RunRow, TrialRow

FOR_PAPERS = (TableFormat.MARKDOWN, TableFormat.LATEX)
_MEDIA = {
    "csv": "text/csv",
    "json": "application/json",
    "md": "text/markdown",
    "tex": "text/x-tex",
    "svg": "image/svg+xml",
    "html": "text/html",
    "pdf": "application/pdf",
    "png": "image/png",
    "parquet": "application/vnd.apache.parquet",
    "zip": "application/zip",
}


def file_response(content: str | bytes | Iterator[str] | Iterator[bytes], stem: str, suffix: str) -> Response:
    kind = Response if isinstance(content, str | bytes) else StreamingResponse
    headers = {"Content-Disposition": f'attachment; filename="{stem}.{suffix}"'}
    return kind(content, media_type=_MEDIA[suffix], headers=headers)  # type: ignore[arg-type]


def stem_of(run: RunRow) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', run.name).strip('-')[:50] or 'run'}-{run.id}"


def _built(lab: Lab, build: Callable[[Path], None]) -> Iterator[bytes]:
    """Built before the response starts, so that a failure is a refusal. The open file outlives its name."""
    with lab.store.scratch() as scratch:
        build(scratch / "export")
        file = (scratch / "export").open("rb")

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(MIB), b"")

    return chunks()


def run_table(lab: Lab, run_id: str, which: RunTable, form: TableFormat) -> Response:
    with lab.store.reading() as session:
        run = find_run(session, run_id)
        if which is RunTable.CELLS:
            table = tables.cells_table(session, run, paper=form in FOR_PAPERS)
        else:
            table = tables.trials_table(session, run, paper=form in FOR_PAPERS, pending=True)
    return file_response(render(table, form), f"{stem_of(run)}-{which}", form)


def samples(lab: Lab, run_id: str, form: SamplesFormat) -> Response:
    with lab.store.reading() as session:
        if not kind_of((run := find_run(session, run_id)).kind).sampled:
            raise Refused(404, f"the kind {run.kind} records no single queries; export its trials")
        require_ended(run)
        stem = f"{stem_of(run)}-queries"
        measured = select(TrialRow.number).filter_by(run_id=run_id, status=Status.OK)
        numbers = session.scalars(measured.order_by(TrialRow.number)).all()
    each = ((number, read_samples(lab.store.trial_folder(run_id, number))) for number in numbers)

    def text() -> Iterator[str]:
        yield csv_text([QUERY_COLUMNS])
        for number, table in each:
            yield csv_text(query_rows(number, table))

    def parquet(path: Path) -> None:
        trial = pa.field("trial", pa.int64())
        with pq.ParquetWriter(path, SCHEMA.insert(0, trial), compression="zstd") as writer:
            for number, table in each:
                writer.write_table(table.add_column(0, trial, pa.array([number] * len(table))))

    return file_response(text() if form is SamplesFormat.CSV else _built(lab, parquet), stem, form)


def bundle(lab: Lab, run_id: str) -> Response:
    with lab.store.reading() as session:
        stem = stem_of(find_run(session, run_id))
    return file_response(
        _built(lab, lambda path: write_bundle(lab.store, run_id, path)), f"{stem}.pqlab", "zip"
    )


def records(lab: Lab, run_id: str) -> Response:
    return file_response(_built(lab, lambda path: write_records(lab.store, run_id, path)), run_id, "zip")


def _final_comparison(lab: Lab, selection: Selection) -> Comparison:
    with lab.store.reading() as session:
        for ref in filter(None, [*selection.select, selection.baseline]):
            require_ended(find_run(session, ref.partition(".")[0]))
    return compare(lab.store, selection)


def comparison_table(lab: Lab, request: ComparisonTableRequest) -> Response:
    paper = request.format in FOR_PAPERS
    # The note of a table for a paper names the runs that have not ended.
    comparison = compare(lab.store, request) if paper else _final_comparison(lab, request)
    table = tables.comparison_table(comparison, request.metric_ids(), paper=paper)
    return file_response(render(table, request.format), "comparison", request.format)


async def import_bundle(lab: Lab, user: User, body: AsyncIterator[bytes]) -> RunSummary:
    def add(path: Path) -> RunSummary:
        run_id = read_bundle(lab.store, path, path.parent, user.name, lab.options.max_upload_bytes)
        with lab.store.reading() as session:
            return summary(session, user, find_run(session, run_id))

    with lab.store.scratch() as scratch:
        return await run_in_threadpool(add, await receive(body, scratch / "bundle.zip"))
