"""`pqlab assess`."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from pqlab.backends.registry import BACKENDS
from pqlab.cli.here import Here, destination_of, run_here
from pqlab.cli.options import store_options
from pqlab.cli.programs import PROGRAMS
from pqlab.experiment.model import Experiment
from pqlab.kinds.assessment import shortlist
from pqlab.kinds.assessment.settings import ASSUMED
from pqlab.kinds.registry import parse_experiment
from pqlab.parsing.mistakes import DocumentError
from pqlab.runner.run import check_inputs, check_machine
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs

# By option, the setting that it gives.
_SETTINGS = {
    "origin": "zone.name",
    "queries": "queries.file",
    "queries_per_second": "queries_per_second",
    "missing": "missing",
    "answers": "answers.minimal",
    "churn": "churn",
    "name_server": "server",
    "max_tcp_share": "limits.tcp_share",
    "max_bandwidth": "limits.bandwidth",
    "window": "limits.window",
    "max_memory_gb": "limits.memory_gb",
    "cores": "limits.cores",
}
_OPTIONS = {
    **{setting: f"--{name.replace('_', '-')}" for name, setting in _SETTINGS.items()},
    **dict.fromkeys(("algorithm", "ksk_algorithm", "hybrid"), "--algorithm"),
    "denial": "--denial",
}
_FILE = click.Path(exists=True, dir_okay=False)


def _assumed(text: str, limit: str) -> str:
    return f"{text}  [assumed: {ASSUMED[limit]}]"


@click.command()
@click.argument("zone_file", metavar="ZONEFILE", type=_FILE)
@click.option("--origin", required=True, metavar="NAME", help="The zone's name.")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder for the report.")
@click.option(
    "--queries",
    type=_FILE,
    help="A capture from one of your name servers, or a query file.  [default: assumed from the zone]",
)
@click.option(
    "--queries-per-second",
    metavar="N",
    help="The peak rate at one name server.  [default: the capture's, or 1,000]",
)
@click.option(
    "--missing",
    metavar="SHARE",
    help="Without --queries: the share of queries for names that do not exist.  [assumed: 15%]",
)
@click.option(
    "--full-answers",
    "answers",
    flag_value="false",
    default=None,
    help="Positive answers carry the zone's name servers too, as NSD's do by default.",
)
@click.option("--churn", metavar="SHARE", help="The share of names that change in a day.  [assumed: 1%]")
@click.option(
    "--algorithm",
    "algorithms",
    metavar="ID",
    multiple=True,
    help="An algorithm to compare with today's. A+B signs with both. Repeatable.  "
    f"[default: {', '.join(shortlist.ALGORITHMS)}]",
)
@click.option(
    "--denial",
    "denials",
    metavar="ID",
    multiple=True,
    help=(
        "A denial to compare with today's: nsec, nsec3 or nsec3-opt-out. Repeatable. The first page "
        "shows today's, or else the first that you give.  [default: all]"
    ),
)
@click.option(
    "--name-server",
    metavar="ID",
    help=(
        "The name server whose CPU and memory are measured, or none.  [default: nsd if installed, or coredns]"
    ),
)
@click.option(
    "--max-tcp-share",
    metavar="SHARE",
    help=_assumed("The largest share of queries that may end on TCP.", "tcp_share"),
)
@click.option("--max-bandwidth", metavar="RATE", help=_assumed("What one name server can send.", "bandwidth"))
@click.option(
    "--window",
    metavar="TIME",
    help=_assumed("The time allowed to sign, verify and transfer the zone.", "window"),
)
@click.option(
    "--max-memory-gb", metavar="N", help=_assumed("The memory of one name server, in GB.", "memory_gb")
)
@click.option(
    "--cores", metavar="N", help="The cores of one name server, and of the signer.  [assumed: this machine's]"
)
@store_options
@PROGRAMS
def assess(
    zone_file: str,
    out: Path,
    algorithms: tuple[str, ...],
    denials: tuple[str, ...],
    data: Path | None,
    database_url: str | None,
    **options: str | None,
) -> None:
    """Report what post-quantum DNSSEC would cost a zone: report.pdf, report.html and assessment.csv."""
    backend = BACKENDS["local"]()
    given = {setting: text for name, setting in _SETTINGS.items() if (text := options[name]) is not None}
    settings = {"zone.file": zone_file, "server": shortlist.usual_server(backend), **given}
    experiment = _experiment(settings, algorithms, denials)
    inputs = asyncio.run(check_inputs(experiment))
    for warning in inputs.warnings:
        click.echo(warning, err=True)
    destination = destination_of(out, experiment, inputs, charts=False)
    here = Here(check_machine(experiment, backend), None, data, database_url)
    sys.exit(run_here(here, experiment, inputs, destination, charts=False))


def _experiment(settings: Mapping[str, str], algorithms: Sequence[str], denials: Sequence[str]) -> Experiment:
    """Its mistakes are worded by the options, since the user wrote no experiment."""
    try:
        bare = parse_experiment(shortlist.settings_text(settings), Path("assess"))
        text = asyncio.run(
            shortlist.experiment_text(
                bare, settings, algorithms, denials, Inputs(bare.folder, confined=False)
            )
        )
        return parse_experiment(text, Path("assess"))
    except DocumentError as error:
        causes = (
            each.cause.replace(each.setting, _OPTIONS[each.setting], 1)
            if each.setting in _OPTIONS
            else each.cause
            for each in error.mistakes
        )
        raise InputError("\n".join(dict.fromkeys(causes))) from error
    except InputError as error:
        raise InputError(str(error).replace("set zone.name", "correct --origin")) from error
