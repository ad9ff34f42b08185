"""The limits on the client's connections, and on captures."""

import json
import socket
import struct
import subprocess

import dns.message
import pytest
from mock_server import HOST

from support.programs import PQDNS, pqdns


@pytest.mark.parametrize(("clients", "most"), [(1, 768), (256, 744)])
def test_too_many_queries_waiting_over_tcp_fail_the_run(tmp_path, clients, most):
    (tmp_path / "queries").write_text("a.test. A\n" * (most + 1))
    with socket.create_server((HOST, 0), backlog=1024) as mute, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        udp.bind(mute.getsockname())
        udp.settimeout(60)
        files = ["--queries", tmp_path / "queries", "--output", tmp_path / "out"]
        options = [f"--server={HOST}:{mute.getsockname()[1]}", "--timeout-ms=60000", "--rate=2000"]
        options.append(f"--clients={clients}")
        with subprocess.Popen(
            [PQDNS, "client", *files, *options], stderr=subprocess.PIPE, text=True
        ) as client:
            for _ in range(most + 1):
                wire, source = udp.recvfrom(512)
                # QR and TC.
                udp.sendto(wire[:2] + bytes([wire[2] | 0x82]) + wire[3:], source)
            assert f"more than {most} queries are waiting over TCP" in client.stderr.read()
    assert client.returncode == 1


def capture(path, queries, fillers):
    """Raw IP. After the queries come packets of these sizes, as holes in the file."""
    with path.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 1 << 30, 101))
        for number in range(queries):
            wire = dns.message.make_query("a.test.", "A", id=number).to_wire()
            head = struct.pack("!BxH4xBB10xHHH2x", 0x45, 28 + len(wire), 64, 17, 40_000, 53, 8 + len(wire))
            file.write(struct.pack("<8xII", *[len(head + wire)] * 2) + head + wire)
        for size in fillers:
            file.write(struct.pack("<8xII", size, size))
            file.seek(size, 1)
        file.truncate()
    return path


def test_a_capture_is_read_up_to_so_many_queries_with_a_warning(tmp_path):
    found = json.loads(pqdns("capture", capture(tmp_path / "c", 3, []), "--limit=2").stdout)
    assert len(found["queries"]) == 2 and "first 2" in found["warnings"][0]
    assert found["left_out"] == {"queries beyond the limit": 1}


def test_a_packet_over_2_mib_ends_the_reading(tmp_path):
    assert "damaged" in pqdns("capture", capture(tmp_path / "c", 3, [(2 << 20) + 1] * 2), status=2).stderr
