"""How quickly a top-level domain is signed, signed again and verified, beside other signers and the bare signatures.

Every figure is compared with another from the same run. Bare rates are taken just before and just after the work
that they are compared with, because a shared machine's speed drifts.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from pqlab.system import executables

CORES = len(os.sched_getaffinity(0))
ECDSA = "ecdsa-p256"
POST_QUANTUM = ["falcon-512", "mayo-2", "ml-dsa-44"]
BARE_S = 2
CHURN = 0.01
KNOT = """
database:
  storage: {folder}/knot
policy:
  - id: bench
    algorithm: ecdsap256sha256
    signing-threads: {cores}
zone:
  - domain: nu.
    file: {file}
    adjust-threads: {cores}
    dnssec-signing: on
    dnssec-policy: bench
"""

Report = dict[str, Any]


@dataclass
class Bench:
    folder: Path
    scale: float
    missed: list[str] = field(default_factory=list)

    def run(self, program: str, *arguments: object) -> tuple[float, str]:
        """The time from start to exit, and the output."""
        command = [str(executables.require(program)), *map(str, arguments)]
        started = time.monotonic()
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return time.monotonic() - started, done.stdout

    def pqdns(self, *arguments: object) -> Report:
        wall_s, output = self.run("pqdns", *arguments)
        return {**json.loads(output), "wall_s": wall_s}

    def generate(self, shape: str) -> None:
        made = self.pqdns("generate", "--shape", shape, "--scale", self.scale, "--output", f"{shape}.zone")
        print(f".{shape}: {made['delegations']:,} delegations, {made['bytes'] / 1e6:,.1f} MB, {CORES} cores")

    def sign(self, shape: str, algorithm: str) -> Report:
        (self.folder / "signed").unlink(missing_ok=True)
        options = ["--origin", shape, "--algorithm", algorithm, "--output", "signed", "--json"]
        return self.pqdns("sign", f"{shape}.zone", *options)

    def verify(self, shape: str) -> Report:
        return self.pqdns("verify", "signed", "--origin", shape, "--json")

    def bare_rate(self, algorithm: str, operation: str) -> float:
        """Per second, on all cores."""
        if algorithm == ECDSA:
            speed = ["speed", "-mr", "-elapsed", "-seconds", BARE_S, "-multi", CORES, "ecdsap256"]
            signs, verifies = self.run("openssl", *speed)[1].split()[-1].split(":")[-2:]
            return float(signs if operation == "sign" else verifies)
        rates = self.pqdns("primitives", "--algorithm", algorithm, "--threads", CORES, "--seconds", BARE_S)
        return float(rates["results"][0]["operations"][operation]["per_second"])

    def beside_bare(self, algorithm: str, operation: str, work: Callable[[], Report]) -> Report:
        before, report, after = (
            self.bare_rate(algorithm, operation),
            work(),
            self.bare_rate(algorithm, operation),
        )
        return {**report, "bare_s": report["rrsigs"] / statistics.mean([before, after])}

    def write_s(self) -> float:
        """How long a plain copy of the signed zone takes to reach the disk."""
        started = time.monotonic()
        with (self.folder / "signed").open("rb") as source, (self.folder / "copy").open("wb") as copy:
            shutil.copyfileobj(source, copy, 1 << 20)
            copy.flush()
            os.fsync(copy.fileno())
        seconds = time.monotonic() - started
        (self.folder / "copy").unlink()
        return seconds

    def judge(self, what: str, figure: float, *, least: float = 0, most: float = float("inf")) -> None:
        met = least <= figure <= most
        target = f"at least {least:g}" if least else f"at most {most:g}"
        print(f"  {what}: {figure:.2f} ({target}{'' if met else '; MISSED'})")
        if not met:
            self.missed.append(what)


def show(what: str, report: Report) -> None:
    phases = ", ".join(f"{phase} {seconds:.2f}" for phase, seconds in report["seconds"].items())
    bare = (
        f"; bare {report['bare_s']:.2f} s, {report['wall_s'] / report['bare_s']:.2f}×"
        if "bare_s" in report
        else ""
    )
    print(
        f"{what}: {report['wall_s']:.2f} s ({phases}), {report['peak_memory_bytes'] / 1e6:,.0f} MB resident{bare}"
    )


def against_peers(bench: Bench) -> None:
    bench.generate("nu")
    signed = bench.beside_bare(ECDSA, "sign", lambda: bench.sign("nu", ECDSA))
    verified = bench.beside_bare(ECDSA, "verify", lambda: bench.verify("nu"))
    for name, file in [("sign.conf", "nu.zone"), ("verify.conf", "signed")]:
        (bench.folder / name).write_text(
            KNOT.format(folder=bench.folder, file=bench.folder / file, cores=CORES)
        )
    for name in ["knot", "knot-signed"]:
        (bench.folder / name).mkdir(exist_ok=True)
    keys = bench.pqdns("keygen", "--origin", "nu", "--algorithm", ECDSA, "--keys", ".")["keys"]
    stems = [Path(key["private_file"]).stem for key in keys]
    # BIND's -P leaves out its own verification. All three verifiers read our signed zone.
    signers: list[list[object]] = [
        ["kzonesign", "-c", "sign.conf", "-o", "knot-signed", "nu."],
        ["dnssec-signzone", "-S", "-P", "-x", "-n", CORES, "-o", "nu", "-f", "bind-signed", "nu.zone"],
        ["ldns-signzone", "-o", "nu", "-f", "ldns-signed", "nu.zone", *stems],
    ]
    verifiers: list[list[object]] = [
        ["kzonesign", "-v", "-c", "verify.conf", "nu."],
        ["dnssec-verify", "-x", "-o", "nu", "signed"],
    ]
    for work, ours, peers in [("sign", signed, signers), ("verify", verified, verifiers)]:
        show(f"pqdns {work}", ours)
        times = {str(program): bench.run(str(program), *arguments)[0] for program, *arguments in peers}
        print("  " + ", ".join(f"{program} {seconds:.2f} s" for program, seconds in times.items()))
        bench.judge(f"{work}, times as fast as the fastest", min(times.values()) / ours["wall_s"], least=2)


def post_quantum(bench: Bench) -> None:
    bench.generate("nu")
    memories = []
    for algorithm in POST_QUANTUM:
        signed = bench.beside_bare(algorithm, "sign", partial(bench.sign, "nu", algorithm))
        show(algorithm, signed)
        write_s = bench.write_s()
        print(f"  a plain write of its {signed['output_bytes'] / 1e6:,.0f} MB: {write_s:.2f} s")
        bench.judge(
            f"{algorithm} less that, over bare", (signed["wall_s"] - write_s) / signed["bare_s"], most=1.25
        )
        memories.append(signed["peak_memory_bytes"])
    bench.judge("the most memory over the least", max(memories) / min(memories), most=1.2)


def sign_twice(bench: Bench, algorithm: str) -> tuple[float, float, float]:
    """Seconds to sign whole, to sign again after the change, and to do that verifying all that is kept."""
    options = ["--origin", "nu", "--algorithm", algorithm, "--keys", algorithm]
    bench.pqdns("keygen", *options)
    whole = bench.pqdns("sign", "nu.zone", *options, "--output", "previous", "--json")
    show(f"{algorithm}, whole", whole)

    def again(what: str) -> float:
        (bench.folder / "signed").unlink(missing_ok=True)
        report = bench.pqdns(
            "sign", "changed.zone", *options, "--previous=previous", "--output=signed", "--json"
        )
        show(f"{algorithm}, {what}", report)
        print("  " + ", ".join(f"{count} {report[count]:,}" for count in ["kept", "verified", "made"]))
        bench.judge(f"{algorithm}, share kept", report["kept"] / report["rrsigs"], least=1 - 2 * CHURN)
        return float(report["wall_s"])

    for checksums in (bench.folder / algorithm).glob("*.checksums"):
        checksums.rename(checksums.with_suffix(".hidden"))
    verifying_s = again("again without its checksum")
    for checksums in (bench.folder / algorithm).glob("*.hidden"):
        checksums.replace(checksums.with_suffix(".checksums"))
    again_s = again("again")
    bench.verify("nu")
    return whole["wall_s"], again_s, verifying_s


def write_for_bind(folder: Path) -> None:
    """BIND takes the old signatures from the zone file itself. Both files have absolute names."""
    changed = (folder / "changed.zone").read_text()
    owners = {line.partition("\t")[0] for line in changed.splitlines()}
    with (folder / "previous").open() as previous, (folder / "bind.zone").open("w") as both:
        both.write(changed)
        for line in previous:
            owner, _, _, rtype, _ = line.split("\t")
            if owner in owners and rtype in ("RRSIG", "NSEC", "DNSKEY"):
                both.write(line)


def resigning(bench: Bench) -> None:
    bench.generate("nu")
    bench.pqdns("change", "nu.zone", "--origin=nu", f"--churn={CHURN}", "--seed=1", "--output=changed.zone")
    whole_s, again_s, verifying_s = sign_twice(bench, "falcon-512")
    bench.judge("falcon-512, again over whole", again_s / whole_s, most=0.2)
    print(f"  without its checksum: {verifying_s / whole_s:.2f}")

    _, again_s, verifying_s = sign_twice(bench, ECDSA)
    write_for_bind(bench.folder)
    options = ["-S", "-K", ECDSA, "-P", "-x", "-t", "-n", CORES, "-o", "nu", "-f", "bind-signed"]
    bind_s, output = bench.run("dnssec-signzone", *options, "bind.zone")
    counts = {what: int(count) for what, count in re.findall(r"Signatures (\w+):\s+(\d+)", output)}
    print(f"dnssec-signzone: {bind_s:.2f} s, kept {counts['retained']:,}, made {counts['generated']:,}")
    share = counts["retained"] / (counts["retained"] + counts["generated"])
    bench.judge("dnssec-signzone, share kept", share, least=1 - 2 * CHURN)
    bench.judge("again, times as fast as dnssec-signzone", bind_s / again_s, least=1)
    bench.judge("the same without its checksum", bind_s / verifying_s, least=1)
    bench.run("dnssec-verify", "-x", "-o", "nu", "signed")
    bench.run("named-checkzone", "-i", "local", "nu", "signed")
    bench.run("kzonecheck", "--dnssec", "on", "-o", "nu", "signed")
    print("dnssec-verify, named-checkzone and kzonecheck accept our result")


def large_zone(bench: Bench) -> None:
    """The machine's speed drifts. A run of .nl lasts long enough to average that out; .nu's is repeated to."""

    def timed(shape: str) -> dict[str, Report]:
        reports = {"sign": bench.sign(shape, ECDSA), "verify": bench.verify(shape)}
        for work, report in reports.items():
            show(f"pqdns {work}, .{shape}", report)
        return reports

    for shape in ["nu", "nl"]:
        bench.generate(shape)
    before, whole, after = timed("nu"), timed("nl"), [timed("nu") for _ in range(6)]
    for work, large in whole.items():
        small_s = fmean(each[work]["wall_s"] / each[work]["records"] for each in [before, *after])
        growth = large["wall_s"] / large["records"] / small_s
        bench.judge(f"{work}, time per record over .nu's", growth, most=1.3)
        bench.judge(f"{work}, GB resident", large["peak_memory_bytes"] / 1e9, most=3)


PARTS = {"peers": against_peers, "post-quantum": post_quantum, "resigning": resigning, "nl": large_zone}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the zones; the targets are meant for 1")
    parser.add_argument(
        "--part", action="append", choices=PARTS, help="default: all but nl, which needs 5 GB of disk"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.scale)
        for part in arguments.part or ["peers", "post-quantum", "resigning"]:
            PARTS[part](bench)
    return int(bool(bench.missed))


if __name__ == "__main__":
    sys.exit(main())
