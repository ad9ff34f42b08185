"""Captures of real clients' queries, with tshark as the judge."""

import asyncio
import itertools
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

import dns.edns
import dns.flags
import dns.message
import dns.rcode
import pytest
from test_replay import packet, read

from pqlab.zones.replay import read_recording
from support import kinds
from support.lab import pqlab, read_csv
from support.programs import pqdns


def pcap(frames):
    head = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, 1)
    return head + b"".join(
        struct.pack("<IIII", 1, index, len(frame), len(frame)) + frame for index, frame in enumerate(frames)
    )


@pytest.fixture(scope="module")
def frames():
    command = ["unshare", "--net", sys.executable, Path(__file__).with_name("real_clients.py")]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return list(map(bytes.fromhex, lines))


def names_in(path):
    return sorted(query["name"] for query in json.loads(pqdns("capture", path).stdout)["queries"])


def names_by_tshark(path):
    listed = subprocess.check_output(["tshark", "-r", path, "-Tfields", "-e", "dns.qry.name"], text=True)
    return sorted(f"{name}." for name in listed.replace(",", " ").split())


@pytest.mark.parametrize("tags", [b"", b"\x81\x00\x00\x07", b"\x88\xa8\x00\x01\x81\x00\x00\x07"])
def test_a_capture_has_the_queries_that_tshark_finds(tmp_path, frames, tags):
    (file := tmp_path / "pcap").write_bytes(pcap(frame[:12] + tags + frame[12:] for frame in frames))
    assert names_in(file) == names_by_tshark(file)
    assert len(names_in(file)) == 28


def test_segments_and_fragments_may_be_repeated_or_out_of_order(tmp_path, frames):
    def is_datagram(frame):
        return frame[23 if frame[12] == 0x08 else 20] != 6

    (tmp_path / "clean").write_bytes(pcap(frames))
    segments = [frame for frame in frames if not is_datagram(frame)]
    # Each frame also comes four places early.
    disordered = [each for pair in zip(segments, segments[4:] + segments[-4:], strict=True) for each in pair]
    (tmp_path / "odd").write_bytes(pcap([*filter(is_datagram, reversed(frames)), *disordered]))
    assert names_in(tmp_path / "odd") == names_in(tmp_path / "clean")


IDS = itertools.count()


def framed(message, source, destination, **options):
    kind, body = packet(message, **options)
    addresses = b"".join(
        socket.inet_aton(each if "." in str(each) else f"192.0.2.{each}") for each in (source, destination)
    )
    return bytes(12) + kind + body[:12] + addresses + body[20:]


def frame(name, *, tcp=False, recursive=False, client=1, server=53, **options):
    query = dns.message.make_query(name, "A", flags=dns.flags.RD * recursive, id=next(IDS), **options)
    return framed(query, client, server, tcp=tcp)


def reply(asked, rcode=dns.rcode.NOERROR, **options):
    response = dns.message.make_response(dns.message.from_wire(asked[42:]), **options)
    response.set_rcode(rcode)
    return framed(response, *map(socket.inet_ntoa, (asked[30:34], asked[26:30])), reply=True)


def segment(sequence, data):
    head = struct.pack("!BxH4xBB10xHHI4xBB6x", 0x45, 40 + len(data), 64, 6, 40_000, 53, sequence, 0x50, 0x18)
    return bytes(12) + b"\x08\x00" + head + data


def counted(folder, frames, zone=None):
    (folder / "pcap").write_bytes(pcap(frames))
    found = asyncio.run(read_recording(folder / "pcap", zone))
    return len(found.queries), found.left_out


def test_a_query_counts_once_however_it_is_repeated(tmp_path):
    once, other = frame("a.test"), frame("a.test", use_edns=0)
    assert counted(tmp_path, [once, once, other, once]) == (2, {"copies and retransmissions": 2})
    retries = [frame("a.test", tcp=True), frame("a.test", tcp=True)]
    # The second segment follows the first on their connection.
    retries[1] = retries[1][:38] + struct.pack("!I", 1 + len(retries[0]) - 54) + retries[1][42:]
    assert counted(tmp_path, [once, other, *retries]) == (2, {"retries over TCP": 2})
    assert counted(tmp_path, [once, other, reply(once), *retries]) == (3, {"retries over TCP": 1})
    assert counted(tmp_path, [other, reply(other, dns.rcode.BADCOOKIE), once]) == (
        1,
        {"retries after BADCOOKIE": 1},
    )


@pytest.mark.parametrize(
    ("address", "source", "with_reply", "forwards"),
    [("127.0.0.1", 10, False, False), (10, 11, True, False), (10, 10, False, False), (10, 10, True, True)],
)
def test_a_resolvers_own_queries_are_told_from_its_clients(tmp_path, address, source, with_reply, forwards):
    asked = frame("a.test", recursive=True, client=address if address == "127.0.0.1" else 1, server=address)
    frames = [
        asked,
        *(frame("a.test", client=source, server=server, recursive=forwards) for server in (51, 52, 53)),
    ]
    frames += [reply(asked, recursion_available=True)] if with_reply else []
    for zone in (None, "other."):
        assert counted(tmp_path, frames, zone) == (1, {"the resolver's own queries": 3})
    assert counted(tmp_path, frames, "test.") == (3, {"queries of the resolver's clients": 1})


