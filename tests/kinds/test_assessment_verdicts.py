"""What an assessment calls fitting, on made-up figures."""

import pytest

from pqlab.kinds.assessment.today import Today
from pqlab.kinds.assessment.verdict import Verdict

WELL_WITHIN = {
    "tcp_share": 0.01,
    "tcp_share_if_longer": 0.01,
    "bandwidth_mbit_s": 10,
    "publish_s": 60,
    "memory_bytes": 1e9,
    "server_cores": 0.5,
    "highest_rate": 100_000,
    "cores": 2,
}


@pytest.mark.parametrize(
    ("limits", "figures", "grade", "reason"),
    [
        ({}, {}, "fits", None),
        ({}, {"tcp_share": 0.101}, "does not fit", "10.1% of queries need TCP (assumed limit: 10%)"),
        ({"tcp_share": "0%"}, {}, "does not fit", "1% of queries need TCP (limit: 0%)"),
        ({}, {"tcp_share_if_longer": 0.12}, "borderline", "but 12% would if answers grew by 32 bytes"),
        ({"bandwidth": "5Mbit"}, {}, "does not fit", "sends 10 Mbit/s (limit: 5 Mbit/s)"),
        ({"bandwidth": "unlimited"}, {"bandwidth_mbit_s": 1e6}, "fits", None),
        ({}, {"publish_s": 1500}, "borderline", "takes about 25 min (assumed limit: 30 min)"),
        ({}, {"publish_s": 2100}, "borderline", "takes about 35 min"),
        ({"window": "10s"}, {}, "does not fit", "takes about 60 s (limit: 10 s)"),
        ({"memory_gb": "0.5"}, {}, "does not fit", "holds about 1 GB (limit: 500 MB)"),
        ({}, {"server_cores": 4}, "does not fit", "takes about 4 cores"),
        # The lab's client, and not the server, may have set that figure.
        ({}, {"server_cores": 4, "highest_rate": None}, "not fully measured", "takes at most 4 cores"),
        ({}, {"highest_rate": None}, "fits", None),
        ({}, {"memory_bytes": None}, "not fully measured", "server memory could not be measured"),
        ({}, {"unanswerable_share": 1e-4}, "does not fit", "0.01% of queries have an answer longer than"),
        ({}, {"dnskey_bytes": 87_000}, "does not fit", "no resolver can fetch the keys"),
    ],
)
def test_a_verdict_and_its_reason(limits, figures, grade, reason):
    verdict = Verdict({f"limits.{key}": text for key, text in limits.items()}, (WELL_WITHIN | figures).get)
    assert verdict.grade == grade
    assert [reason in each for each in verdict.reasons] == ([True] if reason else [])


def key(algorithm, number, signs):
    sizes = {"public_key_bytes": 64, "signature_bytes": 64 if signs else None}
    work = {"signs_keys": "keys" in signs, "signs_data": "data" in signs}
    return {"role": "zsk", "number": number, "algorithm": algorithm, **sizes, **work}


KSK, ZSK, SPARE = (key("ecdsa-p256", 13, signs) for signs in ("keys", "data", ""))


@pytest.mark.parametrize(
    ("keys", "suite", "layout"),
    [
        ([KSK, ZSK], "ecdsa-p256", "ksk-zsk"),
        ([key("ecdsa-p256", 13, "keys data")], "ecdsa-p256", "csk"),
        ([KSK, ZSK, SPARE], "ecdsa-p256", "zsk-rollover"),
        ([KSK, ZSK, SPARE, SPARE], "ecdsa-p256", "standby"),
        ([KSK, KSK, ZSK], "ecdsa-p256", "ksk-rollover"),
        ([key("rsa-2048", 8, "keys"), key("rsa-1280", 8, "data")], "rsa-2048/rsa-1280", "ksk-zsk"),
        ([key("ml-dsa-44", 18, "keys"), key("falcon-512", 102, "data")], "ml-dsa-44/falcon-512", "ksk-zsk"),
        ([KSK, ZSK, key("ed25519", 15, "keys"), key("ed25519", 15, "data")], "ecdsa-p256+ed25519", "ksk-zsk"),
    ],
)
def test_today_s_keys_become_the_settings_that_sign_alike(keys, suite, layout):
    today = Today.of({"signed_with": {"keys": keys, "validity_s": 86_400}, "denial": "nsec"})
    assert (today.suite, today.keys) == (suite, layout)
