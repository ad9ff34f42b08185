"""The traffic worked out without signing is what NSD sends, packet by packet."""

import random
import socket
import struct
from collections import Counter
from contextlib import ExitStack

import dns.edns
import dns.flags
import pytest
from test_zone_sizes import MORE, QUESTIONS, sizes
from zone_tools import DENIALS, DIGEST, HEAD, ORIGIN, SHAPES, sign, write

from link.shaped import Host
from servers.serving import ADDRESS, exchange, parse, query, serve
from support.programs import pqdns

ETH_P_IP = 0x0800
FIN = 1
ASKED_AS = [
    *["+bufsize=1232 +dnssec"] * 3,
    "+bufsize=4096 +dnssec +cookie",
    "+bufsize=1400 +dnssec",
    "+bufsize=1000 +dnssec",
    "+bufsize=512 +dnssec",
    "+bufsize=1232",
    "+noedns",
    "+bufsize=1232 +dnssec +tcp",
]


def delegations_with_glue():
    """Up to 13 name servers, so that some of the glue, or all of it, does not fit."""
    lines = []
    for number in range(60):
        lines += [f"d{number} DS 1 13 2 {DIGEST}"] * (number % 2)
        for server in range(1 + number % 13):
            host = f"name-server-{server}.d{number}"
            lines += [f"d{number} NS {host}", f"{host} A 192.0.2.1", f"{host} AAAA 2001:db8::1"]
    return HEAD + "\n".join(lines) + "\n"


def message(name, rtype, how):
    size = [int(word.removeprefix("+bufsize=")) for word in how.split() if "=" in word]
    made = query(name, rtype, edns=None)
    if size:
        cookies = [dns.edns.GenericOption(dns.edns.COOKIE, bytes(8))] if "+cookie" in how else []
        made.use_edns(0, dns.flags.DO if "+dnssec" in how else 0, size[0], options=cookies)
    return made


class Tap:
    """Counts the IP packets that leave a port over loopback."""

    def __init__(self, packets, port):
        self.packets, self.port, self.sent = packets, port, Counter()
        self.is_ours = False

    def read_until(self, is_last):
        while True:
            packet = self.packets.recv(65_535)
            length, fragment = struct.unpack_from("!2xH2xH", packet)
            # Only the first fragment has a port.
            if not fragment & 0x1FFF:
                self.is_ours = struct.unpack_from("!H", packet, 20) == (self.port,)
            if self.is_ours:
                self.sent.update(ip_bytes=length, packets=1)
                if is_last(packet):
                    return


def ask_as_a_resolver(server, asked):
    with (
        socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ETH_P_IP)) as packets,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
    ):
        packets.settimeout(30)
        datagrams.settimeout(30)
        tap = Tap(packets, server.port)
        for name, rtype, how in asked:
            if "+tcp" not in how:
                datagrams.sendto(message(name, rtype, how).to_wire(), (ADDRESS, server.port))
                reply = parse(datagrams.recv(65_535))
                tap.read_until(lambda packet: packet[9] == socket.IPPROTO_UDP and not packet[6] & 0x20)
                tap.sent.update(dns_bytes=reply.size)
                if not reply.flags & dns.flags.TC:
                    continue
            with server.connect() as connection:
                reply = exchange(connection, message(name, rtype, how))
            tap.read_until(lambda packet: packet[33] & FIN)
            is_lost = bool(reply.flags & dns.flags.TC)
            tap.sent.update(dns_bytes=reply.size, tcp_share=1, unanswerable_share=int(is_lost))
    figures = ("tcp_share", "dns_bytes", "ip_bytes", "packets", "unanswerable_share")
    return {figure: tap.sent[figure] / len(asked) for figure in figures}


def sent_by_nsd(signed, origin, asked, folder, **settings):
    def measure():
        with serve("nsd", origin, signed, folder, **settings) as server:
            return ask_as_a_resolver(server, asked)

    with ExitStack() as stack:
        host = Host(stack)
        # Without this, Linux hands loopback one large segment in place of several.
        host.ip("link set lo mtu 1500 gso_max_segs 1 up")
        return host.inside(measure)


