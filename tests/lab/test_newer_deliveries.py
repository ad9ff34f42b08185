"""TCP by DS, TCP Fast Open, TLS, QUIC, parity and compact denial on whole testbeds, counted from packets."""

import pytest

from pqlab.experiment.rules import unsupported
from pqlab.experiment.settings import Settings
from support.lab import run

ONE_ZONE = {"zones.leaf.name": "example."}
PATIENT = {"workload": {"queries": 4, "timeout": "30s"}, "transport.retransmit_timer": "10s"}
# A busy machine must not let a reply overtake a burst of requests.
FAR = {"links.leaf.delay": "40ms"}
COLD = {"workload.cache": "cold", "workload.queries": 2}
# Two servers take turns in a pool of one connection, so each query resumes a session.
RESUMING = {"leaves": {"count": 2, "servers": 2}, "transport.kept_connections": 1, "workload.queries": 8}
POST_QUANTUM = {"transport.certificate": "post-quantum"}
SPLIT = {"ksk_algorithm": "ml-dsa-44", "zsk_algorithm": "ecdsa-p256", "delivery": "tcp-by-ds"}
CASES = {
    **{each: FAR | {"delivery": each} for each in ("tcp-by-ds", "tcp-fast-open", "tls", "quic", "parity")},
    **{
        f"cold {each}": COLD | {"delivery": each} for each in ("tcp-first", "tcp-fast-open", "quic", "parity")
    },
    **{
        f"mixed {each}": FAR | {"delivery": each, "workload.missing": "50%", "workload.queries": 20}
        for each in ("qbf-1rtt", "parity")
    },
    "lossy tcp-fast-open": {
        "delivery": "tcp-fast-open",
        "links.leaf.loss": "10%",
        "workload.queries": 100,
        "workload.queries_per_second": 50,
    },
    "small tcp-by-ds": {"delivery": "tcp-by-ds", "algorithm": "ecdsa-p256"},
    "cold small parity": COLD | {"delivery": "parity", "algorithm": "ecdsa-p256"},
    "cold large quic": COLD | POST_QUANTUM | {"delivery": "quic"},
    "cold classical quic": COLD | {"delivery": "quic", "transport.key_exchange": "classical"},
    "resumed tls": RESUMING | POST_QUANTUM | {"delivery": "tls"},
    "resumed quic": RESUMING | POST_QUANTUM | {"delivery": "quic"},
    "parity behind all": FAR
    | {
        "delivery": "parity",
        "link.block": "tcp+ip-fragments+unknown-records+extra-responses",
    },
    "split": SPLIT | {"validation": "algorithm-split"},
    "split refused": SPLIT | {"validation": "post-quantum"},
    "stripped in a rollover": {
        "zones.leaf.rollover": "algorithm-new-ds",
        "zones.leaf.strip": "data-signatures",
        "validation": "algorithm-split",
    },
    "stripped": {
        "hybrid": "ecdsa-p256",
        "zones.leaf.strip": "data-signatures",
        "validation": "algorithm-split",
    },
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("run"), ONE_ZONE | PATIENT, cases={"case": CASES})


def column(results, case, name):
    trial = results.trial(case=case)
    assert trial["status"] == "ok", trial["reason"]
    return [row[name] for row in results.queries(trial)]


def mean(results, case, name):
    values = column(results, case, name)
    return sum(map(float, values)) / len(values)


@pytest.mark.parametrize(
    ("case", "round_trips"),
    [
        *((each, 1) for each in ("tcp-fast-open", "tls", "quic", "parity", "parity behind all")),
        ("tcp-by-ds", 2),
        ("small tcp-by-ds", 1),
        ("split", 1),
    ],
)
def test_a_warm_query_takes_its_round_trips(results, case, round_trips):
    assert column(results, case, "upstream_round_trips") == [str(round_trips)] * 4
    trial = results.trial(case=case)
    assert (trial["secure"], trial["fallbacks"]) == ("4", "0")


def test_a_cold_resolver_has_no_fast_open_cookie(results):
    """Each of two servers is asked twice, and only its second connection can carry data in the SYN."""
    assert column(results, "cold tcp-first", "upstream_round_trips") == ["8", "8"]
    assert column(results, "cold tcp-fast-open", "upstream_round_trips") == ["6", "6"]


@pytest.mark.parametrize(("case", "round_trips"), [("resumed tls", "3"), ("resumed quic", "1")])
def test_a_resumed_session_sends_no_certificate(results, case, round_trips):
    assert set(column(results, case, "upstream_round_trips")) == {round_trips}
    assert 3500 < mean(results, case, "upstream_rx_bytes") < 7000


