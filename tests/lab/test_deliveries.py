"""Whole testbeds: the deliveries under loss, and on stock servers."""

import pytest

from pqlab.pqdns.catalogue import load_catalogue
from support.lab import run

# A server that does not take QUIC says nothing, and waiting for it at two servers outlasts the client.
DELIVERIES = [delivery.id for delivery in load_catalogue().deliveries if delivery.id != "quic"]
FRAGMENTING = [
    row.id
    for row in load_catalogue().deliveries
    if not (row.over_tcp or row.ignores_max_udp_size or row.needs_kem or row.needs_resolver_sidecar)
]


def test_fragmenting_deliveries_validate_99_percent_at_5_percent_loss(tmp_path):
    settings = {"link": {"loss": "5%"}, "workload": {"queries": 300, "queries_per_second": 100}}
    results = run(tmp_path, settings, {"delivery": FRAGMENTING})
    assert len(results.trials) == len(FRAGMENTING) >= 6
    for trial in results.trials:
        assert int(trial["secure"]) >= 297, trial
        assert trial["bogus"] == "0"
        assert float(trial["delivery_used_share"]) > 0.95, trial
        assert (int(trial["retransmissions"]) > 30) or trial["delivery"] == "parity", trial


@pytest.mark.parametrize("server", ["coredns", "bind", "nsd", "knot"])
def test_every_delivery_validates_without_the_servers_sidecar(tmp_path, server):
    settings = {"server": server, "server_sidecar": False, "zones": {"leaf": {"name": "example."}}}
    settings["workload"] = {"queries": 2, "cache": "natural"}
    results = run(tmp_path, settings, {"delivery": DELIVERIES})
    assert [(trial["status"], trial["secure"]) for trial in results.trials] == [("ok", "2")] * len(DELIVERIES)
    for delivery in [*FRAGMENTING, "sl-dnssec"]:
        trial = results.trial(delivery=delivery)
        assert trial["delivery_used_share"] == "0"
        assert all(row["fallback_reason"] for row in results.queries(trial)), delivery


@pytest.mark.parametrize("denial", ["nsec", "nsec3"])
def test_sl_dnssec_validates_every_kind_of_answer_at_every_level(tmp_path, denial):
    records = "@ SOA ns admin 1 2 3 4 500\n@ NS ns\nns A 192.0.2.9\n*.any A 192.0.2.8\nalias CNAME x.any\n"
    (tmp_path / "leaf.zone").write_text(f"$TTL 1h\n{records}")
    names = ["ns", "missing", "a.any", "alias"]
    (tmp_path / "queries").write_text(
        "".join(f"{name}.example.test A\n" for name in names) + "ns.example.test MX\nnowhere A\n"
    )
    settings = {"delivery": "sl-dnssec", "denial": denial, "zones": {"leaf": {"file": "leaf.zone"}}}
    results = run(
        tmp_path,
        settings | {"workload": {"file": "queries"}},
        {"kem": ["ml-kem-512", "ml-kem-768", "ml-kem-1024"]},
    )
    for trial in results.trials:
        assert (trial["secure"], trial["delivery_used_share"], trial["fallbacks"]) == ("6", "1", "0")
        assert [row["rcode"] for row in results.queries(trial)] == [
            "NOERROR",
            "NXDOMAIN",
            *["NOERROR"] * 3,
            "NXDOMAIN",
        ]
