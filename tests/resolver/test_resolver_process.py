"""The `pqdns resolver` process: its sockets, its control commands and its upstream traffic."""

import socket

import dns.flags
import dns.message
import dns.name
import dns.query
import pytest
from resolver_bed import OURS, PATIENCE_S, Bed, ask, framed, query, read_frame, status
from signed_tree import Spec, Zone, ds_of
from tampering import flipped

from support.programs import pqdns

WWW = "www.example.test."
LEAF = Spec("www A 192.0.2.1\n*.wild A 192.0.2.2\n" + "".join(f"big TXT {n}{'x' * 200}\n" for n in range(4)))
FAR = Spec(glue=tuple(f"198.51.100.{n}" for n in range(1, 27)))
COLD = [(".", "DNSKEY"), (".", "A"), ("test.", "DNSKEY"), ("test.", "A")]
COLD += [("example.test.", "DNSKEY"), ("example.test.", "A")]


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    root = Zone(dns.name.root, Spec(children={"test": Spec(children={"example": LEAF, "far": FAR})}))
    with Bed(tmp_path_factory.mktemp("process"), root).serving() as bed:
        yield bed


def test_cold_costs_six_exchanges_and_warm_costs_one(bed):
    steps = [(None, COLD), (None, []), ("flush answers", COLD[-1:]), ("flush all", COLD)]
    with bed.ours() as ours:
        for index, (command, _) in enumerate(steps):
            assert command is None or ours.command(command) == "ok"
            message = query(WWW, "A")
            message.id = index
            assert (
                status(dns.query.udp(message, OURS, PATIENCE_S, source="127.0.0.1", source_port=4000))
                == "secure"
            )
        stats, exchanges = ours.resolver.stop(), ours.exchanges()
    expected = [(f"4000/{index}", *ask) for index, (_, asks) in enumerate(steps) for ask in asks]
    assert [(each["cause"], each["zone"], each["type"]) for each in exchanges] == expected
    assert [stats[key] for key in ("queries", "cache_hits", "secure", "upstream_asks")] == [4, 1, 4, 13]
    assert stats["cache_entries"] == 6
    assert not (ours.folder / "control").exists()


def test_zone_outside_the_address_book_fails_without_a_packet(bed):
    with bed.ours() as ours:
        response = ask(OURS, query("www.far.test.", "A"))
        far = [each for each in ours.exchanges() if each["zone"] == "far.test."]
    assert status(response) == "failed"
    assert "outside the testbed" in response.extended_errors()[0].text
    assert [(each["host"], each["events"]) for each in far] == [(None, [])] * 26


def test_dead_server_is_a_network_error_not_bogus(bed):
    closed = [{"address": "127.0.3.1", "host": "127.0.3.1:5399", "delivery": "tcp-first"}]
    with bed.ours(book=closed):
        (error,) = ask(OURS, query(WWW, "A")).extended_errors()
    assert error.code == 23
    assert "example.test. DNSKEY" in error.text


def test_losing_the_sidecar_fails_queries_but_not_the_resolver(bed):
    with bed.ours() as ours:
        ours.sidecar.stop()
        (error,) = ask(OURS, query(WWW, "A")).extended_errors()
        assert (error.code, "sidecar" in error.text) == (23, True)
        assert ours.command("flush all").startswith("error: ")
        assert ours.resolver.stop()["failed"] == 1


def test_wrong_trust_anchor_makes_everything_bogus(bed, tmp_path):
    ds = ds_of(bed.root)
    (tmp_path / "anchor").write_text(f". DS {ds.replace(digest=flipped(ds.digest))}")
    with bed.ours(anchor=tmp_path / "anchor"):
        assert status(ask(OURS, query(WWW, "A"))) == "bogus"


def test_query_without_edns_is_truncated_over_udp_and_whole_over_tcp(bed):
    message = dns.message.make_query("big.example.test.", "TXT", use_edns=False)
    with bed.ours():
        udp, tcp = dns.query.udp(message, OURS, PATIENCE_S), dns.query.tcp(message, OURS, PATIENCE_S)
    assert (bool(udp.flags & dns.flags.TC), udp.edns, udp.answer) == (True, -1, [])
    assert (bool(tcp.flags & dns.flags.TC), tcp.edns, len(tcp.answer[0])) == (False, -1, 4)


def test_pipelined_queries_are_all_answered_after_the_client_half_closes(bed):
    names = {dns.name.from_text(f"{index}.wild.example.test.") for index in range(100)}
    with bed.ours(), socket.create_connection((OURS, 53), PATIENCE_S) as tcp, tcp.makefile("rb") as stream:
        tcp.sendall(b"".join(framed(query(name, "A").to_wire()) for name in names))
        tcp.shutdown(socket.SHUT_WR)
        responses = [dns.message.from_wire(wire) for wire in iter(lambda: read_frame(stream), b"")]
    assert {response.answer[0].name for response in responses if status(response) == "secure"} == names


def test_garbage_does_not_stop_it(bed):
    with bed.ours() as ours, socket.socket(type=socket.SOCK_DGRAM) as udp:
        for garbage in (b"", b"\0" * 11, b"\xff" * 65_000, b"\0" * 5 + b"\1" + b"\0" * 6 + b"\xc0\x0c"):
            udp.sendto(garbage, (OURS, 53))
        assert ours.command("flush").startswith("error: unknown command")
        assert ours.command("x" * 255) == "error: the line is too long"
        assert status(ask(OURS, query(WWW, "A"))) == "secure"
        assert ours.resolver.stop()["rejected"] == 4


@pytest.mark.parametrize(
    ("anchor", "code", "message"),
    [
        (None, 2, "anchor: No such file"),
        ("; comment\n. DS 1 13 2 xyz\n", 2, "anchor:2: the digest is not hexadecimal"),
        (". DS 1 200 2 abcd\n", 2, "no DS record of a known algorithm"),
        (". DS 1 13 2 abcd\n", 1, "no sidecar at"),
    ],
)
def test_bad_start_says_why(tmp_path, anchor, code, message):
    if anchor:
        (tmp_path / "anchor").write_text(anchor)
    options = ["--listen", f"{OURS}:53", "--root-server", "127.0.1.1", "--sidecar", tmp_path / "none"]
    assert message in pqdns("resolver", *options, "--trust-anchor", tmp_path / "anchor", status=code).stderr
