"""`pqdns client` against servers that behave, and misbehave, on cue."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import dns.flags
import dns.message
import dns.rcode
import dns.rrset
import pytest
from mock_server import HOST, mock_server

from support.programs import PQDNS, pqdns

MS = 10**6


def numbered(count):
    return [f"q{number}" for number in range(count)]


class Run:
    """A client, started at once. `finish` returns its rows."""

    def __init__(self, folder, address, labels, *options, timeout_ms=30_000):
        (folder / "queries").write_text("".join(f"{label}.test. A\n" for label in labels))
        self.output = folder / "out.jsonl"
        files = ["--queries", folder / "queries", "--output", self.output]
        command = [PQDNS, "client", "--server", address, *files, f"--timeout-ms={timeout_ms}", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def finish(self, status=0):
        out, self.errors = self.process.communicate()
        assert self.process.returncode == status, self.errors
        self.events = [json.loads(line) for line in out.splitlines()]
        return [json.loads(line) for line in self.output.read_text().splitlines()]

    @contextmanager
    def stalled(self):
        self.process.send_signal(signal.SIGSTOP)
        while Path(f"/proc/{self.process.pid}/stat").read_text().split()[2] != "T":
            pass
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


def ask(folder, answer, labels, *options, **settings):
    with mock_server(answer) as server:
        return Run(folder, server.address, labels, *options, **settings).finish(), server.requests


def test_each_question_is_sent_once_as_a_validating_stubs(tmp_path):
    with mock_server(lambda request: [request.reply()]) as server:
        run = Run(tmp_path, server.address, ["one", "MiXed", "one"])
        rows = run.finish()
    assert [(row["index"], row["name"], row["type"]) for row in rows] == [
        (0, "one.test.", "A"),
        (1, "MiXed.test.", "A"),
        (2, "one.test.", "A"),
    ]
    for row, request in zip(rows, server.requests, strict=True):
        query = request.query
        assert (query.flags, query.ednsflags, query.payload) == (dns.flags.RD | dns.flags.AD, 0, 1232)
        assert query.question[0].name.to_text() == row["name"]
        assert row["cause"] == f"{request.source[1]}/{query.id}"
        assert row["sent_ns"] < request.arrived_ns < row["sent_ns"] + row["latency_ms"] * MS
        assert row["truncated"] is False
    assert run.events[-2] == {"event": "progress", "done": 3}
    assert 0 <= run.events[-1]["lateness_p50_us"] <= run.events[-1]["lateness_max_us"]


def test_security_follows_rcode_ad_and_extended_error(tmp_path):
    answers = ("NOERROR", "NXDOMAIN", "YXDOMAIN")
    cases = [
        *((rcode, "AD", [], "secure", None) for rcode in answers),
        *((rcode, "", [], "insecure", None) for rcode in answers),
        *(("SERVFAIL", "", [code], "bogus", code) for code in (1, 2, *range(5, 13))),
        *(("SERVFAIL", "", [code], "failed", code) for code in (0, 3, 4, 13, 22)),
        *((rcode, "AD", [], "failed", None) for rcode in ("SERVFAIL", "REFUSED", "FORMERR", "BADVERS")),
        ("SERVFAIL", "", [22, 6], "bogus", 6),
        ("REFUSED", "", [6], "failed", 6),
        ("NOERROR", "", [1], "insecure", 1),
    ]

    def answer(request):
        rcode, flags, errors, *_ = cases[int(request.label[1:])]
        return [request.reply(dns.rcode.from_text(rcode), flags, errors)]

    rows, _ = ask(tmp_path, answer, numbered(len(cases)))
    for row, (rcode, _, _, security, code) in zip(rows, cases, strict=True):
        assert (row["rcode"], row["security"], row["extended_error"]) == (rcode, security, code)
        assert row["extended_error_text"] == (None if code is None else f"text {code}")


def test_ten_timeouts_in_a_hundred_are_ten_failures_without_latency(tmp_path):
    def answer(request):
        return [] if request.label.endswith("3") else [request.reply()]

    rows, requests = ask(tmp_path, answer, numbered(100), "--rate=200", timeout_ms=2000)
    assert [request.label for request in requests] == numbered(100)
    failed = [(row["index"], row["rcode"], row["latency_ms"]) for row in rows if row["security"] != "secure"]
    assert failed == [(index, None, None) for index in range(3, 100, 10)]


def test_a_closed_port_gives_failures_and_no_lateness(tmp_path):
    run = Run(tmp_path, f"{HOST}:53", numbered(2), timeout_ms=20)
    assert [(row["security"], row["rcode"]) for row in run.finish()] == [("failed", None)] * 2
    assert run.events[-1]["lateness_p50_us"] is None


def test_only_the_servers_reply_to_this_id_and_question_counts(tmp_path):
    def answer(request):
        wrong_id, wrong_name, wrong_type, not_a_reply, no_question = (request.reply() for _ in range(5))
        wrong_id.id ^= 1
        wrong_name.question = dns.message.make_query("other.test.", "A").question
        wrong_type.question = dns.message.make_query("q0.test.", "AAAA").question
        not_a_reply.flags &= ~dns.flags.QR
        no_question.question = []
        with socket.socket(type=socket.SOCK_DGRAM) as other_port:
            other_port.sendto(request.reply().to_wire(), request.source)
        right = request.reply(dns.rcode.NXDOMAIN)
        right.question = dns.message.make_query("Q0.TEST.", "A").question
        cut = request.reply().to_wire()[:-3]
        return [b"", cut, wrong_id, wrong_name, wrong_type, not_a_reply, no_question, right, request.reply()]

    rows, _ = ask(tmp_path, answer, ["q0"])
    assert [row["rcode"] for row in rows] == ["NXDOMAIN"]


def test_a_late_reply_does_not_answer_the_same_question_asked_again(tmp_path):
    held = []

    def answer(request):
        held.append(request)
        return [held[0].reply(), request.reply(dns.rcode.NXDOMAIN)] if len(held) == 2 else []

    rows, _ = ask(tmp_path, answer, ["same", "same"], timeout_ms=1500)
    assert [row["rcode"] for row in rows] == [None, "NXDOMAIN"]


@pytest.mark.parametrize("cut_bytes", [0, 3])
def test_a_truncated_reply_is_asked_again_over_tcp_within_one_latency(tmp_path, cut_bytes):
    answered_ns = []

    def answer(request):
        if not request.over_tcp:
            wire = request.reply(flags="TC").to_wire()
            return [wire[: len(wire) - cut_bytes]] * 2
        reply = request.reply()
        texts = [f"{number:0200}" for number in range(5)]
        reply.answer.append(dns.rrset.from_text_list("q0.test.", 1, "IN", "TXT", texts))
        answered_ns.append(time.time_ns())
        return [reply]

    [row], [udp, tcp] = ask(tmp_path, answer, ["q0"])
    assert (row["security"], row["truncated"], tcp.over_tcp, tcp.query) == ("secure", True, True, udp.query)
    assert row["sent_ns"] < udp.arrived_ns < answered_ns[0] < row["sent_ns"] + row["latency_ms"] * MS


def test_a_truncated_reply_is_no_answer_if_tcp_gives_none(tmp_path):
    [row], _ = ask(
        tmp_path, lambda request: [] if request.over_tcp else [request.reply(flags="TC AD")], ["q0"]
    )
    assert (row["security"], row["rcode"], row["latency_ms"], row["truncated"]) == (
        "failed",
        None,
        None,
        True,
    )


def test_a_reply_is_timed_by_its_arrival_and_not_by_when_a_stalled_client_reads_it(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((HOST, 53))
        run = Run(tmp_path, f"{HOST}:53", ["q0"], timeout_ms=1500)
        wire, source = server.recvfrom(512)
        with run.stalled():
            server.sendto(dns.message.make_response(dns.message.from_wire(wire)).to_wire(), source)
            replied_ns = time.time_ns()
            time.sleep(1.6)
        [row] = run.finish()
    assert row["rcode"] == "NOERROR"
    assert row["sent_ns"] + row["latency_ms"] * MS < replied_ns + 800 * MS
    assert run.events[-1]["lateness_max_us"] > 800_000


def assert_no_burst(requests, interval_ns):
    """Three intervals are allowed for: a query held up on its way out, and the lateness that is made up."""
    times = [request.arrived_ns for request in requests]
    assert min(late - early for early, late in zip(times, times[20:], strict=False)) > 17 * interval_ns


def test_the_send_rate_stays_level_through_a_server_stall_of_three_seconds(tmp_path):
    resumed_ns = []

    def answer(request):
        if request.label == "q20":
            time.sleep(3)
            resumed_ns.append(time.time_ns())
        return [request.reply()]

    with mock_server(answer) as server:
        run = Run(tmp_path, server.address, numbered(200), "--rate=50")
        rows = run.finish()
    assert {row["security"] for row in rows} == {"secure"}
    assert_no_burst(server.requests, 20 * MS)
    # The schedule is the asked one, apart from the client's own stalls, which it owns up to.
    gaps = [late["sent_ns"] - early["sent_ns"] for early, late in pairwise(rows)]
    assert min(gaps) > 19.9 * MS
    assert sum(gaps) < 199 * 20 * MS + run.events[-1]["slipped_us"] * 1000 + MS
    held = [row for row in rows[20:] if row["sent_ns"] < resumed_ns[0]]
    assert len(held) > 50
    assert all(row["sent_ns"] + row["latency_ms"] * MS > resumed_ns[0] for row in held)


def test_a_stalled_client_owns_up_and_does_not_catch_up(tmp_path):
    begun = threading.Event()

    def answer(request):
        begun.set()
        return [request.reply()]

    with mock_server(answer) as server:
        run = Run(tmp_path, server.address, numbered(100), "--rate=50")
        begun.wait()
        with run.stalled():
            time.sleep(1)
        rows = run.finish()
    assert_no_burst(server.requests, 20 * MS)
    assert {row["security"] for row in rows} == {"secure"}
    assert min(run.events[-1]["lateness_max_us"], run.events[-1]["slipped_us"]) > 900_000
    assert max(row["latency_ms"] for row in rows) > 900


def test_causes_stay_unique_beyond_65536_queries(tmp_path):
    count = 100_000
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((HOST, 53))
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        run = Run(tmp_path, f"{HOST}:53", ["same"] * count, "--rate=30000", timeout_ms=4000)
        seen = set()
        server.settimeout(0.2)
        while run.process.poll() is None:
            try:
                wire, source = server.recvfrom(512)
            except TimeoutError:
                continue
            seen.add(f"{source[1]}/{int.from_bytes(wire[:2], 'big')}")
            server.sendto(wire[:2] + b"\x81" + wire[3:], source)
        rows = run.finish()
    causes = {row["cause"] for row in rows}
    answered = {row["cause"] for row in rows if row["rcode"]}
    assert len(causes) == count
    assert answered <= seen <= causes
    assert len({cause.split("/")[0] for cause in answered}) == 2


@contextmanager
def control_socket(path, reply):
    """Yields a list that fills with each command, and when it was answered."""
    commands = []

    def serve():
        with listener.accept()[0] as connection, connection.makefile() as lines:
            for line in lines:
                commands.append((line, time.time_ns()))
                connection.sendall(reply)

    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield commands


@pytest.mark.parametrize("what", ["answers", "all"])
def test_each_flush_comes_between_two_queries_and_outside_their_timing(tmp_path, what):
    with control_socket(tmp_path / "c", b"ok\n") as commands:
        options = ["--control", tmp_path / "c", "--before-each", what]
        rows, _ = ask(tmp_path, lambda request: [request.reply()], numbered(5), *options)
    assert [line for line, _ in commands] == [f"flush {what}\n"] * 5
    moments = []
    for (_, flushed_ns), row in zip(commands, rows, strict=True):
        moments += [flushed_ns, row["sent_ns"], row["sent_ns"] + round(row["latency_ms"] * MS)]
    assert moments == sorted(moments)


def test_a_refused_flush_fails_the_run_before_any_query(tmp_path):
    with control_socket(tmp_path / "c", b"no such command\n"), mock_server(lambda request: []) as server:
        run = Run(tmp_path, server.address, ["q0"], "--control", tmp_path / "c", "--before-each=all")
        assert run.finish(status=1) == []
    assert '`flush all`: the reply was "no such command"' in run.errors
    assert server.requests == []


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a.test. A\nb.test. AAA\n", [], 'queries:2: "AAA" is not a record type'),
        ("a.test. A\n", ["--rate=0"], "use a number from 0.01"),
        ("a.test. A\n", ["--before-each=all"], "--control"),
        ("a.test. A\n", ["--rate=1", "--control=c", "--before-each=all"], "cannot be used with"),
    ],
)
def test_bad_input_is_refused(tmp_path, text, options, message):
    (tmp_path / "queries").write_text(text)
    files = ["--queries", tmp_path / "queries", "--output", tmp_path / "out"]
    assert (
        message in pqdns("client", f"--server={HOST}:53", *files, "--timeout-ms=1", *options, status=2).stderr
    )
