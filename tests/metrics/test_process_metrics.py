"""The processes' /metrics, read by Prometheus's own parser."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager

import dns.message
import dns.query
import dns.rcode
import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scripts.reference.metrics import exported

from support.processes import eventually
from support.programs import PQDNS, daemon, pqdns
from support.servers import ServerSpec, prepare

HOST = "127.77.0.1"
COREDNS, SIDECAR, FORWARDER, CLIENT = 19153, 19154, 19155, 19156
ZONE = "$TTL 60\n@ SOA ns1 admin 1 1 1 1 1\n@ NS ns1\nns1 A 192.0.2.1\n"


def scrape(port):
    """Each series by its name and its labels' values. Empty if nothing listens."""
    try:
        text = httpx.get(f"http://{HOST}:{port}/metrics", timeout=60, trust_env=False).raise_for_status().text
    except httpx.ConnectError:
        return {}
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def assert_is_as_the_manual_lists(process, found):
    names = {re.sub("_(bucket|count|sum)$", "", key.split()[0]) for key in found if key.startswith("pqdns_")}
    assert names == {series.name for series in exported()[process]}


def scrape_once(port, series, value):
    return eventually(lambda: (found := scrape(port)).get(series) == value and found)


@contextmanager
def coredns(folder, metrics_port):
    (folder / "zone").write_text(ZONE)
    signed = folder / "signed"
    pqdns("sign", folder / "zone", "--origin=example.", "--algorithm=ml-dsa-44", f"--output={signed}")
    spec = ServerSpec("example.", signed, HOST, 5353, folder, True, True, 1232, metrics_port)
    with subprocess.Popen(prepare("coredns", spec)) as process:
        try:
            pqdns("wait", f"--server={HOST}:5353", "--zone=example.", "--timeout-ms=120000")
            yield
        finally:
            process.kill()


def test_both_sidecars_and_coredns_count_the_same_exchanges(tmp_path):
    delivery = "--delivery=arrf-parallel"
    behind = [f"--listen={HOST}:53", f"--backend={HOST}:5353", f"--metrics={HOST}:{SIDECAR}"]
    before = [f"--listen={HOST}:54", f"--server={HOST}:53", f"--metrics={HOST}:{FORWARDER}"]
    with (
        coredns(tmp_path, COREDNS),
        daemon("server-sidecar", delivery, *behind) as server,
        daemon("resolver-sidecar", delivery, *before, "--retransmit-timer-us=10000000") as forwarder,
    ):
        for name in ("ns1", "missing", "absent"):
            query = dns.message.make_query(f"{name}.example.", "A", want_dnssec=True)
            reply = dns.query.tcp(query, HOST, port=54, timeout=60)
        assert reply.rcode() == dns.rcode.NXDOMAIN
        asked = scrape_once(FORWARDER, "pqdns_resolver_sidecar_exchanges_total", 3)
        sent = asked["pqdns_resolver_sidecar_messages_total sent"]
        served = scrape_once(SIDECAR, "pqdns_server_sidecar_requests_total udp", sent)
        named = scrape(COREDNS)
        assert (server.stop()["datagrams"], forwarder.stop()["exchanges"]) == (sent, 3)
    assert asked["pqdns_resolver_sidecar_delivery_used_total"] == 3
    assert asked["pqdns_resolver_sidecar_exchange_seconds_count"] == 3
    # Each answer has a signature of 2,420 bytes, or more than one.
    assert asked["pqdns_resolver_sidecar_message_bytes_total received"] > 3 * 2420
    assert served["pqdns_server_sidecar_fetch_seconds_count"] == 3
    assert_is_as_the_manual_lists("pqdns resolver-sidecar", asked)
    assert_is_as_the_manual_lists("pqdns server-sidecar", served)
    assert max(len(asked), len(served)) <= 80
    requests = [count for key, count in named.items() if key.startswith("coredns_dns_requests_total")]
    # `pqdns wait` asked too, for the SOA.
    assert len(requests) == 2
    assert 3 in requests
    assert not [key for key in named if key.startswith("coredns_dns_responses_total")]


def test_without_the_option_coredns_serves_no_metrics(tmp_path):
    with coredns(tmp_path, None):
        assert scrape(COREDNS) == scrape(9153) == {}


@pytest.fixture
def client(tmp_path):
    """The arguments of a client whose two queries nobody answers."""
    (tmp_path / "queries").write_text("a.example A\nb.example A\n")
    files = [f"--queries={tmp_path / 'queries'}", f"--output={tmp_path / 'answers'}"]
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind((HOST, 55))
        yield ["client", f"--server={HOST}:55", *files, "--timeout-ms=20"]


def test_the_client_stays_for_two_scrapes_and_counts_no_latency_for_timeouts(client):
    command = [PQDNS, *client, f"--metrics={HOST}:{CLIENT}", "--linger-ms=60000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while json.loads(process.stdout.readline())["event"] != "stats":
            pass
        for found in (scrape(CLIENT), scrape(CLIENT)):
            assert found["pqdns_client_queries_total failed"] == found["pqdns_client_workload_queries"] == 2
            assert found["pqdns_client_latency_seconds_count"] == 0
        assert_is_as_the_manual_lists("pqdns client", found)
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_client_that_nobody_scrapes_ends_with_a_warning(client):
    assert (
        "not scraped twice in 10 ms" in pqdns(*client, f"--metrics={HOST}:{CLIENT}", "--linger-ms=10").stderr
    )


def test_bad_metrics_options_are_refused(client):
    assert "--metrics" in pqdns(*client, "--linger-ms=10", status=2).stderr
    assert "--metrics" in pqdns(*client, "--metrics=9153", status=2).stderr
    with socket.create_server((HOST, CLIENT)):
        refusal = pqdns(*client, f"--metrics={HOST}:{CLIENT}", status=1).stderr
    assert f"cannot serve metrics on {HOST}:{CLIENT}" in refusal
