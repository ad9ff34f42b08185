"""pqlab from Python: a service's runs, or a data folder's, as typed models and DataFrames."""

import io
import os
import secrets
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import httpx

from pqlab.analysis.report import Report
from pqlab.service.compare.schemas import Comparison
from pqlab.service.runs.schemas import Progress, RunDetail, RunPage, RunSummary
from pqlab.system.errors import InputError, PqlabError
from pqlab.system.files import replacing

if TYPE_CHECKING:
    import pandas as pd

_TIMEOUT = httpx.Timeout(600, connect=10)
_PAGE = 1000
_POLL_S = 0.5
RESTART_PATIENCE_S = 600
# What a proxy answers while the service is down, and the service while its database is.
_UNAVAILABLE = (502, 503, 504)
_T = TypeVar("_T")


class Unavailable(PqlabError):
    """The service did not answer, and may later."""


class Client:
    """A refused request raises `InputError`; a service that fails or is out of reach, `PqlabError`."""

    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        self._has_answered = False

    @contextmanager
    def _stream(self, method: str, path: str, **more: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, f"/api/v1{path}", **more) as response:
                if not response.is_success:
                    response.read()
                    try:
                        message = response.json()["message"]
                    except (ValueError, KeyError, TypeError):
                        message = f"{self._http.base_url} answered {response.status_code}; is it a pqlab?"
                    if response.status_code in _UNAVAILABLE:
                        raise Unavailable(message)
                    raise (InputError if response.is_client_error else PqlabError)(message)
                self._has_answered = True
                yield response
        except httpx.HTTPError as error:
            raise Unavailable(f"cannot reach {self._http.base_url}: {error}") from error

    def despite_restart(self, ask: Callable[[], _T], tell: Callable[[str], object] = lambda _: None) -> _T:
        """Repeats `ask` while a service that has answered this client before is unavailable."""
        deadline = time.monotonic() + RESTART_PATIENCE_S
        while True:
            try:
                return ask()
            except Unavailable:
                if not self._has_answered or time.monotonic() > deadline:
                    raise
            tell(f"the service does not answer; waiting up to {RESTART_PATIENCE_S} s for it")
            time.sleep(_POLL_S)

    def request(self, method: str, path: str, **more: Any) -> httpx.Response:
        """Any route of the API, by its path after /api/v1."""
        with self._stream(method, path, **more) as response:
            response.read()
            return response

    def copy(self, path: str, file: IO[bytes], **params: Any) -> None:
        """Writes what a route answers to an open file."""
        with self._stream("GET", path, params=params) as response:
            file.writelines(response.iter_bytes())

    def download(self, path: str, target: Path, **params: Any) -> None:
        """Saves what a route answers. `target` changes only once all has come."""
        with replacing(target) as file:
            self.copy(path, file, **params)

    def upload(self, file: Path) -> str:
        """Uploads a zone or query file, and gives its identifier."""
        with file.open("rb") as content:
            return str(
                self.request("POST", "/uploads", params={"name": file.name}, content=content).json()["id"]
            )

    def launch(self, yaml: str, files: dict[str, Path] | None = None, tags: Sequence[str] = ()) -> RunSummary:
        """Queues an experiment. `files` gives the file for each name that the experiment mentions."""
        headers = {"Idempotency-Key": secrets.token_hex(16)}

        def post() -> httpx.Response:
            uploads = {name: self.upload(path) for name, path in (files or {}).items()}
            body = {"yaml": yaml, "files": uploads, "tags": list(tags)}
            return self.request("POST", "/runs", json=body, headers=headers)

        return RunSummary.model_validate(self.despite_restart(post).json())

    def resume(self, run_id: str) -> RunSummary:
        """Queues the trials that did not end, for a service to run."""
        return RunSummary.model_validate(self.request("POST", f"/runs/{run_id}/resume").json())

    def extend(self, run_id: str, repetitions: int) -> RunSummary:
        """Queues so many more of each cell, for a service to run."""
        response = self.request("POST", f"/runs/{run_id}/extend", json={"repetitions": repetitions})
        return RunSummary.model_validate(response.json())

    def runs(self, **filters: str | Sequence[str]) -> list[RunSummary]:
        """Lists runs, newest first. Filters are `search`, `status`, `owner` and `tag`."""
        found: list[RunSummary] = []
        while True:
            params = {**filters, "offset": len(found), "limit": _PAGE}
            found += (
                items := RunPage.model_validate(self.request("GET", "/runs", params=params).json()).items
            )
            if len(items) < _PAGE:
                return found

    def run(self, run_id: str) -> RunDetail:
        """The run, with the figures of each cell so far."""
        return RunDetail.model_validate(self.request("GET", f"/runs/{run_id}").json())

    def progress(self, run_id: str) -> Progress:
        """How far the run has come."""
        return Progress.model_validate(self.request("GET", f"/runs/{run_id}/progress").json())

    def wait(
        self, run_id: str, tell: Callable[[str], object] = lambda _: None, timeout_s: float | None = None
    ) -> Progress:
        """Waits for the run's end, through restarts of the service. `tell` gets a line at each change.

        After `timeout_s` it raises `PqlabError`, and the run goes on.
        """
        told, began = "", time.monotonic()

        def tell_once(line: str) -> None:
            nonlocal told
            if timeout_s is not None and time.monotonic() - began > timeout_s:
                raise PqlabError(f"the run {run_id} has not ended within {timeout_s:g} s; {line}")
            if line != told:
                tell(told := line)

        while not (now := self.despite_restart(lambda: self.progress(run_id), tell_once)).status.ended:
            tell_once(f"{now.status}: {now.trials.total - now.trials.pending}/{now.trials.total} trials")
            time.sleep(_POLL_S)
        return now

    def compare(
        self, *select: str, baseline: str | None = None, percentiles: Sequence[float] = ()
    ) -> Comparison:
        """Compares runs (`RUN`), cells (`RUN.c3`) or trials (`RUN.t7`) with a baseline."""
        params = {
            "select": select,
            "percentile": list(percentiles),
            **({"baseline": baseline} if baseline else {}),
        }
        return Comparison.model_validate(self.request("GET", "/compare", params=params).json())

    def cells(self, run_id: str) -> "pd.DataFrame":
        """A row per cell: its repetitions pooled, with intervals."""
        return self._table(f"/runs/{run_id}/export/table", table="cells")

    def trials(self, run_id: str) -> "pd.DataFrame":
        """The columns of trials.csv."""
        return self._table(f"/runs/{run_id}/export/table", table="trials")

    def samples(self, run_id: str) -> "pd.DataFrame":
        """The columns of queries.csv, and after `trial` its `repetition` and the matrix's.

        An axis with the name of a sample's column is `matrix.NAME`.
        """
        import pandas as pd

        response = self.request("GET", f"/runs/{run_id}/export/samples", params={"format": "parquet"})
        samples, run = pd.read_parquet(io.BytesIO(response.content)), self.run(run_id)
        repetitions = {trial: place for cell in run.cells for place, trial in enumerate(cell.trials, 1)}
        samples.insert(1, "repetition", samples["trial"].map(repetitions))
        for place, key in enumerate(run.matrix, 2):
            labels = {trial: cell.labels[key] for cell in run.cells for trial in cell.trials}
            samples.insert(place, f"matrix.{key}" if key in samples else key, samples["trial"].map(labels))
        return samples

    def report(self, run_id: str) -> Report:
        """The tables and charts of the run's kind."""
        return Report.model_validate(self.request("GET", f"/runs/{run_id}/report").json())

    def report_table(self, run_id: str, table_id: str) -> "pd.DataFrame":
        """One of the report's tables, such as `means`, with the columns of its CSV file."""
        return self._table(f"/runs/{run_id}/report/tables/{table_id}")

    def _table(self, path: str, **params: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.request("GET", path, params=params | {"format": "json"}).json())


