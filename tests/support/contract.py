"""What every backend must do. tests/lab and tests/kubernetes each run it on theirs."""

import asyncio
import json
from dataclasses import replace

from pqlab.kinds.machine import Machine
from pqlab.kinds.registry import load_experiment
from pqlab.kinds.resolution.trial import TrialRun
from pqlab.testbed.blueprint import Blueprint
from pqlab.testbed.compile import compile_plan
from pqlab.zones.cache import ZoneCache
from pqlab.zones.hierarchy import build_hierarchy
from pqlab.zones.inputs import Inputs
from pqlab.zones.workload import plan_traffic
from support.lab import write_experiment

SETTINGS = {
    # No TLD, and so one host fewer.
    "zones": {"leaf": {"name": "example."}},
    "workload": {"queries": 4, "timeout": "60s"},
    "measurement": {"tolerance": "10s", "cpu": True},
}
# A timer that never fires, so that a busy machine adds no packet.
_PATIENT = {"transport.retransmit_timer": "10s"}
_ARRF = _PATIENT | {"delivery": "arrf-parallel"}
_SMALL = {"algorithm": "ecdsa-p256"}
CASES = {
    "drafts": _PATIENT
    | {
        "zones.root.delivery": "atr",
        "zones.leaf": {"delivery": "message-fragments", "signing": "online"},
        # A busy machine then closes its port in time.
        "transport.atr_delay": "500ms",
        "workload": {"queries": 2, "cache": "cold"},
    },
    "ladders": _ARRF | {"algorithm": "ml-dsa-44-mtl", "zone_change": "25%", "workload.queries": 8},
    "load": _ARRF
    | {
        "server": "nsd",
        "leaves.count": 3,
        "validation": "post-quantum",
        "workload": {"queries": 12, "queries_per_second": 20, "clients": 40, "warm_up": "200ms"},
    },
    "unbound": _SMALL | {"resolver": "unbound", "server": "knot", "workload.queries_per_second": 20},
}
MORE_CASES = {
    "bind behind": _ARRF
    | _SMALL
    | {"zones.leaf.hybrid": "ml-dsa-44", "resolver": "bind", "resolver_sidecar": True},
    "bare server": _PATIENT | _SMALL | {"server": "bind", "server_sidecar": False, "measurement.pcap": True},
    "signatureless": _PATIENT | {"delivery": "sl-dnssec"},
    "ramp": _PATIENT
    | _SMALL
    | {
        "workload": {"queries": None, "queries_per_second": 200, "duration": "500ms", "names": 200},
        "ramp": {"p99": "10s", "up_to": 200},
    },
}
# Without loss, these are the same on every backend.
COUNTS = [
    *(f"upstream_{way}_{what}" for way in ("tx", "rx") for what in ("packets", "bytes")),
    *("upstream_round_trips", "upstream_exchanges", "delivery_used_share", "icmp_errors", "secure"),
]


def check_cases(results, cases):
    for case, settings in cases.items():
        trial = results.trial(case=case)
        assert (trial["status"], trial["secure"]) == ("ok", trial["queries"]), (case, trial["reason"])
        figures = ["resolver_cpu_ms", "servers_cpu_ms", "resolver_memory_bytes", "servers_memory_bytes"]
        figures += [] if "resolver" in settings else ["cache_entries", "cache_bytes"]
        assert all(float(trial[figure]) > 0 for figure in figures), case
    if "drafts" in cases:
        drafts, ladders = results.trial(case="drafts"), results.trial(case="ladders")
        assert (drafts["fallbacks"], ladders["fallbacks"]) == ("0", "0")
        assert (drafts["upstream_round_trips"], drafts["icmp_errors"]) == ("4", "4")
        assert results.evidence(drafts)["processes"]["leaf-sidecar"]["operations"]["signatures"] == 2
        assert (ladders["ladder_hits"], ladders["full_fetches"]) == ("7", "1")
    if "ramp" in cases:
        assert float(results.trial(case="ramp")["ramp_held_per_second"]) > 0


def _with_two_resolvers(plan):
    """A second client asks a second resolver, which has links of its own to the same servers."""
    twins = {"client": "client-b", "resolver": "resolver-b"}

    def twin(host):
        return twins.get(host, host)

    hosts = [
        replace(host, ports=(10_000, 29_999)) if host.name in twins else host for host in plan.network.hosts
    ]
    hosts += [
        replace(host, name=twin(host.name), ports=(30_000, 49_999)) for host in hosts if host.name in twins
    ]
    links = [
        replace(
            link, name=f"{link.name}-b", asker=twin(link.asker), server=twin(link.server), far=twin(link.far)
        )
        for link in plan.network.links
    ]
    [client], [relay] = plan.clients, plan.relays
    command = [word.replace("@resolver@", "@resolver-b@") for word in client.command]
    return replace(
        plan,
        network=replace(plan.network, hosts=hosts, links=[*plan.network.links, *links]),
        processes=[
            *plan.processes,
            *(replace(each, host=twin(each.host)) for each in plan.processes if each.host in twins),
        ],
        clients=[client, replace(client, host="client-b", command=command)],
        relays=[relay, replace(relay, owner="resolver-b", user="client-b")],
    )


def check_two_resolvers(backend, folder):
    async def measure():
        [trial] = load_experiment(write_experiment(folder, SETTINGS | _ARRF | {"workload": asking})).trials()
        zones = await build_hierarchy(trial.cell.settings, Inputs(), ZoneCache(folder / "zones"))
        blueprint = Blueprint(trial, zones, folder / "trial")
        traffic = await plan_traffic(trial.cell.settings, Inputs())
        plan = _with_two_resolvers(compile_plan(blueprint))
        return await TrialRun(blueprint, plan, traffic, backend, Machine(1), lambda *_: None).run()

    asking = {"queries": 6, "cache": "natural", "timeout": "60s"}
    backend.check()
    outcome = asyncio.run(measure())
    assert outcome.status == "ok", outcome.reason
    traces = [json.loads(line) for line in (folder / "trial/traces.jsonl").read_text().splitlines()]
    # Each resolver fetches the keys once, for its first query.
    assert [len(trace["exchanges"]) for trace in traces] == [4, 4, 1, 1, 1, 1]
    links = outcome.evidence["processes"]["shaper"]["links"]
    assert links["leaf"]["reply"]["bytes"] == links["leaf-b"]["reply"]["bytes"] > 3 * 2420
    assert outcome.evidence["usage"]["resolver"]["queries"] == 6
