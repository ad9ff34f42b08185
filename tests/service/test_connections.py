"""The service's sockets, and whose they are. tests/accounts has the cases that need a second account."""

import ctypes
import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest
from served import serving

_PIDFD_GETFD = 438


def is_own(client, server):
    from pqlab.service.access.peer import is_own_account

    return is_own_account(client[:2], server[:2])


@pytest.mark.parametrize(
    ("host", "asked"), [("127.0.0.1",) * 2, ("::1",) * 2, ("127.0.0.1", "::ffff:127.0.0.1")]
)
def test_a_peer_is_our_account_only_while_it_holds_its_socket(host, asked):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, 0), family=family) as listener:
        server = listener.getsockname()
        client = socket.create_connection((asked, server[1]))
        accepted, peer = listener.accept()
        with accepted:
            assert is_own(peer, server)
            client.shutdown(socket.SHUT_WR)
            assert is_own(peer, server)
            client.close()
            assert not is_own(peer, server)
        # No connection has these ends, though a socket of ours listens on the first.
        assert not is_own(server, (host, 1))
        assert not is_own((host, 1), server)


@pytest.mark.parametrize(
    ("uid", "own"), [("1000", True), (Path("/proc/sys/kernel/overflowuid").read_text(), False)]
)
def test_the_number_that_stands_for_unmapped_accounts_proves_nothing(uid, own):
    script = (
        "import socket; from pqlab.service.access.peer import is_own_account;"
        "server = socket.create_server(('127.0.0.1', 0)); client = socket.create_connection(server.getsockname());"
        "print(is_own_account(client.getsockname(), server.getsockname()))"
    )
    command = ["unshare", f"--map-user={uid.strip()}", sys.executable, "-c", script]
    assert subprocess.check_output(command, text=True).strip() == str(own)


def sockets_of(process):
    handle = os.pidfd_open(process.pid)
    for number in Path(f"/proc/{process.pid}/fd").iterdir():
        if (copy := ctypes.CDLL(None).syscall(_PIDFD_GETFD, handle, int(number.name), 0)) >= 0:
            try:
                yield socket.socket(fileno=copy)
            except OSError:
                os.close(copy)
    os.close(handle)


def test_replies_do_not_wait_for_acknowledgements(tmp_path):
    with serving(tmp_path) as service:
        service.get("/runs")
        options = []
        for each in sockets_of(service.process):
            with each:
                if each.family == socket.AF_INET and not each.getsockopt(
                    socket.SOL_SOCKET, socket.SO_ACCEPTCONN
                ):
                    options.append(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
        assert options == [1]


def test_an_idle_connection_outlasts_the_time_that_a_client_keeps_it(tmp_path):
    with serving(tmp_path) as service:
        url = httpx.URL(service.url)
        with closing(HTTPConnection(url.host, url.port)) as connection:
            for idle_s in (0, httpx.Limits().keepalive_expiry + 1):
                time.sleep(idle_s)
                connection.request("GET", "/api/v1/openapi.json")
                assert b"openapi" in connection.getresponse().read()
