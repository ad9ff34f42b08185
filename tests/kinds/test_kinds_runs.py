"""The kinds signing, primitives and sizes, run as a user runs them."""

import json
import signal
import statistics
import subprocess
import time

import pytest

from support.kinds import ANY_INTERFERENCE, OWN_ZONE, write
from support.lab import Results, pqlab, read_csv, run_file, with_faulty_pqdns
from support.programs import PQDNS, PQLAB, pqdns

# Hours of signing.
ENDLESS = {"algorithm": "sphincs-sha2-128s", "zone.scale": 0.05, "threads": 1}


def run(folder, *experiment, status=0, **head):
    return run_file(write(folder, *experiment, **head), "--charts", status=status)


def row_of(results, table, **columns):
    [row] = [row for row in read_csv(results.folder / f"{table}.csv") if columns.items() <= row.items()]
    return row


@pytest.fixture(scope="module")
def signing(tmp_path_factory):
    matrix = {"algorithm": ["ecdsa-p256", "falcon-512"], "cpu_level": ["x86-64-v2", "native"]}
    return run(
        tmp_path_factory.mktemp("signing"), "signing", OWN_ZONE | ANY_INTERFERENCE, matrix, repetitions=5
    )


def test_signed_size_is_that_of_the_file_that_the_signer_writes(signing, tmp_path):
    options = ["--origin=example.org", "--algorithm=falcon-512", f"--output={tmp_path / 'signed'}"]
    pqdns("sign", signing.folder.parent / "my.zone", *options)
    written = (tmp_path / "signed").read_text()
    trial = signing.trial(algorithm="falcon-512", cpu_level="native", repetition="1")
    signatures = sum("RRSIG" in line.split()[:4] for line in written.splitlines())
    assert int(trial["rrsigs"]) == signatures
    # A key tag has from one digit to five.
    assert abs(int(trial["signed_bytes"]) - len(written)) <= 4 * signatures


def test_means_errors_and_ratios_follow_from_the_trials(signing):
    def times(algorithm):
        own = (
            row for row in signing.trials if (row["algorithm"], row["cpu_level"]) == (algorithm, "x86-64-v2")
        )
        return [float(row["sign_total_s"]) for row in own]

    falcon, cell = times("falcon-512"), {"algorithm": "falcon-512", "cpu_level": "portable"}
    means = row_of(signing, "means", **cell)
    assert float(means["sign_total_s"]) == pytest.approx(statistics.mean(falcon), abs=2e-6)
    assert float(means["sign_total_s_se"]) == pytest.approx(statistics.stdev(falcon) / 5**0.5, abs=2e-6)
    expected = statistics.mean(falcon) / statistics.mean(times("ecdsa-p256"))
    assert float(row_of(signing, "ratios", **cell)["sign_total_s_ratio"]) == pytest.approx(expected, rel=2e-3)
    assert row_of(signing, "dunn", measure="signing time", within="portable")["second"] == "falcon-512"


def test_waiting_for_keys_takes_nothing_from_the_cpu_time_of_signing(tmp_path):
    # The signer's report, as it would be had another program kept it from its core while it made keys.
    fault = (
        f"import subprocess; report = json.loads(subprocess.check_output([{str(PQDNS)!r}, *sys.argv[1:]])); "
        "report['seconds'].update(keys=9, total=12, cpu=3, keys_cpu=1); print(json.dumps(report)); sys.exit()"
    )
    experiment = write(tmp_path, "signing", OWN_ZONE | ANY_INTERFERENCE | {"algorithm": "ecdsa-p256"})
    pqlab("run", experiment, "--out", tmp_path / "out", env=with_faulty_pqdns(tmp_path, "sign", fault))
    assert {row["sign_cpu_s"] for row in read_csv(tmp_path / "out/trials.csv")} == {"2"}


def test_the_portable_code_is_counted_running(signing):
    trial = signing.trial(algorithm="falcon-512", cpu_level="x86-64-v2", repetition="1")
    calls = signing.evidence(trial)["cpu_level"]["sign"]["calls"]
    assert trial["avx2_ran"] == "0"
    assert sum(count for name, count in calls.items() if "CLEAN_crypto_sign_sig" in name) == int(
        trial["rrsigs"]
    )
    assert signing.trial(algorithm="ecdsa-p256", cpu_level="x86-64-v2", repetition="1")["avx2_ran"] == ""


def test_the_folder_has_charts_and_provenance_but_no_zone(signing):
    names = {path.name for path in signing.folder.rglob("*") if path.is_file()}
    assert {"zone-size.png", "signing-time.svg", "verifying-time.png", "kruskal-wallis.csv"} <= names
    assert not {"signed.zone", "queries.csv"} & names
    assert len(json.loads((signing.folder / "run.json").read_text())["input_sha256"]) == 2


