"""Captures of real clients' queries, with tshark as the judge."""

import json
import struct
import subprocess
import sys
from pathlib import Path

import dns.edns
import dns.flags
import dns.message
import pytest
from test_replay import packet, read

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


@pytest.mark.parametrize("tags", [b"", b"\x81\x00\x00\x07", b"\x88\xa8\x00\x01\x81\x00\x00\x07"])
def test_a_capture_has_the_queries_that_tshark_finds(tmp_path, frames, tags):
    (file := tmp_path / "pcap").write_bytes(pcap(frame[:12] + tags + frame[12:] for frame in frames))
    listed = subprocess.check_output(["tshark", "-r", file, "-Tfields", "-e", "dns.qry.name"], text=True)
    assert names_in(file) == sorted(f"{name}." for name in listed.replace(",", " ").split())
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


def frame(name, *, tcp=False, recursive=False, client=1, **options):
    query = dns.message.make_query(name, "A", flags=dns.flags.RD * recursive, **options)
    kind, body = packet(query, tcp=tcp)
    return bytes(12) + kind + body[:12] + bytes([192, 0, 2, client, 192, 0, 2, 53]) + body[20:]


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
    ]
    settings = kinds.OWN_ZONE | {"algorithm": "falcon-512", "queries.file": "q.pcap"}
    file = kinds.write(tmp_path, "sizes", settings)
    (tmp_path / "q.pcap").write_bytes(pcap(frames))
    done = pqlab("run", file, "--out", tmp_path / "out")
    said = " ".join(done.stdout.split())
    assert "Weighted by 5 queries. Left out are queries outside the zone: 1; retries over TCP: 1." in said
    [trial] = read_csv(tmp_path / "out/trials.csv")
    assert (trial["all_over_1232"], trial["all_over_offered"]) == ("0.6", "0.2")
    size = {row["options"]: int(row["bytes"]) for row in read_csv(tmp_path / "out/trials/1/answers.csv")}
    assert size["bufsize=4096 dnssec cookie"] - 28 == size["bufsize=1232 dnssec"]
    assert size["bufsize=4096"] - 11 == size["noedns"] < 200
