"""The `pqlab` command."""

import io
import sys

import click

from pqlab.cli.assess import assess
from pqlab.cli.chart import compile_chart
from pqlab.cli.compare import compare
from pqlab.cli.conformance import conformance
from pqlab.cli.doctor import doctor
from pqlab.cli.export import export, import_bundle
from pqlab.cli.presets import list_presets, schema
from pqlab.cli.reproduce import reproduce
from pqlab.cli.resume import extend, resume
from pqlab.cli.run import check, run
from pqlab.cli.serve import openapi, serve, token
from pqlab.cli.stored import again, cancel, delete, list_runs, logs, show_run, tag, wait
from pqlab.cli.up import up
from pqlab.system.errors import InputError, PqlabError


@click.group(
    commands=[
        run,
        assess,
        up,
        conformance,
        resume,
        extend,
        reproduce,
        check,
        list_presets,
        schema,
        doctor,
        serve,
        token,
        openapi,
        compile_chart,
        list_runs,
        show_run,
        wait,
        tag,
        cancel,
        again,
        delete,
        logs,
        compare,
        export,
        import_bundle,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pqlab")
def pqlab() -> None:
    """Measure what post-quantum DNSSEC costs, and which way of delivering it works best."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Users' text must not crash a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        pqlab()
    except (PqlabError, OSError) as error:
        click.echo(str(error), err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