def test_what_cannot_fit_or_end_has_a_reason_and_no_figures(tmp_path):
    cases = {
        "huge": {"algorithm": "sphincs-sha2-256s", "zone": {"shape": "nl", "scale": 10}},
        "slow": ENDLESS | {"timeout": "1s"},
        "big key": {"algorithm": "uov-ip"},
    }
    results = run(tmp_path, "signing", ANY_INTERFERENCE, status=1, cases={"case": cases})
    huge, slow, big_key = results.trials
    assert [row["status"] for row in results.trials] == ["failed", "failed", "unsupported"]
    assert huge["reason"].startswith("refused before signing")
    assert "generate" not in results.file(huge, "logs/pqdns.log").read_text()
    assert "timeout of 1s" in slow["reason"]
    assert "278,432 bytes" in big_key["reason"]
    assert {row["signed_bytes"] for row in results.trials} == {""}
    assert list(results.folder.glob("trials/*/work")) == []


def test_a_stopped_run_removes_its_zones(tmp_path):
    command = [PQLAB, "run", write(tmp_path, "signing", ENDLESS), "--out", tmp_path / "out"]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "out/trials/1/work/unsigned.zone").exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 128 + signal.SIGINT
    assert Results(tmp_path / "out", "").trials[0]["status"] == "cancelled"
    assert not (tmp_path / "out/trials/1/work").exists()


def test_each_family_of_primitives_has_its_own_operations_and_only_signatures_a_score(tmp_path):
    matrix = {"algorithm": ["ml-dsa-44", "ml-kem-512", "hmac-sha256"]}
    results = run(tmp_path, "primitives", {"duration": "10ms"} | ANY_INTERFERENCE, matrix)
    rates = [
        {key[:-6] for key, value in row.items() if key.endswith("_per_s") and value} for row in results.trials
    ]
    assert rates == [{"keygen", "sign", "verify"}, {"keygen", "encapsulate", "decapsulate"}, {"hmac"}]
    # FIPS 204 and FIPS 203.
    assert (results.trials[0]["signature_bytes"], results.trials[1]["ciphertext_bytes"]) == ("2420", "768")
    score = row_of(results, "scorecard")
    assert (score["signature_size"], score["key_size"], score["overall"]) == ("not met", "met", "not met")


def test_sizes_of_the_root_zone_are_those_built_with_dnspython(outside_data, tmp_path):
    expected = {
        "ecdsa-p256": [376, 456, 280],
        "rsa-2048": [568, 1032, 864],
        "falcon-512": [978, 2262, 2548],
        "ml-dsa-44": [2732, 7524, 5132],
        "sphincs-sha2-128s": [8168, 23832, 8008],
    }
    (tmp_path / "root.txt").write_text("www.example.nl A\nexample. A\n. DNSKEY\n")
    settings = {"zone": {"file": str(outside_data / "root.zone"), "name": "."}, "queries.file": "root.txt"}
    results = run(tmp_path, "sizes", settings, {"algorithm": list(expected)})
    answers = ("referral", "nxdomain", "dnskey")
    assert {
        row["algorithm"]: [int(row[f"{id_}_max_bytes"]) for id_ in answers] for row in results.trials
    } == expected
    assert len(read_csv(results.file(results.trials[0], "answers.csv"))) == 3


def test_a_signed_file_has_its_unsigned_size_and_a_warning_of_its_denial(tmp_path):
    write(tmp_path, "signing", {})
    signed = tmp_path / "old.zone"
    options = ["--origin=example.org", "--algorithm=ed25519", "--denial=nsec3-opt-out", f"--output={signed}"]
    pqdns("sign", tmp_path / "my.zone", *options)
    lines = signed.read_text().splitlines(keepends=True)
    own = [line for line in lines if line.split()[3] not in ("RRSIG", "NSEC3", "NSEC3PARAM", "DNSKEY")]
    settings = OWN_ZONE | ANY_INTERFERENCE | {"zone.file": "old.zone"}
    done = pqlab("run", write(tmp_path, "signing", settings), "--out", tmp_path / "out")
    assert "signed with nsec3-opt-out, and no cell is" in done.stderr
    assert {int(row["unsigned_bytes"]) for row in read_csv(tmp_path / "out/trials.csv")} == {
        len("".join(own))
    }
    assert not pqlab(
        "check", write(tmp_path, "signing", settings, {"denial": ["nsec", "nsec3-opt-out"]})
    ).stderr


def test_counts_weigh_the_answers(tmp_path):
    (tmp_path / "counted.csv").write_text("name,type,count\nnope.example.org,A,1\nwww.example.org,A,9999\n")
    settings = OWN_ZONE | {"algorithm": "falcon-512", "queries.file": "counted.csv"}
    pqlab("run", write(tmp_path, "sizes", settings), "--out", tmp_path / "out")
    [trial] = read_csv(tmp_path / "out/trials.csv")
    assert (float(trial["all_count"]), float(trial["all_over_1232"])) == (10_000, 0.0001)
