"""`kind: serving` against the real name servers, with dnspython asking the same questions as the judge."""

import asyncio
import re
import socket
from collections import Counter

import dns.flags
import pytest

from pqlab.experiment.queries import Query, Recording
from pqlab.kinds.registry import parse_experiment
from pqlab.kinds.serving.material import Unsigned
from pqlab.kinds.serving.mix import draw, weights_of
from pqlab.kinds.serving.signer import Signer
from pqlab.measure.serving import (
    Load,
    Loaded,
    Tally,
    check_client,
    further_memory_bytes,
    judge_peak,
    readings_at_rate,
)
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import InputError, PqlabError
from servers.serving import ADDRESS, exchange, parse, query, serve
from support.captures import packet, pcap
from support.kinds import ANY_INTERFERENCE, OWN_ZONE, text_of, write
from support.lab import read_csv, run_file
from support.own_programs import programs_folder, shipped
from support.programs import pqdns
from support.servers import SERVERS

QUICK = ANY_INTERFERENCE | {"queries_per_second": 600, "duration": "200ms", "find_highest_rate": False}
SENT = 120
IP_AND_UDP_BYTES = 28
# Under Falcon-512, one signature fits 1,232 bytes and two do not.
QUESTIONS = [
    ("www.example.org.", "A"),
    ("www.example.org.", "MX"),
    ("nope.example.org.", "A"),
    ("a.signed.example.org.", "A"),
    ("a.plain.example.org.", "A"),
    ("example.org.", "DNSKEY"),
]
ASKED_AS = [{}, {"payload": 4096}, {"payload": 512}, {"do": False}, {"edns": None}]
# Each with whether it starts over TCP.
ASKED = [(query(*question, **how), False) for question in QUESTIONS for how in ASKED_AS]
ASKED += [(query(f"tcp{number}.example.org.", "A", do=False), True) for number in range(10)]


def run(folder, settings, matrix=None, *options, status=0, **head):
    return run_file(write(folder, "serving", QUICK | settings, matrix, **head), *options, status=status)


def figures(trial, *readings):
    return [float(trial[reading]) for reading in readings]


def write_capture(path, asked):
    for number, (message, _) in enumerate(asked):
        message.id = number
    frames = []
    for number, (message, tcp) in enumerate(asked):
        kind, body = packet(message, tcp=tcp)
        # A port for each, so that each TCP query is a stream of its own.
        frames.append(bytes(12) + kind + body[:20] + (40_000 + number).to_bytes(2) + body[22:])
    path.write_bytes(pcap(frames))


def ask_as_a_resolver(server, asked):
    totals = Counter()
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.settimeout(30)
        for message, tcp in asked:
            if not tcp:
                datagrams.sendto(message.to_wire(), (ADDRESS, server.port))
                reply = parse(datagrams.recv(65_535))
                tcp = bool(reply.flags & dns.flags.TC)
                totals.update(datagrams=1, dns_bytes=reply.size, truncated=int(tcp))
            if tcp:
                with server.connect() as connection:
                    totals.update(connections=1, dns_bytes=exchange(connection, message).size)
    return totals


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving")
    write_capture(folder / "q.pcap", ASKED)
    settings = OWN_ZONE | {"algorithm": "falcon-512", "queries.file": "q.pcap"}
    expect = [{"metric": "answered_share", "at_least": "100%"}]
    results = run(folder, settings, {"server": list(SERVERS)}, "--charts", expect=expect)
    pqdns(
        "sign",
        folder / "my.zone",
        "--origin=example.org",
        "--algorithm=falcon-512",
        f"--output={folder}/real",
    )
    return results


