"""The record files of a made-up trial, larger than a testbed would write in a bench's time."""

import json
import random
from pathlib import Path

from pqlab.measure.records import Observations

# As ML-DSA-44 by `arrf-parallel`: when each request leaves after the query's start, in microseconds.
REQUESTS_US = (1100, 3300, 3320, 3340)
DELAY_NS = 1_000_000
HOST = "198.18.3.2:53"
HEADING = "link,direction,entered_ns,left_ns,fate,bytes,payload_bytes,protocol,asker_port,dns_id"
HEALTHY = dict.fromkeys(["strays", "kernel_drops", "slipped_us", "lateness_p50_us", "lateness_p99_us"], 0)


def _packet(link: str, direction: str, at_ns: int, port: int, id_: int) -> str:
    size, left_ns = 90 if direction == "request" else 1232, at_ns + DELAY_NS + random.randrange(50_000)
    return f"{link},{direction},{at_ns},{left_ns},delivered,{size + 42},{size},udp,{port},{id_},,,\n"


def _query(index: int) -> tuple[dict[str, object], dict[str, object], list[str]]:
    (socket, id_), port = divmod(index, 1 << 16), 20_000 + index % 30_000
    sent_ns = 10**12 + index * 1_000_000
    asked = {"name": f"h{index % 2000}.example.test.", "type": "A", "cause": f"{1024 + socket}/{id_}"}
    answer = {"index": index, "sent_ns": sent_ns, "latency_ms": 7 + random.randrange(10**6) / 1e6}
    packets = [_packet("client", "request", sent_ns, 1024 + socket, id_)]
    events = []
    for request_us in REQUESTS_US:
        at_ns = sent_ns + request_us * 1000 + random.randrange(20_000)
        for direction, seen, after_ns in (("request", "sent", 0), ("reply", "received", 1_080_000)):
            packets.append(_packet("leaf", direction, at_ns + after_ns, port, id_))
            event = {
                "direction": seen,
                "protocol": "udp",
                "bytes": 1232,
                "label": f"{direction} for fragments",
            }
            events.append(event | {"at_ns": at_ns + 2 * after_ns})
    packets.append(_packet("client", "reply", sent_ns + 6_000_000, 1024 + socket, id_))
    exchange = {
        "host": HOST,
        "zone": "example.test.",
        "delivery": "arrf-parallel",
        "used": True,
        "started_ns": sent_ns + DELAY_NS,
        "finished_ns": sent_ns + 5_900_000,
        "answer_bytes": 3900,
        "retransmissions": 0,
        "reconnects": 0,
        "flows": [{"protocol": "udp", "port": port}],
        "events": events,
    }
    return (
        asked | answer | {"rcode": "NOERROR", "security": "secure", "truncated": False},
        asked | exchange,
        packets,
    )


def write_records(folder: Path, queries: int) -> Observations:
    with (
        (folder / "answers.jsonl").open("w") as answers,
        (folder / "exchanges.jsonl").open("w") as exchanges,
        (folder / "packets.csv").open("w") as packets,
    ):
        print(f"{HEADING},tcp_flags,tcp_seq,fragment_offset", file=packets)
        for answer, exchange, rows in map(_query, range(queries)):
            print(json.dumps(answer), file=answers)
            print(json.dumps(exchange), file=exchanges)
            packets.writelines(rows)
    stats = {"shaper": HEALTHY, "client": HEALTHY, "waits": {"processes": {}}}
    return Observations(folder, 0, stats, 0, {HOST: "leaf"})
