"""Replay of query files and captures. Wireshark's tools write the captures' other formats, and judge ours."""

import asyncio
import gzip
import json
import random
import struct
import subprocess
from itertools import pairwise

import dns.message
import dns.rcode
import pytest

from pqlab.experiment.queries import Query
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs
from pqlab.zones.replay import map_names, read_recording
from support.captures import packet
from support.lab import pqlab, run, write_experiment

ASKED = [
    Query("www.shop.example.", "A", 0),
    Query("www.shop.example.", "AAAA", 100_000),
    Query("mail.news.co.uk.", "MX", 200_000),
    Query("typo.shop.example.", "A", 300_000),
    Query("www.other.co.uk.", "A", 900_000),
    Query("www.shop.example.", "A", 1_000_000),
]
MAPPED = [
    "test0.example",
    "test0.example",
    "test0.example-1",
    "test2-missing.example",
    "test0.example-2",
    "test0.example",
]
# By link type, what comes before an IP packet, given its EtherType.
FRAMINGS = {
    "ethernet": (1, lambda kind: bytes(12) + kind),
    "vlan": (1, lambda kind: bytes(12) + b"\x81\x00\x00\x07" + kind),
    "raw": (101, lambda kind: b""),
    "loopback": (0, lambda kind: struct.pack("<I", 2 if kind == b"\x08\x00" else 30)),
    "any": (113, lambda kind: struct.pack("!HHH8x", 0, 1, 6) + kind),
    "any2": (276, lambda kind: kind + struct.pack("!2xIHBB8x", 1, 1, 0, 6)),
}


def capture(framing="ethernet", order="<"):
    """At a resolver: its clients' queries, its own without RD, and its replies."""
    link_type, head = FRAMINGS[framing]
    data = struct.pack(f"{order}IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, link_type)
    for index, (name, type_, at_us) in enumerate(ASKED):
        query = dns.message.make_query(name.upper() if index == 5 else name, type_, use_edns=0)
        reply = dns.message.make_response(query, recursion_available=True)
        reply.set_rcode(dns.rcode.NXDOMAIN if "typo" in name else dns.rcode.NOERROR)
        upstream = dns.message.make_query(name, type_, flags=0)
        for kind, body in (
            packet(query, tcp=index == 2, six=index == 1),
            packet(upstream),
            packet(reply, reply=True),
        ):
            frame = head(kind) + body
            data += (
                struct.pack(
                    f"{order}IIII", 1_700_000_000 + at_us // 10**6, at_us % 10**6, len(frame), len(frame)
                )
                + frame
            )
    return data


def read(path, data=None):
    if data is not None:
        path.write_bytes(data)
    return asyncio.run(read_recording(path))


@pytest.mark.parametrize("framing", FRAMINGS)
def test_a_capture_gives_the_clients_queries_with_their_times(tmp_path, framing):
    found = read(tmp_path / "dns.pcap", capture(framing))
    assert (found.queries, found.missing, found.warnings) == (ASKED, {"typo.shop.example."}, [])


def test_wireshark_reads_the_same_queries_and_its_other_formats_read_the_same(tmp_path):
    source = tmp_path / "dns.pcap"
    source.write_bytes(capture())
    command = ["tshark", "-r", source, "-Y", "dns.flags==0x0100", "-T", "fields", "-e", "dns.qry.name"]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [f"{name.lower()}." for name in listed.split()] == [query.name for query in ASKED]
    nano, new = tmp_path / "nano", tmp_path / "new"
    for options in (["-F", "nsecpcap", source, nano], ["-F", "pcapng", nano, new]):
        subprocess.run(["editcap", *options], check=True)
    for data in (nano.read_bytes(), new.read_bytes(), gzip.compress(new.read_bytes()), capture(order=">")):
        assert read(tmp_path / "other", data).queries == ASKED


def test_a_capture_that_was_cut_short_is_read_so_far_with_a_warning(tmp_path):
    found = read(tmp_path / "dns.pcap", capture()[:-10])
    assert found.queries == ASKED
    assert "cut short after packet 17" in found.warnings[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (capture()[:24], "none of its 0 packets is a DNS query"),
        (capture()[:20] + struct.pack("<I", 105) + capture()[24:], "link type 105 is not known"),
        (gzip.compress(b"www.example A\n")[:-9], "the gzip data is damaged"),
        (capture()[:24] + b"\xff" * 100, "damaged after packet 0"),
    ],
    ids=["empty", "wireless", "zipped text", "damaged"],
)
def test_a_capture_without_queries_is_refused_with_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "dns.pcap", data)


def test_damage_never_crashes_the_reader(tmp_path):
    generator, read_some = random.Random(1), 0
    for _ in range(60):
        data = bytearray(capture())
        for _ in range(8):
            data[generator.randrange(24, len(data))] = generator.randrange(256)
        try:
            read_some += bool(map_names(read(tmp_path / "dns.pcap", data), ["a.test."]).queries)
        except InputError:
            continue
    assert read_some > 10


def test_a_capture_is_no_query_file(tmp_path):
    (tmp_path / "dns.pcap").write_bytes(capture())
    with pytest.raises(InputError, match=r"name it in workload\.replay"):
        Inputs().queries(tmp_path / "dns.pcap")


def test_a_query_file_has_no_times_to_keep(tmp_path):
    (tmp_path / "q").write_text("a.example A\n")
    workload = {"replay": "q", "replay_speed": 1, "cache": "natural"}
    assert (
        "has no times" in pqlab("check", write_experiment(tmp_path, {"workload": workload}), status=2).stderr
    )


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    (folder / "dns.pcap").write_bytes(capture())
    (folder / "dns.txt").write_text("".join(f"{name} {type_}\n" for name, type_, _ in ASKED))
    settings = {
        "leaves": {"count": 3},
        "link": {"delay": "0ms"},
        "workload": {"cache": "natural", "timeout": "30s"},
    }
    return run(
        folder, settings, {"workload": [{"replay": "dns.pcap", "replay_speed": 2}, {"replay": "dns.txt"}]}
    )


def test_replayed_names_are_mapped_into_the_leaves_and_validate(replayed):
    captured, listed = map(replayed.queries, replayed.trials)
    assert [(query["name"], query["type"]) for query in captured] == [
        (f"{name}.test.", query.type) for name, query in zip(MAPPED, ASKED, strict=True)
    ]
    assert [query["rcode"] for query in captured] == ["NOERROR"] * 3 + ["NXDOMAIN"] + ["NOERROR"] * 2
    # A query file does not say which names are missing.
    assert {query["rcode"] for query in listed} == {"NOERROR"}
    assert {query["security"] for query in captured + listed} == {"secure"}
    assert [query["upstream_exchanges"] for query in listed] == ["6", "1", "3", "1", "3", "0"]


def test_a_capture_is_sent_on_its_own_schedule_at_the_speed_asked(replayed):
    trial = replayed.trials[0]
    with replayed.file(trial, "answers.jsonl").open() as lines:
        scheduled_us = [json.loads(line)["sent_ns"] / 1000 for line in lines]
    slipped_us = replayed.evidence(trial)["processes"]["client"]["slipped_us"]
    for (earlier, later), (first, second) in zip(pairwise(scheduled_us), pairwise(ASKED), strict=True):
        assert -100 < later - earlier - (second.at_us - first.at_us) / 2 < slipped_us + 100