@pytest.mark.parametrize("server_id", SERVERS)
def test_a_server_sends_what_dnspython_gets_from_a_really_signed_zone(four, server_id, tmp_path):
    with serve(server_id, "example.org.", four.folder.parent / "real", tmp_path) as server:
        judged = {key: total / len(ASKED) for key, total in ask_as_a_resolver(server, ASKED).items()}
    trial = four.trial(server=server_id)
    assert 0 < judged["truncated"] < judged["connections"] < 1
    assert figures(
        trial, "answered_share", "tcp_share", "truncated_share", "sent_dns_bytes"
    ) == pytest.approx([1, judged["connections"], judged["truncated"], judged["dns_bytes"]], rel=1e-5)
    # The device's counts against the messages: a header for each packet, and a length and a SYN's options for each connection.
    packets, ip_bytes, mbit_s = figures(trial, "sent_packets", "sent_ip_bytes", "bandwidth_mbit_s")
    segments = packets - judged["datagrams"]
    headers = judged["datagrams"] * IP_AND_UDP_BYTES + segments * 52 + judged["connections"] * (2 + 8)
    assert ip_bytes == pytest.approx(judged["dns_bytes"] + headers, rel=0.005)
    assert 3 <= segments / judged["connections"] <= 8
    assert mbit_s == pytest.approx(ip_bytes * 8 * 600 / 1e6, rel=1e-4)
    evidence = four.evidence(trial)
    assert evidence["kernel"]["TcpPassiveOpens"] == round(judged["connections"] * SENT)
    assert evidence["kernel"]["merged"] == evidence["client"]["truncated_needlessly"] == 0
    assert float(trial["open_connections"]) >= judged["connections"] * 600 * 0.02
    assert float(trial["cpu_per_query_us"]) > 0
    assert float(trial["whole_zone_memory_bytes"]) == float(trial["memory_bytes"]) > 1e6
    assert trial["highest_rate"] == trial["highest_rate_at_least"] == ""


def test_a_run_has_its_tables_and_charts_and_keeps_no_signed_zone(four):
    assert [row["server"] for row in read_csv(four.folder / "serving.csv")] == list(SERVERS)
    assert {"server-cpu.svg", "bandwidth.svg", "capacity.csv"} <= {
        each.name for each in four.folder.iterdir()
    }
    assert "round trip of 20ms" in " ".join(four.output.split())
    assert not list(four.folder.rglob("*.signed"))


def test_referrals_of_the_root_zone_are_good_answers_and_nothing_else_is_sent(outside_data, tmp_path):
    (tmp_path / "root.txt").write_text("www.example.com A\nwww.example.nu A\nse DS\nnope A\n")
    zone = {"zone.file": str(outside_data / "root.zone"), "zone.name": ".", "queries.file": "root.txt"}
    results = run(tmp_path, zone | {"algorithm": "sqisign-1"}, {"server": ["bind", "nsd"]})
    for trial in results.trials:
        assert figures(trial, "answered_share", "tcp_share", "sent_packets") == [1, 0, 1]
        assert results.evidence(trial)["packets_without_route"] == 0


def test_a_sample_gives_the_traffic_of_the_whole_zone_and_estimates_its_memory(tmp_path):
    (tmp_path / "few.txt").write_text("7 nu DNSKEY\n2 a.babeluh.nu A\n3 nope.nu A\n5 example.com A\n")
    settings = {"algorithm": "slh-dsa-sha2-128s", "zone.scale": 0.01, "queries.file": "few.txt"}
    results = run(tmp_path, settings, {"sample": [600, 10_000]})
    sample, whole = results.trials
    assert results.evidence(whole)["sample"] is None
    assert 600 <= results.evidence(sample)["sample"]["sampled_names"] < 700
    assert results.evidence(sample)["queries"]["outside_zone"] == 5
    assert figures(sample, "sent_dns_bytes") == pytest.approx(figures(whole, "sent_dns_bytes"), rel=0.002)
    loaded, estimated = figures(sample, "memory_bytes", "whole_zone_memory_bytes")
    assert loaded < 0.7 * estimated and estimated == pytest.approx(float(whole["memory_bytes"]), rel=0.1)


def test_assumed_queries_a_users_stand_in_and_the_highest_rate(tmp_path):
    settings = OWN_ZONE | {"algorithm": "tiny", "ksk_algorithm": "mayo-1", "hybrid": "ed25519"}
    stand_ins = {"tiny": {"public_key_bytes": 40, "signature_bytes": 50, "sign_time": "10s"}}
    results = run(tmp_path, settings | {"find_highest_rate": True}, algorithms=stand_ins)
    [trial] = results.trials
    assert "queries are assumed" in " ".join(results.output.split()) and "tiny (stand-in)" in results.output
    assert float(trial["answered_share"]) == 1 and float(trial["highest_rate_at_least"]) > 0
    is_saturated = results.evidence(trial)["highest_rate"]["limit"] == "saturated"
    assert trial["highest_rate"] == (trial["highest_rate_at_least"] if is_saturated else "")
    assert ("at least" in results.output) != is_saturated


