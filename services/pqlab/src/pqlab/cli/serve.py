"""`pqlab serve`, and the commands that help to set it up."""

import ipaddress
import json
from pathlib import Path
from typing import Any

import click

from pqlab.backends.registry import BACKENDS
from pqlab.cli.options import PRESETS, option, store_options
from pqlab.cli.programs import PROGRAMS
from pqlab.parsing.text import read_text
from pqlab.service.options import MIB, Options
from pqlab.service.policy import Policy, Role, User, new_token, parse_tokens
from pqlab.system.errors import InputError

DEFAULT_PORT = 8053
MAX_TOKENS_BYTES = MIB
_ROLES = click.Choice([role.value for role in Role])


def _listed(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _policy(given: dict[str, Any]) -> Policy:
    tokens: dict[bytes, User] = parse_tokens(given["tokens"], "--tokens") if given["tokens"] else {}
    if file := given["tokens_file"]:
        tokens |= parse_tokens(read_text(file, MAX_TOKENS_BYTES), str(file))
    try:
        proxies = tuple(
            ipaddress.ip_network(text, strict=False) for text in _listed(given["trusted_proxies"])
        )
    except ValueError as error:
        raise InputError(f"--trusted-proxies: {error}") from error
    return Policy(
        host=given["host"],
        allowed_hosts=frozenset(name.lower() for name in _listed(given["allowed_hosts"])),
        tokens=tokens,
        proxy_header=given["proxy_header"],
        trusted_proxies=proxies,
        proxy_role=Role(given["proxy_role"]),
        admins=frozenset(_listed(given["admins"])),
    )


@click.command()
@option("--host", "The address to listen on. Any but loopback needs authentication.", default="127.0.0.1")
@option(
    "--port",
    "The port to listen on. 0 takes any free one.",
    type=click.IntRange(0, 65_535),
    default=DEFAULT_PORT,
)
@store_options
@option("--backend", "Where testbeds are built.", type=click.Choice(list(BACKENDS)), default="local")
@option(
    "--jobs",
    "The most trials to run at once. Without it, 3 per core, or what the cluster has room for.",
    type=click.IntRange(1, 64),
)
@option("--max-runs", "How many users can have a run going at once.", type=click.IntRange(1, 64), default=4)
@option("--max-queued", "How many waiting runs each user may have.", type=click.IntRange(1), default=200)
@option("--max-upload-mib", "The largest upload or bundle, in MiB.", type=click.IntRange(1), default=1024)
@option(
    "--allowed-hosts",
    (
        "The names that browsers use for the service, between commas. Any other Host but loopback is "
        "refused. Without it, a service that listens on another address than loopback accepts any "
        "Host."
    ),
)
@option(
    "--tokens",
    (
        "Entries of user:role:token, between commas. Prefer the variable or a file, as other accounts "
        "can read a command line."
    ),
)
@option(
    "--tokens-file",
    "A file of user:role:token lines, as `pqlab token` prints them. It is read at the start.",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
)
@option("--proxy-header", "The header in which a trusted proxy names the user.")
@option(
    "--trusted-proxies",
    (
        "That proxy's addresses or networks, between commas. Whoever can send from them can claim to "
        "be any user."
    ),
)
@option("--proxy-role", "The role of that proxy's users.", type=_ROLES, default="runner")
@option("--admins", "The proxy's users who are administrators, between commas.")
@option(
    "--public-metrics",
    "Serve /metrics without credentials, as to a Prometheus under another account.",
    is_flag=True,
)
@PRESETS
@PROGRAMS
@option("--grafana-url", "The Grafana dashboard that each run links to. The link adds from, to and var-run.")
@option(
    "--log-format",
    "auto is text on a terminal, and otherwise a JSON object on each line.",
    type=click.Choice(["auto", "json", "text"]),
    default="auto",
)
@option("--open", "Print this run's address, and on a desktop open it.", metavar="RUN")
def serve(**given: Any) -> None:
    """Serve the dashboard and the API, and run what is launched through them."""
    if given["grafana_url"] and not given["grafana_url"].startswith(("http://", "https://", "/")):
        raise InputError("--grafana-url: start it with http://, https:// or /")
    options = Options(
        policy=_policy(given),
        backend=given["backend"],
        jobs=given["jobs"],
        max_runs=given["max_runs"],
        max_queued_per_user=given["max_queued"],
        max_upload_bytes=given["max_upload_mib"] * MIB,
        presets=given["presets"],
        grafana_url=given["grafana_url"],
        public_metrics=given["public_metrics"],
    )
    # Imported late, as everywhere in the commands: it takes seconds, which --help should not wait for.
    from pqlab.service.logs import set_up_logs
    from pqlab.service.server import run_service

    set_up_logs(given["log_format"])
    page = f"runs/{given['open']}" if given["open"] else ""
    run_service(options, given["data"], given["database_url"], given["port"], page)


@click.command()
def openapi() -> None:
    """Print the API's OpenAPI schema."""
    from pqlab.service.app import openapi_schema

    click.echo(json.dumps(openapi_schema(), indent=2))


@click.command()
@click.argument("user")
@click.option(
    "--role",
    type=_ROLES,
    default="runner",
    show_default=True,
    help=(
        "A viewer reads every run. A runner also launches runs, and manages their own. An admin "
        "manages anyone's."
    ),
)
def token(user: str, role: str) -> None:
    """Print a line for the service's tokens file, with a new token."""
    line = f"{user}:{role}:{new_token()}"
    parse_tokens(line, "USER")
    click.echo(line)
