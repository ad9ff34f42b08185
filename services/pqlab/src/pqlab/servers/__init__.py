"""The name servers that a testbed can run. Adding one takes a module and a line here."""

from pqlab.servers.base import NameServer, ServerSpec
from pqlab.servers.bind import Bind
from pqlab.servers.coredns import CoreDns
from pqlab.servers.knot import Knot
from pqlab.servers.nsd import Nsd

__all__ = ["SERVERS", "NameServer", "ServerSpec"]

SERVERS: dict[str, NameServer] = {
    server.id: server
    for server in (
        CoreDns(),
        Bind(),
        Nsd(),
        Knot(),
    )
}
