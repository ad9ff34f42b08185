"""`pqdns wait` returns for an authoritative SOA, and for nothing less."""

import dns.flags
import dns.rcode
import dns.rrset
import pytest
from mock_server import HOST, mock_server

from support.programs import pqdns


def soa_reply(request, flags="AA", owner="example.test."):
    reply = request.reply(flags=flags)
    reply.answer.append(dns.rrset.from_text(owner, 60, "IN", "SOA", "ns. admin. 1 2 3 4 5"))
    return reply


def wait(address, timeout_ms, status):
    return pqdns(
        "wait", "--server", address, "--zone=Example.test", "--timeout-ms", timeout_ms, status=status
    )


def test_it_asks_until_the_zone_is_loaded():
    def answer(request):
        stages = [
            [],
            [request.reply(dns.rcode.REFUSED)],
            [request.reply(dns.rcode.SERVFAIL)],
            [soa_reply(request)],
        ]
        return stages[min(len(server.requests), 4) - 1]

    with mock_server(answer) as server:
        wait(server.address, 30_000, 0)
    assert len(server.requests) >= 4
    assert not server.requests[0].query.flags & dns.flags.RD


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda request: [soa_reply(request, flags="")], "was not authoritative"),
        (lambda request: [soa_reply(request, owner="test.")], "had no SOA record"),
        (lambda request: [request.reply(dns.rcode.NXDOMAIN, "AA")], "was NXDOMAIN"),
    ],
)
def test_anything_less_times_out_with_the_reason(answer, reason):
    with mock_server(answer) as server:
        assert reason in wait(server.address, 1000, 1).stderr


def test_a_closed_port_times_out():
    assert (
        f"{HOST}:53 did not serve Example.test. within 50 ms: no reply came"
        in wait(f"{HOST}:53", 50, 1).stderr
    )
