"""NSD, Knot and BIND as primaries that make an IXFR from two versions of a zone file, and dig as their judge."""

import itertools
import os
import re
import shutil
import signal
import time
from contextlib import contextmanager

from servers.serving import ADDRESS, running
from support.processes import tool
from support.servers import ServerSpec, prepare

# What turns transfers on in each shipped configuration. Message sizes stay as the server has them.
EDITS = {
    "nsd": (
        "nsd.conf",
        {
            "zone:": f"zone:\n provide-xfr: {ADDRESS} NOKEY\n store-ixfr: yes\n create-ixfr: yes\n ixfr-size: 0"
        },
    ),
    "knot": (
        "knot.conf",
        {
            "template:": f"acl:\n  - id: all\n    address: {ADDRESS}\n    action: transfer\ntemplate:",
            "journal-content: none": "zonefile-load: difference\n    acl: all",
        },
    ),
    "bind": (
        "named.conf",
        {
            "allow-transfer { none; };": (
                "allow-transfer { any; }; ixfr-from-differences yes; max-ixfr-ratio unlimited;"
            )
        },
    ),
}
_ports = itertools.count(23_000)


class Primary:
    def __init__(self, server, origin, file):
        self.server, self.origin, self.file = server, origin, file

    def serial(self):
        answer = self.server.tcp(self.origin, "SOA", do=False).answer
        return answer[0][0].serial if answer else None

    def load(self, version):
        old = self.serial()
        # A server reads the file again only if its time has changed, by a second at least.
        shutil.copy(version, self.file)
        os.utime(self.file, (time.time() + 5,) * 2)
        self.server.process.send_signal(signal.SIGHUP)
        self.server.wait(lambda: self.serial() not in (old, None))

    def dig(self, kind):
        options = ["-p", self.server.port, "+noall", "+stats", "+time=60"]
        text = tool("dig", f"@{ADDRESS}", *options, self.origin, kind)
        found = re.search(r"XFR size: (\d+) records \(messages (\d+), bytes (\d+)\)", text)
        assert found, text
        return dict(zip(("records", "messages", "bytes"), map(int, found.groups()), strict=True))


@contextmanager
def primary(server_id, origin, version, folder):
    port = next(_ports)
    (work_dir := folder / f"{server_id}-{port}").mkdir()
    file = work_dir / "served"
    shutil.copy(version, file)
    command = prepare(server_id, ServerSpec(origin, file, ADDRESS, port, work_dir, True, True, 1232))
    name, edits = EDITS[server_id]
    text = (work_dir / name).read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    (work_dir / name).write_text(text)
    with running(command, port, work_dir / "log") as server:
        found = Primary(server, origin, file)
        server.wait(lambda: found.serial() is not None)
        yield found