def test_failed_queries_stay_in_the_denominator(tmp_path):
    (tmp_path / "two.txt").write_text("www.example.org A\nnope.example.org A\n")
    settings = OWN_ZONE | {
        "algorithm": "sphincs-sha2-256s",
        "hybrid": "sphincs-sha2-128s",
        "queries.file": "two.txt",
    }
    expect = [{"metric": "answered_share", "at_least": "99%"}]
    results = run(tmp_path, settings, status=1, expect=expect)
    answered_share, tcp_share = figures(results.trials[0], "answered_share", "tcp_share")
    # Half of the 120 cannot be answered. An overloaded machine may lose a few more.
    assert 0.45 < answered_share <= 0.5 and tcp_share > 0.9
    assert re.search(r"truncated over TCP: (5\d|60)\b", (results.folder / "cautions.csv").read_text())


def test_a_users_server_that_limits_its_rate_or_its_connections_is_named(tmp_path):
    config = shipped("nsd")["files"]["nsd.conf"].replace("{{ tcp_connections }}", "5")
    config = config.replace("rrl-ratelimit: 0", "rrl-ratelimit: 1\n    rrl-slip: 1")
    folder = programs_folder(tmp_path, mine=shipped("nsd", files={"nsd.conf": config}))
    (tmp_path / "one.txt").write_text("www.example.org A\n")
    settings = OWN_ZONE | {"server": "mine", "algorithm": "ed25519", "queries.file": "one.txt"}
    results = run(tmp_path, settings | {"connections.keep_open": "300ms"}, None, f"--programs={folder}")
    tcp_share, answered_share = figures(results.trials[0], "tcp_share", "answered_share")
    assert tcp_share > 0.5 > answered_share
    cautions = (results.folder / "cautions.csv").read_text()
    assert "response rate limiting" in cautions and "no reply over TCP" in cautions


def test_each_ip_fragment_counts_with_its_header(tmp_path):
    write_capture(tmp_path / "q.pcap", [(query("www.example.org.", "A", payload=4096), False)])
    [trial] = run(tmp_path, OWN_ZONE | {"queries.file": "q.pcap", "max_udp_size": 4096}).trials
    assert figures(trial, "tcp_share", "sent_packets") == [0, 2]
    assert float(trial["sent_ip_bytes"]) == float(trial["sent_dns_bytes"]) + IP_AND_UDP_BYTES + 20


def over_tcp(folder, settings, status=0):
    write_capture(folder / "tcp.pcap", ASKED[-1:])
    return run(folder, OWN_ZONE | {"queries.file": "tcp.pcap"} | settings, status=status).trials[0]


def test_a_server_holds_more_connections_than_it_would_by_default(tmp_path):
    trial = over_tcp(
        tmp_path, {"queries_per_second": 3000, "duration": "400ms", "connections.keep_open": "3s"}
    )
    assert float(trial["answered_share"]) == 1
    assert float(trial["open_connections_peak"]) > 1024 and float(trial["open_connections"]) >= 3000 * 3.02
    assert "connections outlasted the measurement" in (tmp_path / "out/cautions.csv").read_text()


def test_too_many_open_connections_fail_the_trial(tmp_path):
    settings = {"queries_per_second": 20_000, "duration": "10s", "connections.keep_open": "60s"}
    assert re.search(
        "16000 connections would be open|Too many open files", over_tcp(tmp_path, settings, 1)["reason"]
    )


def test_what_cannot_be_served_has_a_reason(tmp_path):
    (tmp_path / "other.txt").write_text("example.net A\n")
    cases = {
        "needs a sidecar": {"algorithm": "ml-dsa-44-mtl"},
        "a DNSKEY record holds": {"algorithm": "uov-ip"},
        "only minimal answers": {"server": "knot", "answers.minimal": False},
        "bind takes 512 to 4,096": {"server": "bind", "max_udp_size": 8000},
        "none of the 1 queries": {"queries.file": "other.txt"},
    }
    axis = {f"case-{number}": each for number, each in enumerate(cases.values())}
    trials = run(tmp_path, OWN_ZONE, status=1, cases={"case": axis}).trials
    assert [trial["status"] for trial in trials] == ["unsupported"] * 4 + ["failed"]
    assert all(cause in trial["reason"] for cause, trial in zip(cases, trials, strict=True))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"server": "unbound"}, "use one of"),
        ({"duration": 3}, "needs a unit"),
        ({"link.loss": "1%"}, "resolution"),
    ],
)
def test_a_mistake_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        parse_experiment(text_of("serving", settings), tmp_path / "e.yaml")


