"""Sockets, connections and the exchange log, against a server that the test plays."""

import socket

import dns.message
import dns.rcode
import pytest
from played_server import Connection, answer_to, played_server
from sidecar_bed import ask_tcp, new_address, query, resolver_sidecar, server_sidecar


def tcp_ports(entry):
    return [flow["port"] for flow in entry["flows"] if flow["protocol"] == "tcp"]


def test_a_reused_connection_that_the_server_closes_loses_nothing(tmp_path):
    with played_server() as server, resolver_sidecar(tmp_path, server.address, "tcp-reuse") as channel:
        names = {channel.send(name, "A"): name for name in ("a.", "b.", "c.")}
        with server.accept() as first:
            # All three are there before any is answered, and the last is answered first.
            first.write(answer_to([first.read() for _ in names][-1]))
        with server.accept() as second:
            second.answer(), second.answer()
            replies = [channel.receive() for _ in names]
            second.stream.shutdown(socket.SHUT_WR)
            assert second.read() is None
        channel.send("d.", "A")
        with server.accept() as third:
            third.answer()
            channel.receive()
            channel.reset()
            assert third.read() is None
        stats, log = channel.stop()
    assert [names[reply.id] for reply in replies] == ["c.", "a.", "b."]
    assert all(str(reply.message.answer[0].name) == names[reply.id] for reply in replies)
    both = [first.port, second.port]
    assert [tcp_ports(entry) for entry in log] == [[first.port], both, both, [third.port]]
    assert ([entry["reconnects"] for entry in log], stats["reconnects"]) == ([0, 1, 0, 1], 2)


def test_a_server_that_only_ever_closes_gives_a_failure(tmp_path):
    with played_server() as server, resolver_sidecar(tmp_path, server.address, "tcp-reuse") as channel:
        channel.send("a.", "A")
        for _ in range(3):
            with server.accept() as connection:
                connection.read()
        assert channel.receive().failure == "TCP failed: the server closed the connection"


def test_flows_name_every_socket_and_tcp_is_closed_after_the_answer(tmp_path):
    with played_server() as server, resolver_sidecar(tmp_path, server.address, "tcp-fallback") as channel:
        channel.send("a.", "A")
        wire, client = server.datagrams.recvfrom(512)
        server.datagrams.sendto(wire[:2] + b"\x82" + wire[3:], client)
        with server.accept() as connection:
            answer = connection.answer(size=3000)
            assert connection.read() is None
        assert channel.receive().wire[2:] == answer[2:]
        _, [entry] = channel.stop()
    assert entry["flows"] == [
        {"protocol": "udp", "port": client[1]},
        {"protocol": "tcp", "port": connection.port},
    ]
    assert [(event["direction"], event["protocol"], event["bytes"]) for event in entry["events"]] == [
        ("sent", "udp", len(wire)),
        ("received", "udp", len(wire)),
        ("sent", "tcp", len(wire)),
        ("received", "tcp", len(answer)),
    ]
    times = [entry["started_ns"], *(event["at_ns"] for event in entry["events"]), entry["finished_ns"]]
    assert times == sorted(times)
    assert (entry["cause"], entry["zone"], entry["host"]) == ("1/2", "example.", f"{server.address}:53")
    assert (entry["used"], entry["fallback"]) == (True, None)


def test_a_lost_query_is_sent_again_unchanged_and_then_goes_to_tcp(tmp_path):
    settings = {"retries": 2, "retransmit_timer_us": 1000}
    with played_server() as server, resolver_sidecar(tmp_path, server.address, "udp", **settings) as channel:
        channel.send("a.", "A")
        assert len({server.datagrams.recvfrom(512) for _ in range(3)}) == 1
        with server.accept() as connection:
            connection.answer()
            assert channel.receive().message.answer
        _, [entry] = channel.stop()
    assert (entry["retransmissions"], entry["used"]) == (2, False)
    assert entry["fallback"] == "no reply over UDP to the query after 2 retries"


@pytest.mark.parametrize("delivery", ["arrf-parallel", "tcp-first"])
def test_a_closed_port_fails_at_once_and_names_its_sockets(delivery, tmp_path):
    with resolver_sidecar(tmp_path, new_address(), delivery) as channel:
        assert "refused" in channel.ask("a.", "A").failure
        _, [entry] = channel.stop()
    assert [flow["protocol"] for flow in entry["flows"]] == ["udp", "tcp"][delivery == "tcp-first" :]