def test_a_post_quantum_certificate_costs_quic_a_round_trip_at_each_server(results):
    small, large = (mean(results, case, "upstream_round_trips") for case in ("cold quic", "cold large quic"))
    assert large == small + 2
    assert 2.5 < mean(results, "cold large quic", "unproved_amplification") < 3.5
    assert mean(results, "quic", "unproved_amplification") == 0


def test_a_classical_key_exchange_saves_ml_kems_bytes(results):
    hybrid, classical = (
        mean(results, case, "upstream_tx_bytes") for case in ("cold quic", "cold classical quic")
    )
    assert hybrid - classical > 2 * 1000


def test_parity_gives_an_unproved_address_only_what_fits_a_datagram(results):
    assert 1 < mean(results, "cold parity", "unproved_amplification") < 1.5
    small = "cold small parity"
    assert column(results, small, "unproved_amplification") == column(results, small, "amplification")


def test_a_fast_open_cookie_proves_an_address(results):
    assert mean(results, "tcp-fast-open", "unproved_amplification") == 0
    assert mean(results, "cold tcp-fast-open", "unproved_tx_bytes") > 0


def test_a_lost_syn_is_no_fallback_of_fast_open(results):
    trial = results.trial(case="lossy tcp-fast-open")
    # At this loss a query may fail, and then has no count.
    counts = filter(None, column(results, "lossy tcp-fast-open", "upstream_round_trips"))
    assert sum(int(each) > 1 for each in counts) > 5
    assert trial["fallbacks"] == "0"


def test_what_quic_sends_again_is_unknown_and_not_zero(results):
    assert results.trial(case="quic")["retransmitted_share"] == ""
    assert results.trial(case="tls")["retransmitted_share"] == "0"


def test_qbf_and_parity_guess_alike_where_denials_are_larger(results):
    """Only the first denial takes a second round trip."""
    for case in ("mixed qbf-1rtt", "mixed parity"):
        assert column(results, case, "upstream_round_trips").count("2") <= 1
        assert column(results, case, "rcode").count("NXDOMAIN") > 3


def test_only_the_split_policy_takes_a_classical_zsk_and_it_still_notices_stripping(results):
    assert results.trial(case="split")["classical_links"] == "2"
    assert set(column(results, "split refused", "security") + column(results, "stripped", "security")) == {
        "bogus"
    }


def test_the_split_policy_takes_a_rollovers_leftover_keys_and_the_link_is_classical(results):
    trial = results.trial(case="stripped in a rollover")
    assert (trial["secure"], trial["classical_links"]) == ("4", "1")


def test_a_compact_denial_costs_one_signature_and_stock_resolvers_validate_it(tmp_path):
    records = "@ SOA ns admin 1 2 3 4 500\n@ NS ns\nns A 192.0.2.3\n*.any A 192.0.2.8\na.empty TXT x\n"
    (tmp_path / "leaf.zone").write_text(f"$TTL 1h\n{records}")
    questions = ["missing A", "a.b.missing A", "ns TXT", "empty A", "x.any A", "y.any TXT"]
    (tmp_path / "queries").write_text("".join(each.replace(" ", ".example ") + "\n" for each in questions))
    settings = ONE_ZONE | {"denial": "compact", "algorithm": "ecdsa-p256", "zones.leaf.file": "leaf.zone"}
    settings |= {
        "workload": {"file": "queries", "timeout": "30s"},
        "measurement": {"tolerance": "10s", "cpu": True},
    }
    results = run(tmp_path, settings, {"resolver": ["pqlab", "unbound", "bind"]})
    for trial in results.trials:
        assert [(row["rcode"], row["security"]) for row in results.queries(trial)] == [
            ("NOERROR", "secure")
        ] * 6
    assert results.trial(resolver="pqlab")["server_signatures_per_query"] == "1"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (
            {"delivery": "tcp-by-ds", "resolver": "unbound", "resolver_sidecar": True},
            "does not tell the sidecar",
        ),
        ({"delivery": "quic", "resolver": "unbound"}, "set resolver_sidecar to true"),
        ({"denial": "compact", "server_sidecar": False}, "cannot sign compact denials online"),
    ],
    ids=str,
)
def test_what_would_not_be_what_its_label_says_is_unsupported(settings, reason):
    assert reason in unsupported(Settings.model_validate(settings))