def test_a_zone_that_a_server_here_could_not_hold_is_refused(monkeypatch, tmp_path):
    async def estimate(*_):
        return {"free_memory_bytes": 10**9, "cases": [{"refusal": None, "output_bytes": 9 * 10**8}]}

    signer, zone = Signer([]), Unsigned(tmp_path / "my.zone", "example.org.")
    monkeypatch.setattr("pqlab.pqdns.call", estimate)
    asyncio.run(signer.refuse_what_cannot_fit(zone, tmp_path, is_served_here=False))
    with pytest.raises(PqlabError, match=r"may need about 1\.1 GB of memory, .* set sample"):
        asyncio.run(signer.refuse_what_cannot_fit(zone, tmp_path, is_served_here=True))


def test_a_draw_and_any_start_of_it_keep_the_mix():
    queries = [Query(f"n{number}.test.", "DS" if number % 7 else "A") for number in range(5000)]
    recording = Recording([*queries, Query(r"a\.test.", "A")], [*range(1, 5001), 9], [], {})
    weights, outside = weights_of(recording, "test.")
    share = sum(count for each, count in weights.items() if each.type == "A") / weights.total()
    drawn = draw(weights, 10_000, seed=1)
    assert (outside, len(drawn)) == (9, 10_000)
    for count in (500, 3000, 10_000):
        assert sum(each.type == "A" for each in drawn[:count]) == pytest.approx(share * count, abs=4)
    few = Counter(dict(list(weights.items())[:40]))
    assert Counter(draw(few, 10_000, seed=2)) == few


def load(server=0.98, server_waited=0.0, client=0.5, client_waited=0.0, kernel=None, **tally):
    """A second with 1,000 queries. The first four are shares of it."""
    counts = {"queries": 1000, "answered": 1000, "answered_while_sending": 1000, "sending_us": 1_000_000}
    counts |= {"failed": {}, "cpu_ns": int(client * 1e9), "waited_ns": int(client_waited * 1e9)}
    made = Tally.model_validate(dict.fromkeys(Tally.model_fields, 0) | counts | tally)
    return Load(made, server, server_waited, Counter(kernel or {}), stolen_s=0)


@pytest.mark.parametrize(
    ("accounts", "limit"),
    [
        ({}, "saturated"),
        # Its own threads wait for each other.
        ({"server_waited": 0.6}, "saturated"),
        ({"client": 0.95}, "client-limited"),
        ({"client": 0.85, "client_waited": 0.08}, "client-limited"),
        ({"client_waited": 0.3}, "host-limited"),
        ({"server": 0.6, "server_waited": 0.4}, "host-limited"),
        ({"server": 0.6}, "latency-limited"),
        ({"answered": 900}, "failing"),
    ],
)
def test_the_highest_rate_is_the_servers_only_if_nothing_else_was_the_limit(accounts, limit):
    assert judge_peak(load(**accounts)).limit == limit


def test_a_rate_that_the_server_did_not_get_gives_no_figures():
    lost = {"failed": {"no reply over UDP": 5}, "kernel": {"UdpRcvbufErrors": 5}}
    check_client(load(**lost), 1000, 0.25)
    for accounts, per_second, cause in [
        ({"client": 1}, 2000, "sent 1,000 of 2,000 .* lower queries_per_second"),
        ({"kernel_drops": 3}, 1000, "did not read 3"),
        ({"server": 0.2, "server_waited": 0.5, **lost}, 1000, "waited for its core"),
    ]:
        with pytest.raises(Disturbed, match=cause):
            check_client(load(**accounts), per_second, 0.25)


def test_segments_that_offload_merged_get_their_headers_back():
    kernel = {"TcpOutSegs": 3000, "DeviceOutPackets": 1000, "DeviceOutBytes": 1000 * (14 + 52 + 4000)}
    readings = readings_at_rate(load(kernel=kernel), 1000)
    assert (readings["sent_packets"], readings["sent_ip_bytes"]) == (3, 4000 + 3 * 52)


def test_a_sample_that_hardly_shows_in_memory_gives_no_estimate():
    apex = Loaded(1000, 30_000_000)
    assert further_memory_bytes(apex, Loaded(1_001_000, 40_000_000), 10_001_000) == 90_000_000
    assert further_memory_bytes(apex, Loaded(11_000, 30_100_000), 10_001_000) is None
