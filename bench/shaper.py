"""The built-in shaper beside what it was asked for: on an idle link, and under a stream of packets."""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import shaper_flood
from rig import OTHER_CORE, OWN_CORE, running

from pqlab.experiment.queries import Query
from pqlab.testbed.outside import RESOLVER

ALLOWED_MS = 0.25
WANTED_PER_SECOND = 100_000
SETTINGS = {"algorithm": "ecdsa-p256", "server": "nsd", "server_sidecar": False}

PROBES = 5
PROBE_BITS = 64 * 8
# Delay, rate and MTU.
LINKS = [
    ("0ms", "1Gbit", 1500),
    ("1ms", "1Gbit", 65_535),
    ("10ms", "1Gbit", 576),
    ("10ms", "100Mbit", 1500),
    ("10ms", "64kbit", 576),
    ("150ms", "1Mbit", 1280),
]

STREAM_SECONDS = 2
STREAM_DELAY_MS = 10
# A second: queries, each of which is two packets, and other packets beside them.
STREAMS = [(50, 0), (5000, 0), (500, 102_000)]


async def idle(folder: Path) -> bool:
    """By the calibration probe, which shares no model of a link with the shaper."""
    print(f"{'delay':>6}{'rate':>9}{'MTU':>7}{'over ms':>9}{'worst':>7}{'rate error':>12}{'worst':>8}")
    worst_ms = 0.0
    for delay, rate, mtu in LINKS:
        async with running(folder, SETTINGS | {"link": {"delay": delay, "rate": rate, "mtu": mtu}}) as rig:
            link, probes = rig.link("leaf").impairment, [await rig.probe("leaf") for _ in range(PROBES)]
        ideal_us = link.delay_us + PROBE_BITS / link.rate_bps * 1e6
        over_ms = [((probe.rtt_median_us or 0) / 2 - ideal_us) / 1000 for probe in probes]
        errors = [(probe.rate_bps or 0) / link.rate_bps - 1 for probe in probes]
        print(
            f"{delay:>6}{rate:>9}{mtu:7}{statistics.median(over_ms):9.3f}{max(over_ms, key=abs):7.3f}"
            f"{statistics.median(errors):+12.1%}{max(errors, key=abs):+8.1%}"
        )
        worst_ms = max(worst_ms, abs(statistics.median(over_ms)))
    print(f"Each way, the median is within {worst_ms:.3f} ms of the delay; the target is {ALLOWED_MS} ms.")
    return worst_ms <= ALLOWED_MS


async def _stream(folder: Path, per_second: int, beside: int) -> tuple[float, float, int]:
    """Packets sent a second, milliseconds over the delay, and packets lost."""
    settings: dict[str, Any] = SETTINGS | {"link": {"delay": f"{STREAM_DELAY_MS}ms", "rate": "unlimited"}}
    async with running(folder, settings | {"measurement": {"pcap": True}}, OTHER_CORE) as rig:
        rig.pin("shaper", OWN_CORE)
        names = (Query(f"test{index}.example.test.", "A") for index in range(20))
        file = rig.query_file(list(islice(cycle(names), per_second * STREAM_SECONDS)))
        options = [f"--server={rig.address('leaf')}:53", f"--queries={file}", f"--rate={per_second}"]
        flood, leaf = [sys.executable, shaper_flood.__file__], rig.address("leaf")
        await (await rig.spawn("sink", "leaf", [*flood, "sink", leaf], OTHER_CORE)).until("ready")
        await rig.phase(loss=False, record=True)
        # It begins before the queries, and outlasts them.
        sending = [*flood, "send", leaf, str(beside), str(STREAM_SECONDS + 1)]
        sender = await rig.spawn("flood", RESOLVER, sending, OTHER_CORE)
        await sender.until("ready")
        before = await rig.reading()
        client, output = await rig.client(RESOLVER, *options, "--timeout-ms=1000", core=OTHER_CORE)
        usage = (await rig.reading()).since(before, client, {})
        flooded = await sender.until("stats")
        await asyncio.sleep(5 * STREAM_DELAY_MS / 1000)
        shaper = await rig.stop("shaper")
        latencies = [json.loads(line)["latency_ms"] for line in output.read_text().splitlines()]
    delivered = sum(way["delivered"] for way in shaper["links"]["leaf"].values())
    # Seen from outside, and so with the time of the client and of the name server in it.
    over_ms = statistics.median(ms or float("inf") for ms in latencies) / 2 - STREAM_DELAY_MS
    rate = 2 * len(latencies) / usage.elapsed_s + flooded["sent"] / max(flooded["elapsed_us"], 1) * 1e6
    lost = 2 * len(latencies) + flooded["sent"] - delivered
    print(
        f"{2 * per_second + beside:8}{rate:11.0f}{lost:6}{over_ms:9.3f}{shaper['lateness_p50_us'] / 1000:9.3f}"
        f"{shaper['lateness_p99_us'] / 1000:8.3f}{usage.processes['shaper'].cpu_s / usage.elapsed_s:7.0%}"
    )
    return rate, over_ms, lost


async def streams(folder: Path) -> bool:
    """Our client asks NSD across one link. The shaper has one core, and writes its packet log and a pcap."""
    print(f"{'asked /s':>8}{'sent':>11}{'lost':>6}{'over ms':>9}{'late p50':>9}{'p99':>8}{'core':>7}")
    rates, overs_ms, losses = zip(*[await _stream(folder, *each) for each in STREAMS], strict=True)
    worst_ms = max(map(abs, overs_ms))
    print(
        f"It relays {max(rates):,.0f} packets a second, loses {sum(losses)}, and stays within {worst_ms:.3f} ms; "
        f"the targets are {WANTED_PER_SECOND:,}, none and {ALLOWED_MS} ms."
    )
    return bool(max(rates) >= WANTED_PER_SECOND and not sum(losses) and worst_ms <= ALLOWED_MS)


PARTS = {"idle": idle, "streams": streams}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append")
    with tempfile.TemporaryDirectory() as name:
        held = [asyncio.run(PARTS[part](Path(name))) for part in parser.parse_args().part or PARTS]
    sys.exit(not all(held))
