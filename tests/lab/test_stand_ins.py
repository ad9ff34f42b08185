"""Algorithms that are known only by their sizes."""

import json
from pathlib import Path

import pytest

from pqlab.experiment.rules import unsupported
from pqlab.kinds.registry import parse_experiment
from pqlab.pqdns.catalogue import load_catalogue
from pqlab.system.errors import InputError
from support import kinds
from support.lab import pqlab, read_csv, run
from support.programs import pqdns

TWIN = {"twin": {"public_key_bytes": 1312, "signature_bytes": 2420}}
SMALL = {"public_key_bytes": 376, "signature_bytes": 528}
COUNTS = [
    "upstream_round_trips",
    "upstream_tx_packets",
    "upstream_rx_packets",
    "upstream_tx_bytes",
    "upstream_rx_bytes",
]
SHORT = {"zones": {"leaf": {"name": "example."}}, "transport": {"retransmit_timer": "10s"}}


def loaded(**experiment):
    return parse_experiment(json.dumps(experiment), Path("e.yaml"))


def test_a_stand_in_with_ml_dsas_sizes_has_its_packets_and_bytes(tmp_path):
    """One of each format. TCP's ACKs depend on timing, so there the answers' sizes are compared."""
    matrix = {
        "delivery": ["tcp-fallback", "arrf-parallel", "qbf-1rtt", "sl-dnssec"],
        "algorithm": ["ml-dsa-44", "twin"],
    }
    workload = {"workload": {"queries": 1, "cache": "cold", "timeout": "60s"}}
    # With a shorter delay, a busy machine could let a reply overtake a burst of requests.
    results = run(tmp_path, SHORT | workload | {"link.delay": "40ms"}, matrix, algorithms=TWIN)
    for delivery in matrix["delivery"]:
        real, twin = (results.trial(delivery=delivery, algorithm=each) for each in matrix["algorithm"])
        sizes = [
            [each["answer_bytes"] for each in results.traces(trial)[0]["exchanges"]] for trial in (real, twin)
        ]
        assert sizes[0] == sizes[1] and (twin["secure"], twin["stand_ins"], real["stand_ins"]) == (
            "1",
            "twin",
            "",
        )
        same = COUNTS if delivery in ("arrf-parallel", "qbf-1rtt") else COUNTS[:1]
        assert [twin[key] for key in same] == [real[key] for key in same]
    assert "twin (stand-in)" in results.output and "ml-dsa-44 (stand-in)" not in results.output


def test_a_size_is_an_axis_and_untimed_cpu_is_missing(tmp_path):
    matrix = {"algorithms.mine.signature_bytes": [1100, 1200]}
    settings = SHORT | {"algorithm": "mine", "measurement": {"tolerance": "10s", "cpu": True}}
    small, large = run(tmp_path, settings, matrix, algorithms={"mine": SMALL}).trials
    assert (small["upstream_round_trips"], large["upstream_round_trips"]) == ("1", "3")
    assert small["resolver_cpu_ms"] == small["total_cpu_ms"] == "" != small["servers_cpu_ms"]


def test_its_times_cost_cpu(tmp_path):
    timed = {"mine": SMALL | {"sign_time": "30ms", "verify_time": "20ms"}}
    settings = SHORT | {
        "algorithm": "mine",
        "signing": "online",
        "measurement": {"tolerance": "10s", "cpu": True},
    }
    [trial] = run(tmp_path, settings, algorithms=timed).trials
    assert float(trial["resolver_cpu_ms"]) >= 20 and float(trial["server_sidecars_cpu_ms"]) >= 30


def test_its_answer_sizes_are_those_of_the_algorithm_that_it_copies(tmp_path):
    file = kinds.write(
        tmp_path, "sizes", kinds.OWN_ZONE, {"algorithm": ["ml-dsa-44", "twin"]}, algorithms=TWIN
    )
    assert "twin (stand-in)" in pqlab("run", file, "--out", tmp_path / "out").stdout
    real, twin = read_csv(tmp_path / "out/trials.csv")
    assert {key for key in real if real[key] != twin[key]} == {"trial", "algorithm", "stand_ins"}


def test_pqdns_takes_one_only_when_it_is_defined_and_a_changed_record_is_bogus(tmp_path):
    (zone := tmp_path / "zone").write_text("@ 60 SOA a. b. 1 2 3 4 5\n@ NS a.\nwww A 192.0.2.1\n")
    sign = [
        "sign",
        zone,
        "--origin=example.",
        "--algorithm=mine",
        f"--output={(signed := tmp_path / 'signed')}",
    ]
    assert "'mine' is no algorithm" in pqdns(*sign, status=2).stderr
    [defined] = loaded(algorithms={"mine": SMALL}).cells[0].settings.catalogue.options()
    pqdns(defined, *sign)
    pqdns(defined, "verify", signed, "--origin=example.")
    pqdns("verify", signed, "--origin=example.", status=1)
    signed.write_text(signed.read_text().replace("192.0.2.1", "192.0.2.2"))
    assert "www.example." in pqdns(defined, "verify", signed, "--origin=example.", status=1).stderr


def test_numbers_are_free_ones_unless_they_are_chosen():
    numbers = {"falcon-512": 200, "b": 201}
    [cell] = loaded(algorithms={"a": SMALL, "b": SMALL}, settings={"algorithm_numbers": numbers}).cells
    rows = cell.settings.catalogue.algorithms[len(load_catalogue().algorithms) :]
    assert [(row.id, row.number) for row in rows] == [("a", 202), ("b", 201)]


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ({"algorithms": {"ml-dsa-44": SMALL}}, "that name is taken"),
        ({"algorithms": {"a+b": SMALL}}, "name it with up to 40 small letters"),
        ({"algorithms": {"a": {"signature_bytes": 100}}}, "algorithms.a.public_key_bytes is missing"),
        ({"algorithms": {"a": SMALL | {"signature_byte": 1}}}, "did you mean signature_bytes?"),
        ({"algorithms": {"a": SMALL | {"signature_bytes": 64_001}}}, "use 16 to 64,000"),
        ({"algorithms": {"a": SMALL | {"public_key_bytes": 2_000_001}}}, "use 16 to 2,000,000"),
        ({"algorithms": {f"a{number}": SMALL for number in range(33)}}, "use at most 32"),
        ({"algorithms": {"snova": SMALL}, "settings": {"algorithm": "snowa"}}, "did you mean snova?"),
        (
            {"algorithms": {"a": SMALL}, "settings": {"algorithm_numbers": {"a": 18}}},
            "would both be number 18",
        ),
        ({"algorithms": {"a": SMALL}, "kind": "signing"}, "it is a setting of kind: resolution and sizes"),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_a_bad_stand_in_is_refused(experiment, message):
    with pytest.raises(InputError) as raised:
        loaded(**experiment)
    assert message in str(raised.value)


def test_online_signing_needs_its_time():
    [cell] = loaded(algorithms={"a": SMALL}, settings={"algorithm": "a", "signing": "online"}).cells
    assert "set algorithms.a.sign_time" in unsupported(cell.settings)
