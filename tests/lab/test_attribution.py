"""From a testbed's records to samples, where loss, sharing and retries blur what belongs to whom."""

import asyncio
import json

import pytest

from pqlab.experiment.levels import plan_zones
from pqlab.experiment.queries import Query
from pqlab.experiment.settings import Settings
from pqlab.measure.attribution import attribute
from pqlab.measure.health import check_reassembly, check_warm
from pqlab.measure.records import Observations
from pqlab.measure.samples import sample_of
from pqlab.measure.survival import Judge
from pqlab.measure.verdict import Disturbed
from pqlab.system.errors import InputError, PqlabError
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import priming_queries
from support.lab import run

SOA = "@ SOA ns admin 1 2 3 4 500\n@ NS ns\nns A 192.0.2.9\n"


def answer(index, **changes):
    return {
        **dict.fromkeys(["extended_error", "extended_error_text"]),
        "index": index,
        "name": "a.example.",
        "type": "A",
        "cause": f"9/{index}",
        "sent_ns": 1,
        "latency_ms": 1,
        "rcode": "NOERROR",
        "security": "secure",
        "truncated": False,
    } | changes


def exchange(index, started, finished, protocol="udp", **changes):
    return {
        **dict.fromkeys(["delivery", "failure", "answer_bytes", "fallback"]),
        "cause": f"9/{index}",
        "host": "h",
        "zone": "example.",
        "name": "a.example.",
        "type": "A",
        "started_ns": started,
        "finished_ns": finished,
        "used": True,
        "retransmissions": 0,
        "reconnects": 0,
        "flows": [{"protocol": protocol, "port": 7}],
        "events": [],
    } | changes


def packet(direction, at, fate="delivered", seq="", offset=""):
    return {
        "link": "leaf",
        "direction": direction,
        "entered_ns": at,
        "fate": fate,
        "left_ns": at + 10 if fate == "delivered" else "",
        "bytes": 100,
        "payload_bytes": 50,
        "protocol": "tcp" if seq else "udp",
        "asker_port": 7,
        "tcp_flags": "PA" if seq else "",
        "tcp_seq": seq,
        "dns_id": "",
        "fragment_offset": offset,
    }


