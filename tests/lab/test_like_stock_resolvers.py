"""pqlab's resolver beside the one whose timers it follows, and reading a stock resolver's connections from packets."""

import json

import dns.flags
import dns.message

from pqlab.measure.observed import Observer, Server
from pqlab.measure.records import Packet
from support.lab import read_csv, run


def test_behind_a_firewall_that_drops_fragments_udp_sends_what_unbound_sends(tmp_path):
    settings = {
        "algorithm": "ecdsa-p256",
        "delivery": "udp",
        "zones.leaf.hybrid": "ml-dsa-44",
        "link.block": "ip-fragments",
        "workload": {"queries": 4},
    }
    results = run(tmp_path, settings, {"resolver": ["pqlab", "unbound"]})
    for trial in results.trials:
        assert (trial["secure"], trial["failed"]) == ("4", "0"), trial["reason"]
        exchanges = map(json.loads, results.file(trial, "exchanges.jsonl").read_text().splitlines())
        sent = [
            [event["protocol"] for event in each["events"] if event["direction"] == "sent"]
            for each in exchanges
            if (each["name"] or "").startswith("test") and (each["answer_bytes"] or 0) > 2420
        ]
        # A busy machine can only add attempts.
        assert min(sent, key=len) == ["udp", "udp", "tcp"]
        packets = read_csv(results.file(trial, "packets.csv"))
        assert sum(row["tcp_flags"] == "S" for row in packets) <= 1


def test_at_a_rate_queries_wait_for_nagles_algorithm_and_share_segments_as_unbounds_do(tmp_path):
    settings = {
        "algorithm": "ecdsa-p256",
        "zones.leaf.hybrid": "ml-dsa-44",
        "link.delay": "50ms",
        "workload": {"queries": 60, "queries_per_second": 100, "timeout": "30s"},
    }
    cases = {"ours": {"delivery": "tcp-fallback-reuse"}, "stock": {"resolver": "unbound"}}
    results = run(tmp_path, settings, cases={"case": cases})
    for trial in results.trials:
        packets = read_csv(results.file(trial, "packets.csv"))
        sent = [row for row in packets if (row["protocol"], row["direction"]) == ("tcp", "request")]
        # About one in each round trip, which is ten queries long.
        assert 1 <= sum(row["payload_bytes"] != "0" for row in sent) <= 30


def test_a_connection_that_was_given_up_belongs_to_the_query_that_opened_it():
    def datagrams(name, port, at_ns, flags):
        query = dns.message.make_query(name, "A")
        reply = dns.message.make_response(query)
        reply.flags |= flags
        for delay_ns, wire in enumerate((query.to_wire(), reply.to_wire())):
            sent_ns = at_ns + 2 * delay_ns
            yield Packet(
                "leaf",
                not delay_ns,
                sent_ns,
                sent_ns + 1,
                len(wire),
                "udp",
                port,
                "",
                None,
                None,
                False,
                wire,
            )

    def segment(at_ns, flags, seq, payload=b""):
        return Packet(
            "leaf", True, at_ns, at_ns + 1, len(payload), "tcp", 7, flags, seq, None, False, payload
        )

    later = dns.message.make_query("c.", "A").to_wire(prepend_length=True)
    packets = [
        *datagrams("a.", 1, 10, dns.flags.TC),
        *datagrams("b.", 2, 11, 0),
        segment(20, "S", 100),
        *datagrams("a.", 3, 30, 0),
        # The port serves again.
        segment(40, "S", 200),
        segment(42, "PA", 201, later),
    ]
    observer = Observer(
        "bind", {"leaf": Server("192.0.2.3:53", ".", "tcp-fallback")}, 1232, lambda name, *_: name
    )
    ports = {each.name: sorted(flow.port for flow in each.flows) for each in observer.exchanges(packets)}
    assert ports == {"a.": [1, 3, 7], "b.": [2], "c.": [7]}


def test_a_malformed_query_over_tcp_is_an_exchange_too():
    cut = b"\x00\x0a" + bytes(10)
    packets = [
        Packet("leaf", True, at_ns, at_ns + 1, len(payload), "tcp", 7, flags, seq, None, False, payload)
        for at_ns, flags, seq, payload in [(40, "S", 200, b""), (42, "PA", 201, cut)]
    ]
    observer = Observer(
        "unbound", {"leaf": Server("192.0.2.3:53", ".", "tcp-fallback")}, 1232, lambda *_: "1/2"
    )
    assert [(each.cause, each.started_ns) for each in observer.exchanges(packets)] == [("1/2", 40)]
