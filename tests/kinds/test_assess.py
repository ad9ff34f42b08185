"""`pqlab assess`, as an operator runs it."""

import re

import pytest
from pypdf import PdfReader

from support.kinds import FILES
from support.lab import pqlab, read_csv

MARKUP = "<b>#emph[x] $y$ *z*"
SHORT = ["--algorithm=ml-dsa-44", "--denial=nsec"]


def write_zone(folder, name="my.zone"):
    (folder / "children.inc").write_text(FILES["children.inc"])
    (folder / name).write_text(FILES["my.zone"])
    return folder / name


def assess(zone, *options, status=0):
    out = zone.parent / "out"
    return pqlab("assess", zone, "--origin=example.org", "--out", out, *options, status=status)


def pages_of(out):
    return [" ".join(page.extract_text().split()) for page in PdfReader(out / "report.pdf").pages]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """With no capture, and a real name server."""
    zone = write_zone(tmp_path_factory.mktemp("assess"), f"{MARKUP}.zone")
    assess(zone, *SHORT, "--queries-per-second=20,000", "--max-tcp-share=50%", "--missing=60%")
    return zone.parent / "out"


def test_a_zone_without_a_capture_gets_a_report_that_says_what_was_assumed(out):
    first, *_, last = pages_of(out)
    assert "an assumed mix of queries, since there was no capture" in first
    assert "The zone file is not signed, so ECDSA P-256 stands for today" in first
    assert "ML-DSA-44 does not fit: 100% of queries need TCP (limit: 50%)" in first
    assert "ML-DSA-44 is a NIST standard with a DNSSEC number, but does not fit" in first
    assert "the traffic is assumed: 100,000 queries" in last
    assert "60% get no such name" in last


def test_each_case_has_a_row_with_its_traffic_and_transfers(out):
    classical, large = read_csv(out / "assessment.csv")
    assert [(row["algorithm"], row["denial"], row["tcp_share"]) for row in (classical, large)] == [
        ("ecdsa-p256", "nsec", "0"),
        ("ml-dsa-44", "nsec", "1"),
    ]
    assert float(large["bandwidth_mbit_s"]) == pytest.approx(float(large["sent_ip_bytes"]) * 8 * 20_000 / 1e6)
    # Each signature is longer by this much, and each of the two keys by 1,248 bytes.
    longer = int(large["rrsigs"]) * (2420 - 64) + 2 * 1248
    assert int(large["axfr_bytes"]) - int(classical["axfr_bytes"]) == pytest.approx(longer, rel=0.01)
    assert 0 < int(classical["ixfr_bytes"]) < int(large["ixfr_bytes"])


def test_the_name_server_s_figures_stand_beside_the_computed_ones_or_the_report_says_why_not(out):
    for row in read_csv(out / "assessment.csv"):
        if row["served_ip_bytes"]:
            assert row["served_tcp_share"] == row["tcp_share"]
            assert float(row["served_ip_bytes"]) == pytest.approx(float(row["sent_ip_bytes"]), rel=0.05)
            assert float(row["memory_bytes"]) > 1e6
        else:
            # Only a busy machine is an excuse.
            assert re.search(
                "No server figures for .*: the (client|server) (sent|did|lost)", pages_of(out)[-1]
            )


def test_the_html_report_is_one_file_and_users_text_stays_text_in_both(out):
    html = (out / "report.html").read_text()
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    assert "&lt;b&gt;#emph[x] $y$ *z*.zone" in html and "<b>" not in html
    assert any(f"{MARKUP}.zone" in page for page in pages_of(out))


def test_a_second_assessment_moves_the_first_aside_but_never_a_file_of_the_user_s(tmp_path, out):
    zone = write_zone(tmp_path)
    (tmp_path / "out").mkdir()
    (own := tmp_path / "out/report.pdf").write_text("mine")
    assert "report.pdf: pqlab did not write this" in assess(zone, *SHORT, status=2).stderr
    assert own.read_text() == "mine"

    for name in ("report.pdf", "report.html"):
        (tmp_path / "out" / name).write_bytes((out / name).read_bytes())
    assess(zone, "--algorithm=ml-dsa-44/ecdsa-p256", "--denial=nsec", "--name-server=none")
    assert (tmp_path / "out/earlier-1/report.pdf").read_bytes() == (out / "report.pdf").read_bytes()
    assert "ML-DSA-44 / ECDSA P-256 is not quantum-safe" in pages_of(tmp_path / "out")[0]


def test_queries_that_are_all_for_another_zone_are_refused(tmp_path):
    (queries := tmp_path / "q.txt").write_text("www.example.net A\n")
    assert "none of its queries is for" in assess(write_zone(tmp_path), "--queries", queries, status=2).stderr


@pytest.mark.parametrize(
    ("option", "error"),
    [
        ("--churn=150%", "--churn is 150%; use 0% to 100%"),
        ("--queries-per-second=100000001", "--queries-per-second is 100000001; use 1 to 100,000,000"),
        ("--algorithm=falcon", "--algorithm is falcon; did you mean falcon-512?"),
        ("--algorithm=ml-dsa-44-mtl", "--algorithm is ml-dsa-44-mtl; its answers depend on the ladders"),
        ("--algorithm=uov-ip", "--algorithm is uov-ip; the public key of uov-ip has 278,432 bytes"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(tmp_path, option, error):
    assert assess(write_zone(tmp_path), option, status=2).stderr.startswith(error)
    assert not (tmp_path / "out").exists()