def attributed(folder, answers, exchanges, packets=(), **options):
    for name, rows in (("answers", answers), ("exchanges", exchanges)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    rows = [packet("", 0), *(row.values() for row in packets)]
    (folder / "packets.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return attribute(Observations(folder, 0, {}, 0, {"h": "leaf"}, **options))


def samples(*args, **options):
    return [sample_of(query, Judge.of(Settings())) for query in attributed(*args, **options).queries]


@pytest.mark.parametrize(("fate", "round_trips"), [("lost", 1), ("delivered", 2)])
def test_a_datagram_is_a_reply_only_with_all_its_fragments(tmp_path, fate, round_trips):
    first = [packet("request", 1), packet("reply", 12, offset=0), packet("reply", 13, fate, offset=1480)]
    second = [packet("request", 50), packet("reply", 61, offset=0), packet("reply", 62, offset=1480)]
    [sample] = samples(tmp_path, [answer(0)], [exchange(0, 1, 80)], first + second)
    assert sample.upstream_round_trips == round_trips


def test_a_whole_datagram_that_the_kernel_dropped_disturbs_the_trial(tmp_path):
    whole = [packet("reply", 12, offset=0), packet("reply", 13, offset=1480)]
    broken = [packet("reply", 22, offset=0), packet("reply", 23, "lost", offset=1480)]
    found = attributed(tmp_path, [answer(0)], [exchange(0, 1, 80)], whole + broken)
    check_reassembly(Observations(tmp_path, 0, {}, 0, {}, reassembled=1), found)
    with pytest.raises(Disturbed, match="failed to reassemble 1 "):
        check_reassembly(Observations(tmp_path, 0, {}, 0, {}, reassembled=0), found)


def test_datagrams_that_lost_a_fragment_crowd_out_no_others(tmp_path):
    # Some 550 broken answers of 14 kB: twice what Linux holds by default.
    settings = {
        "algorithm": "ml-dsa-87",
        "answers": {"minimal": False},
        "delivery": "udp",
        "link": {"loss": "15%"},
        "transport": {"tcp_fallback": False, "retries": 0},
        "workload": {"queries": 800, "queries_per_second": 200, "timeout": "1s"},
    }
    results = run(tmp_path, settings)
    rows = results.queries(results.trials[0])[-200:]
    assert sum(row["security"] == "secure" for row in rows) > 10


def test_a_segment_sent_again_counts_though_another_exchange_has_the_connection(tmp_path):
    packets = [
        packet("request", 1, "lost", 100),
        packet("request", 6, seq=150),
        packet("request", 30, seq=100),
    ]
    exchanges = [exchange(0, 1, 80, "tcp"), exchange(1, 5, 80, "tcp")]
    found = samples(tmp_path, [answer(0), answer(1)], exchanges, packets)
    assert [sample.tcp_retransmissions for sample in found] == [0, 1]


def test_a_packet_in_flight_at_the_end_is_not_lost(tmp_path):
    packets = [packet("request", 1, fate) for fate in ("in-flight", "lost", "queue-full")]
    assert samples(tmp_path, [answer(0)], [exchange(0, 1, 80)], packets)[0].lost_packets == 2


def test_packets_after_the_workload_are_not_counted(tmp_path):
    packets = [packet("request", 1), packet("request", 500)]
    [sample] = samples(tmp_path, [answer(0)], [exchange(0, 1, 80)], packets, ended_ns=100)
    assert sample.upstream_tx_packets == 1


@pytest.mark.parametrize(("truncated", "unexplained"), [(True, 0), (False, 1)])
def test_another_port_stands_for_a_query_only_after_truncation(tmp_path, truncated, unexplained):
    exchanges = [exchange(0, 1, 80, cause="1234/0")]
    found = attributed(tmp_path, [answer(0, truncated=truncated)], exchanges, [packet("request", 1)])
    assert found.unexplained == unexplained


def test_a_warm_trial_may_fetch_keys_once_in_a_hundred_queries(tmp_path):
    exchanges = [exchange(0, 1, 2, type="DNSKEY"), exchange(0, 3, 4)]
    check_warm(attributed(tmp_path, list(map(answer, range(100))), exchanges))
    with pytest.raises(PqlabError, match="1 of 99 queries fetched the keys of example"):
        check_warm(attributed(tmp_path, list(map(answer, range(99))), exchanges))
    # Keys that never come are a result.
    check_warm(attributed(tmp_path, [answer(0, security="failed")], exchanges[:1]))


def test_a_zone_that_cannot_be_cached_is_never_warm_and_its_truncated_answers_cost_twice(tmp_path):
    (tmp_path / "leaf.zone").write_text(f"$TTL 0\n{SOA}big TXT {('x' * 250 + ' ') * 7}\n")
    (tmp_path / "queries").write_text("big.example TXT\n")
    zones = {"leaf": {"name": "example", "file": "leaf.zone"}}
    settings = {"zones": zones, "delivery": "udp", "workload": {"file": "queries"}}
    warm, cold = run(tmp_path, settings, {"workload.cache": ["warm", "cold"]}, status=1).trials
    assert warm["status"] == "failed" and "the cache was not warm" in warm["reason"]
    # Root and leaf, keys and question; over TCP, the leaf's two again.
    assert (cold["status"], cold["secure"], cold["upstream_exchanges"]) == ("ok", "1", "6")


def test_the_ds_of_a_zone_does_not_prime_the_zone():
    queries = [Query("example.test.", "DS"), Query("sub.example.test.", "DS"), Query("b.example.test.", "DS")]
    assert priming_queries(Settings(), queries) == queries[:2] * 2


def test_a_file_that_changes_before_it_is_signed_leaves_nothing_in_the_cache(tmp_path):
    file, text = tmp_path / "leaf.zone", f"$TTL 60\n{SOA}"
    settings = Settings.model_validate({"zones": {"leaf": {"name": "example", "file": file}}})

    async def signed(change):
        inputs = Inputs()
        file.write_text(text)
        await inputs.zone(plan_zones(settings)[-1], None)
        file.write_text(text + change)
        zones = await build_hierarchy(settings, inputs, ZoneCache(tmp_path / "cache"))
        return zones[-1].signed.file.read_text()

    with pytest.raises(InputError, match="the file changed"):
        asyncio.run(signed("added A 192.0.2.8\n"))
    assert "added.example." not in asyncio.run(signed(""))
