"""`pqdns link` between real hosts. Times are only ever bounded from below: load can lengthen them."""

import json
import signal
import socket
import subprocess
from collections import Counter
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import pytest
from shaped import ASKER, MACS, PATIENCE, SERVER, link_config, shaped, waiting

from support.programs import pqdns

IP_MTU_DISCOVER, IP_PMTUDISC_DONT = 10, 0


def numbered(number, size=20):
    return number.to_bytes(2, "big").ljust(size, b"\0")


def held_ns(row):
    return int(row["left_ns"]) - int(row["entered_ns"])


@contextmanager
def stalled(shaper):
    process = shaper.running.process
    process.send_signal(signal.SIGSTOP)
    while Path(f"/proc/{process.pid}/stat").read_text().split()[2] != "T":
        pass
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_each_link_delays_by_its_own_setting_in_both_directions(tmp_path):
    with shaped(tmp_path, {"delay_us": 3_000}, {"delay_us": 40_000}) as shaper:
        shaper.phase()
        for link in shaper.links:
            asker, server = link.asker.socket(), link.server.socket(53)
            asker.sendto(b"question", (SERVER, 53))
            server.sendto(*server.recvfrom(100))
            assert asker.recv(100) == b"question"
        shaper.finish()
    rows = shaper.rows()
    assert [(row["link"], row["direction"]) for row in rows] == [
        (link, direction) for link in ("link0", "link1") for direction in ("request", "reply")
    ]
    assert all(held_ns(row) >= ms * 10**6 for row, ms in zip(rows, [3, 3, 40, 40], strict=True))
    assert int(rows[0]["left_ns"]) <= int(rows[1]["entered_ns"])


def test_no_frame_of_a_burst_beats_the_rate(tmp_path):
    with shaped(tmp_path, {"rate_bps": 8_000_000}) as shaper:
        shaper.phase()
        asker, server = shaper.asker.socket(), shaper.server.socket(53)
        for number in range(50):
            asker.sendto(numbered(number, 958), (SERVER, 53))
        assert [server.recv(2000) for _ in range(50)] == [numbered(number, 958) for number in range(50)]
        shaper.finish()
    rows = shaper.rows()
    assert {row["bytes"] for row in rows} == {"1000"}
    start = int(rows[0]["entered_ns"])
    assert all(int(row["left_ns"]) - start >= (2 + n) * 10**6 for n, row in enumerate(rows))


@pytest.mark.parametrize(("mtu", "count", "size"), [(1500, 2000, 2), (65535, 2000, 2), (65535, 3, 65507)])
def test_a_burst_survives_a_stalled_shaper_and_the_stall_is_reported(tmp_path, mtu, count, size):
    with shaped(tmp_path, {"delay_us": 0, "mtu": mtu}) as shaper:
        shaper.phase()
        asker, _server = shaper.asker.socket(), shaper.server.socket(53)
        with stalled(shaper):
            for number in range(count):
                asker.sendto(numbered(number, size), (SERVER, 53))
        stats = shaper.finish()
    rows = shaper.rows()
    assert stats["kernel_drops"] == 0
    assert Counter((row["fate"], int(row["payload_bytes"])) for row in rows) == {("delivered", size): count}
    # Entry times are the kernel's, from while the shaper stood still, and lateness counts from them.
    assert int(rows[-1]["entered_ns"]) < int(rows[0]["left_ns"])
    assert stats["lateness_max_us"] == max(map(held_ns, rows)) // 1000


def test_frames_beyond_the_ring_are_reported_as_kernel_drops(tmp_path):
    with shaped(tmp_path, {}) as shaper:
        shaper.phase()
        asker, _server = shaper.asker.socket(), shaper.server.socket(53)
        with stalled(shaper):
            for _ in range(3000):
                asker.sendto(b"x", (SERVER, 53))
        stats = shaper.finish()
    assert (stats["kernel_drops"], len(shaper.rows())) == (3000 - 2048, 2048)


def test_large_and_small_frames_keep_their_order_and_bytes(tmp_path):
    datagrams = [bytes([n]) * size for n, size in enumerate([10, 65507, 20, *range(1930, 1950), 9000, 30])]
    with shaped(tmp_path, {"mtu": 65535, "jitter_us": 1000}) as shaper:
        asker, server = shaper.asker.socket(), shaper.server.socket(53)
        with stalled(shaper):
            for datagram in datagrams:
                asker.sendto(datagram, (SERVER, 53))
        assert [server.recv(65535) for _ in datagrams] == datagrams


def test_a_packet_over_the_mtu_is_dropped(tmp_path):
    with shaped(tmp_path, {"mtu": 1280}, host_mtu=1500) as shaper:
        shaper.phase()
        asker, server = shaper.asker.socket(), shaper.server.socket(53)
        for size in (1253, 1252):
            asker.sendto(bytes(size), (SERVER, 53))
        assert len(server.recv(2000)) == 1252
        shaper.finish()
    assert [(row["fate"], bool(row["left_ns"])) for row in shaper.rows()] == [
        ("too-big", False),
        ("delivered", True),
    ]


