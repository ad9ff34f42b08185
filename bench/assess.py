"""How long `pqlab assess` takes for a zone like .nu with a capture, and how near its estimates come to the real work."""

import argparse
import csv
import json
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dns.flags
import dns.message

from pqlab.kinds.assessment.verdict import MARGIN
from pqlab.system import executables

TARGET_S = 600
QUERIES, QUERIES_PER_SECOND = 100_000, 4_000
DENIAL = "nsec3-opt-out"
# The others take hours to sign the whole zone.
SIGNED_WHOLE = ("ecdsa-p256", "falcon-512", "ml-dsa-44", "mayo-2")
# An EDNS size and the DO bit, or no EDNS, by how many queries in ten have them.
ASKED_AS = {(1232, True): 6, (4096, True): 2, (1232, False): 1, (None, False): 1}
RAW_IP = 101


def run(folder: Path, program: str, *arguments: object) -> str:
    command = [str(executables.require(program)), *map(str, arguments)]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def pqdns(folder: Path, command: str, *arguments: object) -> Any:
    return json.loads(run(folder, "pqdns", command, *arguments))


def queries(listed: Path) -> Iterator[bytes]:
    draw = random.Random(1)
    for name, rtype, count in map(str.split, listed.read_text().splitlines()):
        for size, wants_dnssec in draw.choices(list(ASKED_AS), list(ASKED_AS.values()), k=int(count)):
            query = dns.message.make_query(name, rtype, flags=0, id=draw.getrandbits(16))
            if size:
                query.use_edns(0, dns.flags.DO if wants_dnssec else 0, size)
            yield query.to_wire()


def write_capture(listed: Path, capture: Path) -> None:
    with capture.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, RAW_IP))
        for number, message in enumerate(queries(listed)):
            addresses = bytes([198, 51, 100, number % 250, 192, 0, 2, 53])
            datagram = struct.pack("!HHHH", 1024 + number % 60_000, 53, 8 + len(message), 0) + message
            packet = struct.pack("!BxHxxxxBBxx", 0x45, 20 + len(datagram), 64, 17) + addresses + datagram
            at = divmod(number * 1_000_000 // QUERIES_PER_SECOND, 1_000_000)
            file.write(struct.pack("<IIII", *at, len(packet), len(packet)) + packet)


def prepare(folder: Path, scale: float) -> None:
    """`nu.zone`, signed as many TLDs are today, and `nu.pcap`."""
    pqdns(folder, "generate", "--shape=nu", f"--scale={scale}", "--output=unsigned")
    signing = ["--algorithm=ecdsa-p256", f"--denial={DENIAL}", "--output=nu.zone", "--json"]
    pqdns(folder, "sign", "unsigned", "--origin=nu", *signing)
    pqdns(folder, "questions", "unsigned", "--origin=nu", f"--count={QUERIES}", "--output=questions")
    write_capture(folder / "questions", folder / "nu.pcap")


def real_seconds(folder: Path, algorithm: str) -> dict[str, float]:
    """By the column that estimates each. After 1% of change, the day is one on which signatures fall due."""
    keys = ["--origin=nu", f"--algorithm={algorithm}", f"--keys=keys-{algorithm}"]
    pqdns(folder, "keygen", *keys)
    signing = [*keys, f"--denial={DENIAL}", "--output=signed", "--json"]
    signed = pqdns(folder, "sign", "unsigned", *signing)
    verified = pqdns(folder, "verify", "signed", "--origin=nu", "--json")
    pqdns(folder, "change", "unsigned", "--origin=nu", "--output=changed")
    # Signed at one time, they fall due from day 15 to day 22.5. So 0.4 days bring as many as a steady day does.
    later = int(time.time() + 15.4 * 86_400)
    again = pqdns(folder, "sign", "changed", *signing, "--previous=signed", f"--at={later}")
    reports = {"sign_s": signed, "verify_s": verified, "resign_s": again}
    return {column: report["seconds"]["total"] for column, report in reports.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to leave the zone, the capture and the report"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        prepare(folder, options.scale)
        started = time.monotonic()
        run(
            folder,
            "pqlab",
            "assess",
            "nu.zone",
            "--origin=nu",
            "--queries=nu.pcap",
            "--out=report",
            "--data=data",
        )
        seconds = time.monotonic() - started
        with (folder / "report/assessment.csv").open() as file:
            rows = list(csv.DictReader(file))
        print(f"{len(rows)} cases took {seconds:.0f} s; the target is {TARGET_S} s")
        missed = seconds > TARGET_S
        by_algorithm = {row["algorithm"]: row for row in rows if row["denial"] == DENIAL}
        for algorithm in SIGNED_WHOLE:
            row, real = by_algorithm[algorithm], real_seconds(folder, algorithm)
            for column, took in real.items():
                ratio = float(row[column]) / took
                print(
                    f"{algorithm} {column}: estimated {float(row[column]):.1f}, took {took:.1f}, {ratio:.2f}×"
                )
            # The verdict rests on this sum.
            both = ("sign_s", "verify_s")
            missed |= (
                abs(sum(float(row[each]) for each in both) / sum(real[each] for each in both) - 1) > MARGIN
            )
    sys.exit(missed)


if __name__ == "__main__":
    main()
