"""Many concurrent look-ups through each delivery, with reused IDs and loss: no wrong answer, and flat memory."""

import argparse
import asyncio
import hashlib
import ipaddress
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import soak_client
from rig import Rig, running

from pqlab.experiment.queries import Query
from pqlab.pqdns.catalogue import load_catalogue

LOOK_UPS = 200_000
NAMES = 5000
ORIGIN = "example.test."
LOSS = 0.01
WATCHED = ["resolver", "resolver-sidecar", "leaf-sidecar"]
# The last quarter of a run may hold this much more than the second, by when snapshots and ports are in balance.
ALLOWED_GROWTH, ALLOWED_BYTES = 0.02, 1 << 20
# The rest may have fallen back: after a lost IP fragment, `atr` is meant to.
WANTED_USE = 0.95
# A request may be lost on each of its tries. Such a look-up gets SERVFAIL, which is no wrong answer.
ALLOWED_FAILURES = 1e-4
SETTINGS = {
    # The cheapest to sign and verify of those whose every answer needs the delivery.
    "algorithm": "ml-dsa-44",
    "server": "nsd",
    "zones": {"leaf": {"name": ORIGIN, "file": "served.zone"}},
    "link": {"delay": "0ms", "rate": "unlimited"},
    # With more delay, one Reno connection could not carry this rate through the loss.
    "links": {"leaf": {"delay": "0.25ms", "loss": f"{LOSS:.0%}"}},
}


@dataclass(frozen=True)
class Soak:
    # The client's verdicts, the resolver's counters, and `used`.
    counts: Counter[str]
    examples: list[str]
    seconds: float
    loss: float
    # By process, along the run.
    resident: dict[str, list[int]]

    def quarters(self, process: str) -> tuple[float, float]:
        """The median of the second, and of the last."""
        samples = self.resident[process]
        size = len(samples) // 4
        return statistics.median(samples[size : 2 * size]), statistics.median(samples[-size:])

    def grown(self) -> list[str]:
        pairs = zip(WATCHED, map(self.quarters, WATCHED), strict=True)
        return [name for name, (early, late) in pairs if late > early * (1 + ALLOWED_GROWTH) + ALLOWED_BYTES]

    def faults(self) -> Iterator[str]:
        counts, asked = self.counts, self.counts["asked"]
        for key in filter(counts.get, ("wrong", "unasked", "unanswered", "bogus", "cache_hits")):
            yield f"{key}: {counts[key]}"
        if counts["failed"] > asked * ALLOWED_FAILURES:
            yield f"failed: {counts['failed']}"
        if counts["used"] < asked * WANTED_USE:
            yield f"only {counts['used']} answers came by the delivery"
        if counts["id_in_use"] < asked / 2:
            yield f"only {counts['id_in_use']} queries had an ID that was in use"
        if not LOSS * 0.8 < self.loss < LOSS * 1.2:
            yield f"the link lost {self.loss:.2%}"
        yield from (f"{name}'s memory was not read" for name in WATCHED if not all(self.resident[name]))
        for name in self.grown():
            yield f"{name} grew; MB along the run: {' '.join(f'{each / 1e6:.1f}' for each in self.resident[name])}"


def write_zone(file: Path, *, swap: bool = False) -> None:
    """No two hosts have the same address. With `swap`, the last two have each other's."""
    names = [f"host{index}.{ORIGIN}" for index in range(NAMES)]
    addresses = [
        ipaddress.IPv6Address("2001:db8::") + int.from_bytes(hashlib.sha256(name.encode()).digest()[:12])
        for name in names
    ]
    if swap:
        addresses[-2:] = addresses[:-3:-1]
    head = f"$ORIGIN {ORIGIN}\n$TTL 1d\n@ SOA ns1 hostmaster 1 2h 1h 2w 1d\n@ NS ns1\nns1 A 192.0.2.3\n"
    records = zip(names, addresses, strict=True)
    file.write_text(head + "".join(f"{name} {soak_client.TTL_S} AAAA {each}\n" for name, each in records))


def _used(rig: Rig) -> int:
    with (rig.folder / "exchanges.jsonl").open("rb") as lines:
        return sum(b'"type":"AAAA"' in line and b'"used":true' in line for line in lines)


async def soak(folder: Path, delivery: str, count: int, *, swap: bool = False) -> Soak:
    write_zone(folder / "true.zone")
    write_zone(folder / "served.zone", swap=swap)
    async with running(folder, SETTINGS | {"delivery": delivery}) as rig:
        await rig.prime([Query(f"ns1.{ORIGIN}", "A")] * 2)
        await rig.phase(loss=True)
        command = [sys.executable, soak_client.__file__, rig.address("client"), str(folder / "true.zone")]
        client, readings = await rig.spawn("soak", "client", [*command, str(count)]), []
        while (event := await client.event())["event"] != "stats":
            readings.append(await rig.reading())
        ways = (await rig.stop("shaper"))["links"]["leaf"].values()
        resolver = await rig.stop("resolver")
        await rig.stop("resolver-sidecar")
        counts = Counter(
            event["counts"], used=_used(rig), **{k: resolver[k] for k in ("bogus", "cache_hits")}
        )
    return Soak(
        counts,
        event["examples"],
        event["seconds"],
        sum(way["lost"] for way in ways) / sum(way["packets"] for way in ways),
        {name: [each.processes[name].memory_bytes or 0 for each in readings] for name in WATCHED},
    )


async def control(folder: Path) -> bool:
    """Both checks must object to a run in which two hosts are swapped, and which ends while the cache fills."""
    found = await soak(folder, "arrf-parallel", NAMES, swap=True)
    wrong, grown = found.counts["wrong"], found.grown()
    print(f"Control: {wrong} answers were wrong, of 2 that should be; {', '.join(grown) or 'nothing'} grew.")
    return wrong == 2 and "resolver" in grown


async def check(folder: Path, delivery: str, count: int) -> bool:
    found = await soak(folder, delivery, count)
    counts, faults = found.counts, list(found.faults())
    memory = ("{:.1f} {:.1f}".format(*(each / 1e6 for each in found.quarters(name))) for name in WATCHED)
    print(
        f"{delivery:18}{counts['right']:7}{counts['wrong']:6}{counts['failed']:7}{counts['used'] / count:8.2%}"
        f"{counts['id_in_use'] / count:10.0%}{counts['most_in_flight']:8}{found.loss:7.2%}{found.seconds:5.0f}"
        + "".join(f"{each:>18}" for each in memory),
        *faults,
        *found.examples,
        sep="\n  ",
        flush=True,
    )
    return not faults


async def main(folder: Path, parts: list[str], count: int) -> bool:
    held = [await control(folder)] if "control" in parts else []
    if deliveries := [part for part in parts if part != "control"]:
        print("Resident MB are the medians of the second and of the last quarter.")
        print(
            f"{'delivery':18}{'right':>7}{'wrong':>6}{'failed':>7}{'used':>8}{'ID in use':>10}{'at once':>8}"
            f"{'loss':>7}{'s':>5}" + "".join(f"{name:>18}" for name in WATCHED)
        )
    return all(held + [await check(folder, delivery, count) for delivery in deliveries])


if __name__ == "__main__":
    every = ["control", *(row.id for row in load_catalogue().deliveries)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=every, action="append")
    parser.add_argument("--look-ups", type=int, default=LOOK_UPS, help="with fewer, memory has not settled")
    options = parser.parse_args()
    if options.look_ups < NAMES:
        parser.error(f"--look-ups: use at least {NAMES}, one for each name")
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not asyncio.run(main(Path(name), options.part or every, options.look_ups)))