def test_a_full_queue_drops_and_frames_still_held_at_the_end_are_logged(tmp_path):
    with shaped(tmp_path, {"rate_bps": 1000, "delay_us": 60_000_000}) as shaper:
        shaper.phase()
        asker = shaper.asker.socket()
        for _ in range(1100):
            asker.sendto(bytes(982), (SERVER, 53))
        counters = shaper.running.stop()["links"]["link0"]["request"]
    fates = Counter(row["fate"] for row in shaper.rows())
    assert fates == {"in-flight": counters["in_flight"], "queue-full": counters["queue_full"]}
    # 1 MiB holds 1,024 of these frames, and the link sends one in 8 s.
    assert fates.total() == 1100
    assert 1024 <= fates["in-flight"] <= 1030


def test_a_phase_repeats_its_losses_and_can_turn_them_off(tmp_path):
    with shaped(tmp_path, {"loss": 0.3}) as shaper:
        asker, server = shaper.asker.socket(), shaper.server.socket(53)

        def survivors():
            for number in range(200):
                asker.sendto(numbered(number), (SERVER, 53))
            shaper.drain()
            return [int.from_bytes(datagram[:2], "big") for datagram in waiting(server)]

        at_start = survivors()
        shaper.phase(loss=False, record=False)
        assert survivors() == list(range(200))
        shaper.phase()
        asker.sendto(b"a straggling probe", (SERVER, 7007))
        assert survivors() == at_start
        stats = shaper.finish()
    assert 115 < len(at_start) < 165
    assert [int(row["dns_id"]) for row in shaper.rows() if row["fate"] == "delivered"] == at_start
    counters = stats["links"]["link0"]["request"]
    assert (counters["packets"], counters["lost"], len(shaper.rows())) == (200, 200 - len(at_start), 200)


def test_arp_passes_a_link_that_loses_everything_and_is_not_counted(tmp_path):
    with shaped(tmp_path, {"loss": 1}, arp=True) as shaper:
        shaper.phase()
        shaper.asker.socket().sendto(b"x", (SERVER, 53))
        stats = shaper.finish()
        assert MACS[SERVER] in shaper.asker.run("ip", "neigh")
    assert [row["fate"] for row in shaper.rows()] == ["lost"]
    assert stats["links"]["link0"]["reply"]["packets"] == 0


def test_a_stray_is_never_relayed_and_no_phase_forgets_it(tmp_path):
    other = "198.18.0.3"
    with shaped(tmp_path, {}) as shaper:
        shaper.server.ip(f"addr add {other}/24 dev eth0")
        shaper.asker.ip(f"neigh add {other} lladdr {MACS[SERVER]} dev eth0")
        asker, server = shaper.asker.socket(), shaper.server.socket(53)
        asker.sendto(b"stray", (other, 53))
        shaper.phase()
        asker.sendto(b"stray", (other, 53))
        asker.sendto(b"proper", (SERVER, 53))
        assert server.recv(100) == b"proper"
        assert shaper.finish()["strays"] == 2
    assert [(row["fate"], row["destination"]) for row in shaper.rows()] == [
        ("stray", other),
        ("delivered", SERVER),
    ]