def compare(source, origin, questions, folder, algorithm, denial, *, udp_size=1232, minimal=True):
    draw = random.Random(1)
    asked = [(name, rtype, draw.choice(ASKED_AS)) for name, rtype in questions]
    file = write(folder, "".join(f"{name} {rtype} 1 {how}\n" for name, rtype, how in asked), "asked")
    sign(source, signed := folder / "signed", "--denial", denial, origin=origin, algorithm=algorithm)
    options = ["--algorithm", algorithm, "--denial", denial, "--udp-size", udp_size]
    options += [] if minimal else ["--full-answers"]
    (case,) = sizes(signed, "--queries", file, "--counted", *options, origin=origin)["cases"]
    sent = sent_by_nsd(signed, origin, asked, folder, max_udp_size=udp_size, minimal=minimal)
    # When the server is slow to close, Linux sends one more ACK.
    assert case["traffic"].pop("packets") == pytest.approx(sent.pop("packets"), rel=0.03)
    assert case["traffic"] == pytest.approx(sent, rel=0.01)
    return sent


def assumed(source, origin, folder, count):
    pqdns("questions", source, "--origin", origin, "--count", count, "--output", folder / "assumed")
    return [line.split()[:2] for line in (folder / "assumed").read_text().splitlines()]


@pytest.mark.parametrize("denial", DENIALS)
@pytest.mark.parametrize("algorithm", ["ecdsa-p256", "falcon-512", "ml-dsa-44"])
def test_delegations_with_glue(tmp_path, algorithm, denial):
    source = write(tmp_path, delegations_with_glue())
    sent = compare(source, ORIGIN, assumed(source, ORIGIN, tmp_path, 300) * 2, tmp_path, algorithm, denial)
    assert 0.1 < sent["tcp_share"] < 0.9


@pytest.mark.parametrize(
    ("algorithm", "denial", "settings"),
    [
        ("ecdsa-p256", "nsec3", {"minimal": False}),
        ("falcon-512", "nsec", {}),
        ("falcon-512", "nsec3", {"minimal": False}),
        # In fragments.
        ("ml-dsa-44", "nsec3-opt-out", {"udp_size": 4096}),
    ],
)
def test_ordinary_zone(tmp_path, algorithm, denial, settings):
    # NSD's proofs for these names have a record too many or too few, and it answers these types in its own way.
    names = ("*.wild", "x.inward", "only-insecure", "x.only-insecure")
    odd = {*(f"{name}.{ORIGIN}" for name in names), "RRSIG", "ANY"}
    questions = [question for question in QUESTIONS if odd.isdisjoint(question)]
    compare(write(tmp_path, SHAPES + MORE), ORIGIN, questions, tmp_path, algorithm, denial, **settings)


@pytest.mark.parametrize("algorithm", ["ecdsa-p256", "falcon-512", "ml-dsa-44"])
def test_root_zone(outside_data, tmp_path, algorithm):
    source = outside_data / "root.zone"
    compare(
        source, ".", [*assumed(source, ".", tmp_path, 400), *[(".", "NS")] * 10], tmp_path, algorithm, "nsec"
    )


def test_answer_that_no_message_holds_is_unanswerable(tmp_path):
    algorithm = "ml-dsa-87+dilithium5+ml-dsa-65+ml-dsa-44+dilithium2"
    questions = [(f"x{number}.{ORIGIN}", "A") for number in range(30)]
    assert compare(write(tmp_path, SHAPES), ORIGIN, questions, tmp_path, algorithm, "nsec3")[
        "unanswerable_share"
    ]


def test_cookie_counts_only_if_the_server_answers_it(tmp_path):
    source, file = write(tmp_path, HEAD), write(tmp_path, f"ns1.{ORIGIN} A 3 +cookie\n", "asked")
    plain, with_cookie = (
        sizes(source, "--algorithm=ed25519", "--queries", file, "--counted", *more)["cases"][0]
        for more in ([], ["--server-cookies"])
    )
    assert with_cookie["traffic"]["dns_bytes"] == plain["all"]["mean"] == plain["traffic"]["dns_bytes"] + 28


def test_there_is_no_traffic_without_queries_in_the_zone(tmp_path):
    source, file = write(tmp_path, HEAD), write(tmp_path, "example.org. A\n", "asked")
    for options in ([], ["--queries", file]):
        assert sizes(source, "--algorithm=ed25519", *options)["cases"][0]["traffic"] is None
    for size in (511, 65_508):
        refused = pqdns("sizes", source, "--origin", ORIGIN, "--queries", file, "--udp-size", size, status=2)
        assert "512..=65507" in refused.stderr
