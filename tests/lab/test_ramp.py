"""The search for a highest rate, and whom it blames."""

import asyncio

import pytest

from pqlab.experiment.settings import Link
from pqlab.kinds.resolution.ramp import search
from pqlab.measure.cost import NO_PORTS
from pqlab.measure.step import Bottleneck, Step, StepRecord, judge_step
from pqlab.measure.usage import ProcessUsage, Usage
from support.lab import run
from support.programs import PQDNS


def verdict(
    p99_ms=500.0, cpu=None, waited=None, client=None, shaper=None, link=None, stolen_s=0, ports=False
):
    """Of a step of one second, with a target of 100 ms. Unless told otherwise, only the resolver is busy."""
    cpu = {"client": 0.2, "shaper": 0.3, "resolver": 0.97, "leaf-server": 0.1} | (cpu or {})
    waited = dict.fromkeys(cpu, 0.01) | (waited or {})
    prompt = {"kernel_drops": 0, "lateness_p50_us": 10, "lateness_p99_us": 100}
    links = {"leaf": {"reply": {"bytes": 1_000_000, "queue_full": 0} | (link or {})}}
    stats = {
        "client": prompt | {"slipped_us": 0} | (client or {}),
        "shaper": prompt | {"links": links} | (shaper or {}),
    }
    usage = Usage(1, {name: ProcessUsage(cpu[name], waited[name], 1) for name in cpu}, stolen_s, None)
    return judge_step(StepRecord(p99_ms, 1e6, stats, usage, ports), {"leaf": Link()}, 100_000, 1_000)


@pytest.mark.parametrize(
    ("step", "limit", "cause"),
    [
        ({}, Bottleneck.SATURATED, "resolver used 97% of a core, and had it to itself"),
        ({"p99_ms": None}, Bottleneck.SATURATED, "resolver used"),
        ({"cpu": {"resolver": 0.3, "leaf-server": 0.9}}, Bottleneck.SATURATED, "leaf-server used"),
        ({"waited": {"resolver": 0.3}}, Bottleneck.HOST, "resolver waited for a core for 30%"),
        ({"waited": {"client": 0.3}, "client": {"slipped_us": 300_000}}, Bottleneck.HOST, "client waited"),
        ({"waited": {"resolver": None}}, Bottleneck.HOST, "does not tell"),
        ({"stolen_s": 0.4}, Bottleneck.HOST, "hypervisor"),
        ({"stolen_s": 0.06, "client": {"slipped_us": 50_000}}, Bottleneck.HOST, "away for 60ms"),
        ({"client": {"slipped_us": 50_000}}, Bottleneck.CLIENT, "could not hold its rate"),
        ({"client": {"slipped_us": 50_000}, "p99_ms": 20.0}, Bottleneck.CLIENT, "could not hold its rate"),
        ({"client": {"kernel_drops": 3}}, Bottleneck.CLIENT, "did not read 3 packets"),
        ({"cpu": {"client": 0.95}}, Bottleneck.CLIENT, "client used 95%"),
        ({"shaper": {"lateness_p99_us": 90_000}}, Bottleneck.SHAPER, "90ms late"),
        ({"shaper": {"kernel_drops": 9}}, Bottleneck.SHAPER, "did not read 9 packets"),
        ({"link": {"bytes": 12_000_000}}, Bottleneck.LINK, "offered 96Mbit, and its rate is 100Mbit"),
        ({"link": {"queue_full": 1}}, Bottleneck.LINK, "leaf link"),
        ({"ports": True, "p99_ms": 20.0}, Bottleneck.PORTS, "ran out of ports"),
        (
            {"cpu": {"resolver": 0.4}},
            Bottleneck.LATENCY,
            "was 500ms, while the busiest part, resolver, used 40%",
        ),
    ],
)
def test_a_server_is_blamed_only_when_nothing_else_can_be(step, limit, cause):
    found = verdict(**step)
    assert found[0] is limit
    assert cause in found[1]


def test_a_step_that_meets_its_target_holds_however_busy_the_host():
    assert verdict(p99_ms=100.0, waited={"resolver": 0.5}, shaper={"lateness_p99_us": 90_000}) is None


def test_the_sidecar_words_its_lack_of_ports_as_the_lab_expects():
    assert NO_PORTS.encode() in PQDNS.read_bytes()


def searched(first, last, capacity, stalls=()):
    stalls = set(stalls)

    async def attempt(rate):
        if rate in stalls:
            stalls.remove(rate)
            return Step(rate, Bottleneck.HOST, "a stall")
        return Step(rate, None) if rate <= capacity else Step(rate, Bottleneck.SATURATED, "busy")

    return asyncio.run(search(first, last, attempt))


@pytest.mark.parametrize("capacity", [100, 101, 777, 6_400, 99_999])
def test_the_search_ends_within_five_percent_below_the_capacity_despite_a_stall(capacity):
    result = searched(100, 200_000, capacity, stalls=[100, 400])
    assert capacity / 1.05 <= result.held_per_second <= capacity
    assert result.limit is Bottleneck.SATURATED


def test_the_search_invents_no_rate_at_either_end():
    assert searched(100, 1_000, 50).held_per_second is None
    top = searched(100, 1_000, 5_000)
    assert ([step.per_second for step in top.steps], top.limit) == (
        [100, 200, 400, 800, 1_000],
        Bottleneck.NOT_REACHED,
    )


def test_real_ramps_that_no_server_limits_give_no_highest_rate(tmp_path_factory):
    workload = {
        "cache": "natural",
        "names": 1,
        "queries_per_second": 400,
        "duration": "250ms",
        "timeout": "30s",
    }
    settings = {"algorithm": "ed25519", "link": {"delay": "0ms"}, "workload": workload}
    narrow = {"links": {"client": {"rate": "64kbit"}}, "ramp": {"p99": "100ms"}}
    wide = {"ramp": {"p99": "20s", "up_to": 800}}
    full, unreached = (run(tmp_path_factory.mktemp("ramp"), settings | more) for more in (narrow, wide))
    [trial] = full.trials
    assert trial["reason"].startswith("ramp: link-limited: at 400 a second, the client link was offered")
    assert (trial["status"], trial["ramp_held_per_second"], trial["ramp_highest_per_second"]) == (
        "ok",
        "",
        "",
    )
    [trial] = unreached.trials
    assert (trial["reason"], trial["ramp_highest_per_second"]) == (
        "ramp: not-reached: the ramp ends at 800 a second",
        "",
    )
    steps = unreached.evidence(trial)["ramp"]["steps"]
    assert [step["per_second"] for step in steps] == [400, 800]
    assert float(trial["ramp_held_per_second"]) == min(800, steps[-1]["sent_per_second"])