def test_an_address_outside_the_book_is_refused_without_a_packet(tmp_path):
    with (
        played_server() as listed,
        played_server() as unlisted,
        resolver_sidecar(tmp_path, listed.address, "udp") as channel,
    ):
        assert channel.ask("a.", "A", address=unlisted.address).failure == "outside the address book"
        stats, [entry] = channel.stop()
        for server in (listed, unlisted):
            server.datagrams.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.datagrams.recv(512)
    assert (entry["host"], entry["flows"], entry["name"], stats["outside_address_book"]) == (
        None,
        [],
        "a.",
        1,
    )


@pytest.mark.parametrize("delivery", ["udp", "tcp-reuse"])
def test_an_exchange_in_flight_at_sigterm_is_logged(delivery, tmp_path):
    with played_server() as server, resolver_sidecar(tmp_path, server.address, delivery) as channel:
        channel.send("a.", "A")
        if delivery == "udp":
            _, (_, port) = server.datagrams.recvfrom(512)
            _, [entry] = channel.stop()
        else:
            with server.accept() as connection:
                port, _ = connection.port, connection.read()
                _, [entry] = channel.stop()
    assert (entry["failure"], entry["answer_bytes"]) == ("the sidecar stopped first", None)
    assert [flow["port"] for flow in entry["flows"]] == [port]


def test_no_udp_port_serves_twice(tmp_path):
    # The kernel's own choice would repeat one among so many, 98 times in 100.
    with played_server() as server, resolver_sidecar(tmp_path, server.address, "udp") as channel:
        for _ in range(480):
            channel.send("a.", "A")
            wire, client = server.datagrams.recvfrom(512)
            server.datagrams.sendto(wire[:2] + b"\x80" + wire[3:], client)
            channel.receive()
        _, log = channel.stop()
    used_at = {}
    for entry in log:
        [flow] = entry["flows"]
        assert entry["started_ns"] - used_at.get(flow["port"], 0) > 10e9
        used_at[flow["port"]] = entry["finished_ns"]


def test_a_64_kb_burst_of_small_fragments_arrives_whole(tmp_path):
    with (
        played_server() as backend,
        server_sidecar(backend.address, "arrf-parallel", "--max-udp-size", 256) as front,
        resolver_sidecar(tmp_path, front.address, "arrf-parallel", max_udp_size=256, window=1024) as channel,
    ):
        channel.send("a.", "A")
        with backend.accept() as connection:
            answer = connection.answer(size=65_400)
            assert channel.receive().wire[2:] == answer[2:]
        _, [entry] = channel.stop()
    directions = [event["direction"] for event in entry["events"]]
    assert directions == ["sent", "received"] + ["sent"] * 283 + ["received"] * 283
    assert entry["used"]


def test_the_server_sidecar_keeps_one_connection_to_the_name_server_and_opens_it_again():
    with (
        played_server() as backend,
        server_sidecar(backend.address, "tcp-fallback") as front,
        socket.create_connection((front.address, 53)) as stream,
    ):
        client, queries = Connection(stream, None), [query(name, "A") for name in ("a.", "b.", "c.")]
        for message in queries:
            # Clients may choose the same ID.
            message.id = 7
            client.write(message.to_wire())
        with backend.accept() as first:
            first.write(answer_to([first.read() for _ in queries][1]))
        with backend.accept() as second:
            second.answer(), second.answer()
            replies = [dns.message.from_wire(client.read()) for _ in queries]
        stats = front.stop()
    assert sorted((reply.id, str(reply.answer[0].name)) for reply in replies) == [
        (7, "a."),
        (7, "b."),
        (7, "c."),
    ]
    assert stats["backend_reconnects"] == 1


def test_without_its_name_server_the_sidecar_answers_servfail():
    with server_sidecar(new_address(), "qbf-2rtt") as front:
        assert ask_tcp(front.address, query("a.", "A")).rcode() == dns.rcode.SERVFAIL
        assert front.stop()["backend_failures"] == 1
