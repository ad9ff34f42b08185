"""Our resolver and sidecars beside Unbound and dnsdist, and beside no sidecars.

Contenders take turns on one core. The load and the name servers have the others. A ratio is the median over pairs of
neighbouring turns, because a shared machine's speed drifts.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass

from daemon_bed import LEAF_SERVER, REPLAY_SERVER, Bed, Contender
from daemon_load import RESOLVER, STUB, Asker, BenchError, Dnsperf, Flood, round_trips_ms
from processes import isolate

from pqlab.system.errors import PqlabError

*OTHER_CORES, CORE = sorted(os.sched_getaffinity(0))
TURNS: dict[type[Flood | Dnsperf], int] = {Flood: 15, Dnsperf: 3}
TURN_S = 0.25
REPEATED_HOSTS = range(10_000)
# In all, more than a stock system has ports, so that the sidecar must use them again.
NEW_HOSTS_A_TURN = 2_500
# Below this share of its core, a contender was waiting for the load or the name server.
SATURATED = 0.9
# Back to back. After a pause each hop wakes a process, which pinning or busy cores shorten by under 0.1 ms.
ALLOWED_MS = 0.3
OURS, PEER = "127.0.0.10", "127.0.0.11"
OURS_BEHIND, PEER_BEHIND = "127.0.0.12", "127.0.0.13"


@dataclass(frozen=True)
class Turn:
    per_second: float
    # The share of its core that the contender used.
    busy: float

    @property
    def cpu_us(self) -> float:
        return 1e6 * self.busy / self.per_second


def take_turn(contender: Contender, load: Flood | Dnsperf) -> Turn:
    cpu_s, started = contender.cpu_s(), time.monotonic()
    load.run()
    elapsed_s, cpu_s = time.monotonic() - started, contender.cpu_s() - cpu_s
    return Turn(load.answers() / elapsed_s, cpu_s / elapsed_s)


def describe(contender: Contender, turns: list[Turn]) -> bool:
    """Whether it was the limit."""
    per_second, busy, cpu_us = (
        statistics.median(getattr(turn, figure) for turn in turns)
        for figure in ("per_second", "busy", "cpu_us")
    )
    flag = "" if busy >= SATURATED else "  load-limited: a lower bound"
    print(f"    {contender.name:15}{per_second:9,.0f} /s{cpu_us:8.1f} µs each{busy:6.0%} of its core{flag}")
    return bool(busy >= SATURATED)


def race(
    ours: Contender,
    peer: Contender,
    asker: Asker,
    generator: type[Flood | Dnsperf],
    new: Iterator[range] | None,
) -> tuple[float, bool]:
    """Our rate over the peer's, and whether the peer was saturated.

    Each turn asks for the next `new` hosts once or, without any, for the same ones throughout.
    """
    for each in (ours, peer):
        each.pin([CORE])
        take_turn(each, Flood(each.address, asker, range(1) if new else REPEATED_HOSTS, None))
    turns: dict[str, list[Turn]] = {ours.name: [], peer.name: []}
    for index in range(TURNS[generator]):
        hosts, seconds = (next(new), None) if new else (REPEATED_HOSTS, TURN_S)
        for each in (peer, ours) if index % 2 else (ours, peer):
            turns[each.name].append(take_turn(each, generator(each.address, asker, hosts, seconds)))
    describe(ours, turns[ours.name])
    was_saturated = describe(peer, turns[peer.name])
    ratios = [a.per_second / b.per_second for a, b in zip(*turns.values(), strict=True)]
    low, median, high = statistics.quantiles(ratios, method="inclusive")
    print(f"    {median:.2f}×, with quartiles of {low:.2f} and {high:.2f} over {len(ratios)} pairs of turns")
    return median, was_saturated


def compare(
    ours: Contender, peer: Contender, asker: Asker, new: Iterator[range] | None, target: float
) -> bool:
    ratio, was_saturated = race(ours, peer, asker, Flood, new)
    verdict = "holds" if ratio >= target else "is MISSED"
    print(
        f"    The target of {target}× {verdict if was_saturated else f'is NOT SHOWN: {peer.name} had time to spare'}."
    )
    print("  By dnsperf, for comparison")
    race(ours, peer, asker, Dnsperf, new)
    return was_saturated and ratio >= target


def cached(bed: Bed) -> bool:
    """Resolver, cached answers"""
    return compare(bed.our_resolver(OURS), bed.unbound(PEER), STUB, None, target=1)


def uncached(bed: Bed) -> bool:
    """Resolver with its sidecar, uncached ECDSA answers, validated"""
    starts = range(REPEATED_HOSTS.stop, hosts_for(["uncached"]), NEW_HOSTS_A_TURN)
    new = (range(start, start + NEW_HOSTS_A_TURN) for start in starts)
    return compare(bed.our_resolver(OURS), bed.unbound(PEER), STUB, new, target=0.8)


def server_sidecar(bed: Bed) -> bool:
    """Server sidecar, small answers from a TCP back end"""
    bed.replay_server()
    with Bed() as own:
        ours, peer = own.server_sidecar(OURS, REPLAY_SERVER), own.dnsdist(PEER, REPLAY_SERVER)
        holds = compare(ours, peer, RESOLVER, None, target=1)
    print("  Before NSD itself, for comparison")
    race(bed.server_sidecar(OURS, LEAF_SERVER), bed.dnsdist(PEER, LEAF_SERVER), RESOLVER, Flood, None)
    return holds


def added_latency(bed: Bed) -> bool:
    """Both sidecars, one query at a time"""
    ours = [bed.server_sidecar(OURS_BEHIND, LEAF_SERVER), bed.lone_resolver_sidecar(OURS, OURS_BEHIND)]
    for each in [*ours, bed.dnsdist(PEER_BEHIND, LEAF_SERVER), bed.dnsdist(PEER, PEER_BEHIND)]:
        each.pin([*OTHER_CORES, CORE])

    def added_ms(label: str, pause_s: float, queries: int) -> float:
        times_ms: dict[str, list[float]] = {OURS: [], PEER: [], LEAF_SERVER: []}
        for _ in range(10):
            for address, own in times_ms.items():
                own += round_trips_ms(address, range(queries), pause_s)
        ours_ms, peer_ms, direct_ms = map(statistics.median, times_ms.values())
        print(
            f"  {label:13}{direct_ms:.3f} ms without; they add {ours_ms - direct_ms:.3f} ms, "
            f"and two dnsdists {peer_ms - direct_ms:.3f} ms"
        )
        return ours_ms - direct_ms

    holds = added_ms("back to back", 0, 500) <= ALLOWED_MS
    print(f"    The target of {ALLOWED_MS} ms {'holds' if holds else 'is MISSED'}.")
    # After a pause, as behind a link's delay, every process wakes from sleep and runs cold.
    added_ms("10 ms apart", 0.01, 15)
    return holds


ROWS: dict[str, Callable[[Bed], bool]] = {
    "cached": cached,
    "uncached": uncached,
    "server-sidecar": server_sidecar,
    "latency": added_latency,
}


def hosts_for(rows: list[str]) -> int:
    return REPEATED_HOSTS.stop + ("uncached" in rows) * NEW_HOSTS_A_TURN * sum(TURNS.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--row", choices=ROWS, action="append", help="only this one; repeatable")
    rows = parser.parse_args().row or list(ROWS)
    if not OTHER_CORES:
        sys.exit("this needs two cores: one for the contenders, and one for the load")
    isolate()
    missed = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Bed() as servers:
        # Every process inherits this, until it is pinned as a contender.
        os.sched_setaffinity(0, OTHER_CORES)
        servers.name_servers(hosts_for(rows))
        for row in rows:
            print(ROWS[row].__doc__)
            with Bed() as bed:
                missed += [] if ROWS[row](bed) else [row]
    print(f"Missed: {', '.join(missed)}." if missed else "Every target holds.")
    return int(bool(missed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, PqlabError) as error:
        sys.exit(str(error))