def test_a_name_server_is_not_taken_for_a_resolver(tmp_path):
    frames = [frame("a.test", recursive=number < 6, server=53 if number < 6 else 54) for number in range(10)]
    assert counted(tmp_path, frames) == (10, {})
    local = frame("b.test", recursive=True, client="127.0.0.1", server="127.0.0.53")
    assert counted(tmp_path, [local, *(frame("a.test", client=number) for number in range(9))]) == (10, {})


@pytest.mark.parametrize(("lost", "found", "left_out"), [(0, 99, 1), (10, 99, 1), (11, 99, 1), (200, 100, 0)])
def test_a_lost_segment_costs_only_its_own_query(tmp_path, lost, found, left_out):
    wires = [
        dns.message.make_query(f"n{n}.test", "A", id=40_000 + n).to_wire(prepend_length=True)
        for n in range(100)
    ]
    parts = [part for wire in wires for part in (wire[:2], wire[2:])]
    frames = list(map(segment, itertools.accumulate(map(len, parts), initial=1), parts))
    count, reasons = counted(tmp_path, frames[:lost] + frames[lost + 1 :])
    assert (count, sum(reasons.values())) == (found, left_out)


def test_a_first_fragment_alone_gives_its_query(tmp_path):
    whole = frame("a.test", use_edns=0, payload=4096, pad=2000)
    first = whole[:16] + struct.pack("!HHH", 1500, 7, 0x2000) + whole[22:1514]
    assert counted(tmp_path, [first]) == (1, {})


def test_queries_in_tunnels_are_those_that_tshark_finds(tmp_path):
    def outer(protocol, data):
        return bytes(12) + b"\x08\x00" + struct.pack("!BxH4xBB10x", 0x45, 20 + len(data), 64, protocol) + data

    wrappers = [
        lambda inner: outer(4, inner[14:]),
        lambda inner: outer(47, b"\x20\0\x08\0" + bytes(4) + inner[14:]),
        lambda inner: outer(47, b"\0\0\x65\x58" + inner),
        lambda inner: outer(47, b"\x10\0\x88\xbe" + bytes(4) + b"\x10" + bytes(7) + inner),
        lambda inner: outer(47, b"\0\0\x22\xeb\x20" + bytes(11) + inner),
        lambda inner: outer(17, struct.pack("!HHH2xB7x", 50_000, 4789, 16 + len(inner), 8) + inner),
        lambda inner: inner[:12] + b"\x88\x47\0\1\0\x40\0\1\1\x40" + inner[14:],
        lambda inner: (
            inner[:12] + struct.pack("!HHHHH", 0x8864, 0x1100, 1, len(inner) - 12, 0x21) + inner[14:]
        ),
    ]
    (file := tmp_path / "pcap").write_bytes(
        pcap(wrap(frame(f"n{n}.test")) for n, wrap in enumerate(wrappers))
    )
    assert names_in(file) == names_by_tshark(file) == [f"n{n}.test." for n in range(8)]


def test_one_query_with_rd_drops_no_other(tmp_path):
    frames = [frame(f"n{number}.test", recursive=number == 3) for number in range(9)]
    assert len(read(tmp_path / "pcap", pcap(frames)).queries) == 9


def test_each_query_for_the_zone_is_sized_as_it_was_asked(tmp_path):
    name, signed = f"missing.{kinds.OWN_ZONE['zone.name']}", {"want_dnssec": True, "payload": 1232}
    cookie = [dns.edns.GenericOption(10, bytes(8))]
    frames = [
        frame(name, **signed),
        frame(name, tcp=True, **signed),
        frame(name, tcp=True, client=2, **signed),
        frame(name, want_dnssec=True, payload=4096, options=cookie),
        frame(name, use_edns=0, payload=4096, recursive=True),
        frame(name),
        frame("example.net"),
        frame("#.example.net"),
    ]
    settings = kinds.OWN_ZONE | {"algorithm": "falcon-512", "queries.file": "q.pcap"}
    file = kinds.write(tmp_path, "sizes", settings)
    (tmp_path / "q.pcap").write_bytes(pcap(frames))
    done = pqlab("run", file, "--out", tmp_path / "out")
    said = " ".join(done.stdout.split())
    assert "Weighted by 5 queries. Left out are queries outside the zone: 2; retries over TCP: 1." in said
    [trial] = read_csv(tmp_path / "out/trials.csv")
    assert (trial["all_over_1232"], trial["all_over_offered"]) == ("0.6", "0.2")
    # Three answers are too large for a datagram, and the retry that the capture holds is not a fourth.
    assert trial["tcp_share"] == "0.6"
    [traffic] = read_csv(tmp_path / "out/traffic.csv")
    assert float(traffic["sent_ip_bytes"]) > float(traffic["sent_dns_bytes"]) > float(trial["all_mean_bytes"])
    size = {row["options"]: int(row["bytes"]) for row in read_csv(tmp_path / "out/trials/1/answers.csv")}
    assert size["bufsize=4096 dnssec cookie"] - 28 == size["bufsize=1232 dnssec"]
    assert size["bufsize=4096"] - 11 == size["noedns"] < 200
    near = {(row["answer"], row["limit"]): row for row in read_csv(tmp_path / "out/near-limit.csv")}
    assert list(near["all", "offered"].values())[-3:] == ["0.2"] * 3