@contextmanager
def connect(url: str, token: str | None = None) -> Iterator[Client]:
    """A running service. Without `token`, it uses PQLAB_TOKEN if that is set."""
    if not url.startswith(("http://", "https://")):
        raise InputError(f"--server is {url}; start it with http:// or https://")
    token = (token or os.getenv("PQLAB_TOKEN", "")).strip()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT) as http:
        yield Client(http)


@contextmanager
def open_data(folder: Path | str | None = None, database_url: str | None = None) -> Iterator[Client]:
    """A data folder, through the service's own routes on a private socket. It runs no trials."""
    import uvicorn
    from sqlalchemy.exc import OperationalError

    from pqlab.backends.registry import BACKENDS
    from pqlab.service.app import create_app
    from pqlab.service.context import Lab
    from pqlab.service.options import Options
    from pqlab.service.server import KEEP_ALIVE_S
    from pqlab.store.abandoned import end_abandoned_runs
    from pqlab.store.store import Store

    def tidy(_: httpx.Request | None = None) -> None:
        # No scheduler does it here. A store on a full disk must stay readable.
        with suppress(OSError, OperationalError):
            store.drop_abandoned_scratch()
            end_abandoned_runs(store)

    store = Store(Path(folder) if folder else None, database_url)
    app = create_app(Lab(Options(), store, BACKENDS["local"]()))
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, timeout_keep_alive=KEEP_ALIVE_S)
    )
    with tempfile.TemporaryDirectory() as private, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := f"{private}/api")
        listener.listen()
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            transport = httpx.HTTPTransport(uds=path)
            with httpx.Client(base_url="http://localhost", transport=transport, timeout=_TIMEOUT) as http:
                http.event_hooks["request"].append(tidy)
                yield Client(http)
            # The last request may have cancelled a run that no process is left to end.
            tidy()
        finally:
            server.should_exit = True
            thread.join()
            store.close()
