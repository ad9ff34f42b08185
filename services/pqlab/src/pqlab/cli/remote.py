"""`pqlab run --server`: launches a run, waits for it, and writes the folder that a local run would."""

import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import click

from pqlab.cli.present import save_all
from pqlab.cli.recorded import archive_earlier_run
from pqlab.cli.show import exit_status, show
from pqlab.client import Client, connect
from pqlab.experiment.model import Experiment
from pqlab.measure.outcome import Outcome
from pqlab.measure.samples import SCHEMA
from pqlab.programs.registry import known_by_name, offer
from pqlab.runner.destination import Destination
from pqlab.runner.folder import RunFolder
from pqlab.runner.provenance import FORMAT
from pqlab.service.exports.bundle import Manifest
from pqlab.service.exports.layout import MANIFEST, TRIALS
from pqlab.store import samples
from pqlab.zones.inputs import Inputs
from pqlab.zones.portable import portable_files


def offer_programs_of(server: str) -> None:
    """An experiment for a service may name the service's own programs, and no others."""
    with connect(server) as client:
        listed = client.request("GET", "/catalogue").json().get("programs", [])
    offer(known_by_name(each["id"], each["role"]) for each in listed)


def run_remotely(
    server: str,
    experiment: Experiment,
    inputs: Inputs,
    tags: list[str],
    out: Destination | None,
    junit: Path | None,
    *,
    detach: bool,
    charts: bool,
) -> int:
    """The exit status. Ctrl-C stops the watching, not the run."""
    with ExitStack() as stack:
        client = stack.enter_context(connect(server))
        if out:
            stack.enter_context(out.claimed())
        with portable_files(experiment, inputs) as files:
            run_id = client.launch(experiment.text, files, tags).id
        if detach:
            click.echo(run_id)
            return 0
        click.echo(f"Watch it at {server.rstrip('/')}/runs/{run_id}", err=True)
        client.wait(run_id, lambda line: click.echo(line, err=True))
        run = client.despite_restart(lambda: show(client, run_id))
        if out:
            save_all([fetch_folder(client, run_id, experiment, out)], charts=charts)
            click.echo(f"Results are in {out.path}")
        return exit_status(run, junit)


def fetch_folder(client: Client, run_id: str, experiment: Experiment, out: Destination) -> RunFolder:
    """Writes a stored run to a destination that is claimed."""

    def download(file: IO[bytes]) -> None:
        file.seek(0)
        file.truncate()
        client.copy(f"/runs/{run_id}/export/records", file)

    with tempfile.TemporaryFile(dir=out.path) as file:
        client.despite_restart(lambda: download(file))
        with zipfile.ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            # Only now, so that a run that never arrives moves nothing.
            archive_earlier_run(out)
            with RunFolder(out.path, experiment, _provenance(manifest, experiment)) as folder:
                archive.extractall(
                    folder.path, [name for name in archive.namelist() if name.startswith(f"{TRIALS}/")]
                )
                _add_trials(folder, manifest)
    return folder


def _provenance(manifest: Manifest, experiment: Experiment) -> dict[str, object]:
    """A run that never started has only what its experiment says."""
    recorded = manifest.provenance.model_dump(mode="json") if manifest.provenance else {}
    if not recorded.get("resumed"):
        recorded.pop("resumed", None)
    return {"format": FORMAT, **experiment.head, **recorded, "name": experiment.name}


def _add_trials(folder: RunFolder, manifest: Manifest) -> None:
    folder.numbering.add(manifest.plan.added)
    for trial, ended in zip(folder.numbering.trials(folder.experiment), manifest.trials, strict=True):
        measured, place = SCHEMA.empty_table(), folder.trials / str(trial.number)
        if manifest.has_samples(ended):
            samples.migrate_samples(place)
            measured = samples.read_samples(place, SCHEMA.names)
            (place / samples.FILE).unlink()
        readings = dict(ended.readings or {})
        folder.add(Outcome(trial, ended.status, ended.reason, measured, dict(ended.evidence), readings))
