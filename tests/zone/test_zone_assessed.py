"""What `pqlab assess` says of a zone and a capture is what NSD sends, and what dig counts."""

import random

import pytest
from primaries import primary
from test_zone_traffic import ASKED_AS, message, sent_by_nsd
from test_zone_transfers import tld
from zone_tools import HEAD, ORIGIN, sign, write

from support.captures import packet, pcap
from support.lab import pqlab, read_csv
from support.processes import tool
from support.programs import pqdns

# All of the capture then lies within a second, as the start of a busy server's does.
PER_SECOND = 125_000


def assessed(zone, origin, folder, *options):
    pqlab("assess", zone, "--origin", origin, "--out", folder / "out", "--name-server=none", *options)
    return read_csv(folder / "out/assessment.csv")


def test_traffic_and_transfer_are_those_of_a_real_server(tmp_path):
    sign(
        tld(tmp_path, 0.002),
        today := tmp_path / "today",
        "--denial=nsec3",
        origin="nu.",
        algorithm="ecdsa-p256",
    )
    pqdns("questions", today, "--origin=nu", "--count=600", "--output", tmp_path / "questions")
    draw, over_udp = random.Random(1), [how for how in ASKED_AS if "+tcp" not in how]
    lines = map(str.split, (tmp_path / "questions").read_text().splitlines())
    asked = [(name, rtype, draw.choice(over_udp)) for name, rtype, count in lines for _ in range(int(count))]
    frames = (bytes(12) + b"".join(packet(message(*question))) for question in asked)
    (tmp_path / "capture").write_bytes(pcap(frames, gap_us=10**6 // PER_SECOND))

    options = ["--queries", tmp_path / "capture", "--algorithm=falcon-512", "--denial=nsec3"]
    rows = assessed(today, "nu", tmp_path, *options)
    assert [(row["algorithm"], row["denial"], row["today"]) for row in rows] == [
        ("ecdsa-p256", "nsec3", "yes"),
        ("falcon-512", "nsec3", "no"),
    ]
    for row in rows:
        sign(today, signed := tmp_path / "signed", "--denial=nsec3", origin="nu.", algorithm=row["algorithm"])
        sent = sent_by_nsd(signed, "nu.", asked, tmp_path)
        assert sent["tcp_share"] > 0
        assert float(row["tcp_share"]) == pytest.approx(sent["tcp_share"], rel=0.01)
        assert float(row["sent_dns_bytes"]) == pytest.approx(sent["dns_bytes"], rel=0.01)
        mbit_s = sent["ip_bytes"] * 8 * PER_SECOND / 1e6
        assert float(row["bandwidth_mbit_s"]) == pytest.approx(mbit_s, rel=0.01)
        with primary("nsd", "nu.", signed, tmp_path) as server:
            assert int(row["axfr_bytes"]) == pytest.approx(server.dig("AXFR")["bytes"], rel=0.02)


def test_a_zone_that_pqlab_could_not_sign_is_sized_as_it_is_signed_today(tmp_path):
    zone = write(tmp_path, HEAD + "$GENERATE 1-300 host$ A 192.0.2.1\n")
    for options in (["-b", 2048, "-f", "KSK"], ["-b", 1024]):
        tool("dnssec-keygen", "-a", "RSASHA512", *options, ORIGIN, cwd=tmp_path)
    signing = ["-S", "-x", "-e", "now+604800", "-s", "now", "-o", ORIGIN, "-f", today := tmp_path / "today"]
    tool("dnssec-signzone", *signing, zone, cwd=tmp_path)

    first, second = assessed(today, ORIGIN, tmp_path, "--algorithm=uov-ip-pkc", "--denial=nsec", "--churn=0%")
    assert (first["today"], first["sign_s"], first["verdict"]) == ("yes", "", "not fully measured")
    with primary("nsd", ORIGIN, today, tmp_path) as server:
        assert int(first["axfr_bytes"]) == pytest.approx(server.dig("AXFR")["bytes"], rel=0.02)
        assert int(first["dnskey_bytes"]) == server.server.tcp(ORIGIN, "DNSKEY").size
    # A week's validity renews 23% of the signatures a day, each deleted and added. They are most of the zone.
    assert 0.3 < int(first["ixfr_bytes"]) / int(first["axfr_bytes"]) < 0.46
    assert int(second["dnskey_bytes"]) > 65_535 and second["verdict"] == "does not fit"
    assert "RSA-2048 / RSA-1024 (today)" in (tmp_path / "out/report.html").read_text()


def test_the_root_zone_has_its_own_four_keys(tmp_path, outside_data):
    options = ["--algorithm=rsa-2048", "--denial=nsec"]
    [row] = assessed(outside_data / "root.zone", ".", tmp_path, *options)
    with primary("nsd", ".", outside_data / "root.zone", tmp_path) as server:
        assert (row["today"], int(row["dnskey_bytes"])) == ("yes", server.server.tcp(".", "DNSKEY").size)