def test_the_shaper_sleeps_while_a_frame_waits(tmp_path):
    with shaped(tmp_path, {"delay_us": 500_000}) as shaper:
        process = Path(f"/proc/{shaper.running.process.pid}")

        def effort():
            switches = (process / "status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0]
            return int(switches), sum(map(int, (process / "stat").read_text().split()[13:15]))

        asker, server = shaper.asker.socket(), shaper.server.socket(53)
        shaper.running.process.stdin.close()
        before = effort()
        asker.sendto(b"x", (SERVER, 53))
        assert server.recv(10) == b"x"
        wakeups, ticks = (after - start for after, start in zip(effort(), before, strict=True))
    assert wakeups < 20
    assert ticks < 10


def test_statistics_come_even_after_an_interface_is_gone(tmp_path):
    with shaped(tmp_path, {}) as shaper:
        shaper.hub.ip("link del s0")
        shaper.asker.socket().sendto(b"x", (SERVER, 53))
        assert shaper.finish()["kernel_drops"] == 1


def mixed_traffic(shaper):
    """Plain and fragmented UDP, a TCP exchange, an ICMP error and probes."""
    asker, server = shaper.asker.socket(40000), shaper.server.socket(53)
    server.setsockopt(socket.IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DONT)
    asker.sendto(numbered(0x1234, 12), (SERVER, 53))
    server.sendto(numbered(0x1234, 4000), server.recvfrom(100)[1])
    asker.recv(5000)
    asker.sendto(b"closed", (SERVER, 54))
    asker.sendto(bytes(3000), (SERVER, 7007))

    listener, stream = (
        shaper.server.socket(53, socket.SOCK_STREAM),
        shaper.asker.socket(40001, socket.SOCK_STREAM),
    )
    listener.listen()
    stream.connect((SERVER, 53))
    with listener.accept()[0] as accepted:
        accepted.settimeout(PATIENCE)
        accepted.sendall(bytes(5000))
    with stream, stream.makefile("rb") as reader:
        assert len(reader.read()) == 5000


def test_tshark_reads_in_the_pcap_what_the_log_says(tmp_path):
    with shaped(tmp_path, {}) as shaper:
        shaper.phase()
        mixed_traffic(shaper)
        counters = shaper.finish()["links"]["link0"]
    fields = [
        "frame.time_epoch",
        "frame.len",
        "ip.dst",
        "ip.proto",
        "ip.frag_offset",
        "ip.flags.mf",
        "ip.len",
        "tcp.srcport",
        "tcp.dstport",
        "tcp.flags",
        "tcp.seq_raw",
        "tcp.ack_raw",
        "tcp.len",
    ]
    options = [
        "-o",
        "ip.defragment:FALSE",
        "-T",
        "fields",
        "-E",
        "occurrence=f",
        *(f"-e{name}" for name in fields),
    ]
    text = subprocess.run(
        ["tshark", "-nr", shaper.pcap, *options], capture_output=True, text=True, check=True
    )
    frames = [dict(zip(fields, line.split("\t"), strict=True)) for line in text.stdout.splitlines()]

    rows = shaper.rows()
    by_time = {int(row["entered_ns" if row["direction"] == "request" else "left_ns"]): row for row in rows}
    assert len(frames) == len(by_time) == counters["request"]["packets"] + counters["reply"]["packets"]
    assert sum(int(frame["frame.len"]) for frame in frames) == sum(way["bytes"] for way in counters.values())
    for frame in frames:
        row = by_time[int(Decimal(frame["frame.time_epoch"]) * 10**9)]
        assert (row["bytes"], row["destination"]) == (frame["frame.len"], frame["ip.dst"])
        assert row["direction"] == {SERVER: "request", ASKER: "reply"}[frame["ip.dst"]]
        assert row["protocol"] == {"1": "icmp", "6": "tcp", "17": "udp"}[frame["ip.proto"]]
        offset = int(frame["ip.frag_offset"]) * 8
        assert row["fragment_offset"] == (
            str(offset) if offset or frame["ip.flags.mf"] in ("1", "True") else ""
        )
        if row["protocol"] == "tcp":
            flags = "".join(
                letter for bit, letter in enumerate("FSRPA") if int(frame["tcp.flags"], 16) >> bit & 1
            )
            ours = [row[column] for column in ("tcp_flags", "tcp_seq", "tcp_ack", "payload_bytes")]
            assert ours == [flags, frame["tcp.seq_raw"], frame["tcp.ack_raw"], frame["tcp.len"]]
            assert (row["asker_port"], row["server_port"], row["dns_id"]) == ("40001", "53", "")

    assert {"S", "SA", "A"} < {row["tcp_flags"] for row in rows}
    columns = (
        "direction",
        "protocol",
        "asker_port",
        "server_port",
        "payload_bytes",
        "fragment_offset",
        "dns_id",
    )
    assert [tuple(row[column] for column in columns) for row in rows if row["protocol"] != "tcp"] == [
        ("request", "udp", "40000", "53", "12", "", "4660"),
        ("reply", "udp", "40000", "53", "1472", "0", "4660"),
        ("reply", "udp", "40000", "53", "1480", "1480", "4660"),
        ("reply", "udp", "40000", "53", "1048", "2960", "4660"),
        ("request", "udp", "40000", "54", "6", "", ""),
        ("reply", "icmp", "40000", "54", "0", "", ""),
    ]


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([link_config(loss=1.5)], 'link "link0": loss is 1.5; use 0 to 1'),
        ([link_config(mtu=65536)], "mtu is 65536; use 68 to 65535"),
        ([link_config(jitter_us=1001)], "jitter_us is 1001; use 0 to the delay, 1000"),
        ([link_config(rate_bps=0)], "rate_bps is 0"),
        ([link_config(delay_us=10**9)], "delay_us is 1000000000"),
        ([link_config(name="a,b")], "use a name of"),
        ([link_config(dealy_us=1)], "unknown field `dealy_us`"),
        ([link_config(), link_config()], 'two links are named "link0"'),
        ([link_config(), link_config(name="other")], "interface a0 is used twice"),
        ([], "there are 0 links"),
        ([link_config()], "interface a0 does not exist"),
    ],
)
def test_a_bad_configuration_is_refused_with_its_cause(tmp_path, links, message):
    (tmp_path / "link.json").write_text(json.dumps({"links": links}))
    assert message in pqdns("link", "--config", tmp_path / "link.json", status=2).stderr


def test_an_unknown_command_ends_the_shaper_with_its_line(tmp_path, capfd):
    with shaped(tmp_path, {}) as shaper:
        shaper.drain()
        print('{"command":"pause"}', file=shaper.running.process.stdin, flush=True)
        assert shaper.running.process.wait() == 2
    assert "standard input, line 2: unknown variant `pause`" in capfd.readouterr().err
