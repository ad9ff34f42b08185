"""The plan of a serving trial: a client and a name server, with nothing between them."""

from pathlib import Path

from pqlab.kinds.serving.settings import ServingSettings
from pqlab.programs.configure import ServerSpec
from pqlab.testbed.compile import running
from pqlab.testbed.outside import CLIENT, server_process
from pqlab.testbed.plan import Host, Impairment, Link, Network, Plan, Process

SERVER = "server"
# Over twice what `pqdns load` ever opens: from half of its limit on, NSD closes idle connections early.
_TCP_CONNECTIONS = 40_000


def compile_network(settings: ServingSettings) -> Network:
    """A shaper costs more for each packet than a name server does, so it would set the highest rate."""
    wire = Impairment.model_validate({"delay": "0ms", "rate": "unlimited"})
    link = Link(SERVER, CLIENT, SERVER, far=SERVER, label=SERVER, impairment=wire, is_bare=True)
    return Network([Host(CLIENT, "client"), running(Host(SERVER, "server"), [settings.program])], [link])


def compile_plan(settings: ServingSettings, origin: str, zone: Path, apex: Path | None) -> Plan:
    """With an `apex`, the server starts with that, and its successor has the zone."""

    def server(file: Path) -> Process:
        spec = ServerSpec(
            {origin: file},
            f"@{SERVER}@",
            53,
            minimal=settings.answers.minimal,
            udp_size=settings.max_udp_size,
            tcp_connections=_TCP_CONNECTIONS,
        )
        return server_process(SERVER, SERVER, file.stem, settings.program, spec)

    successors = [server(zone)] if apex else []
    return Plan(compile_network(settings), [server(apex or zone)], successors=successors)
