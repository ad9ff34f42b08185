"""Pod networks that are not a plain wire, and what may cross them."""

import re
import shlex

import pytest
from kubernetes_runs import measuring, provenance, rewired_chart, run

from support.lab import pqlab
from support.processes import eventually

pytestmark = pytest.mark.timeout(1800)
# The leaf's replies from port 53 wait in a queue of 50 bytes a second. Probes, on another port, pass it by.
STALL = """if [ "$HOSTNAME" = leaf ]; then tc -batch - <<END
qdisc add dev eth0 root handle 1: htb
class add dev eth0 parent 1: classid 1:1 htb rate 400bit burst 1 cburst 1 quantum 1500
filter add dev eth0 parent 1: protocol ip u32 match ip sport 53 0xffff flowid 1:1
END
fi"""
# As Cilium does.
TUNNEL = "ip route change $(ip -4 route show default) mtu 1450"


def test_a_stall_for_port_53_alone_makes_the_trial_invalid(namespace, tmp_path):
    settings = {
        "algorithm": "ed25519",
        "transport": {"retransmit_timer": "10s"},
        "workload": {"queries": 2, "timeout": "60s"},
        "measurement": {"tolerance": "1500ms"},
    }
    environment = namespace.environment(tmp_path, chart=rewired_chart(tmp_path, after=STALL))
    [trial] = run(tmp_path, environment, settings, status=1).trials
    assert (trial["status"], trial["latency_mean_ms"]) == ("invalid", "")
    assert "the pod network held the leaf link's packets up" in trial["reason"]


@pytest.mark.thorough
def test_an_overlay_lowers_the_default_mtu_but_not_one_that_is_named(namespace, tmp_path):
    environment = namespace.environment(tmp_path, chart=rewired_chart(tmp_path, before=TUNNEL))
    cases = {"plain": {}, "named": {"link": {"mtu": 1500}}, "small": {"links": {"leaf": {"mtu": 1280}}}}
    results = run(tmp_path, environment, {"delivery": "udp"}, cases={"case": cases})

    def measured(case):
        links = results.evidence(results.trial(case=case, status="ok", secure="4"))["links"]
        return links["root"]["path"]["mtu"], links["leaf"]["path"]["mtu"]

    assert (measured("plain"), measured("small")) == ((1450, 1450), (1450, 1280))
    assert "an MTU of 1450" in results.trial(case="named", status="unsupported")["reason"]
    [warning] = provenance(results)["warnings"]
    assert "have 1,450" in warning
    assert warning in results.output

    plain = run(tmp_path / "plain", namespace.environment(tmp_path), {"delivery": "udp"})
    ids = (re.search(r"--open (\w+)", each.output)[1] for each in (plain, results))
    said = pqlab("compare", *ids, f"--out={tmp_path / 'change.csv'}", env=environment).stderr
    assert "may explain a change: default_mtu." in said


@pytest.mark.thorough
def test_loss_and_disorder_that_were_asked_for_are_not_blamed_on_the_network(namespace, tmp_path):
    link = {"loss": "10%", "reorder": "10%", "duplicate": "10%", "rate": "2Mbit"}
    settings = {"link": link, "workload": {"queries": 30, "timeout": "60s"}}
    matrix = {"delivery": ["tcp-fallback", "tcp-reuse", "udp"]}
    results = run(tmp_path, namespace.environment(tmp_path), settings, matrix)
    for trial in results.trials:
        evidence = results.evidence(trial)
        assert "run_again_because" not in evidence
        assert evidence["processes"]["kubernetes"]["transit"]["leaf"]["packets"] > 60


@pytest.mark.thorough
def test_without_a_policy_no_packet_leaves_a_testbed_or_enters_it(namespace, tmp_path):
    """The other end is a pod of this test."""
    listening = "socat -u UDP4-RECV:7200 CREATE:/tmp/heard & sleep infinity"
    image = "--image=localhost/pqlab-pqdns:dev"
    namespace.kubectl("run", "outside", image, "--command", "--", "bash", "-c", listening)
    namespace.kubectl("wait", "pod/outside", "--for=condition=Ready", "--timeout=5m")

    def inside(pod, script):
        return namespace.kubectl("exec", pod, "--", "bash", "-c", script)

    def address(pod):
        return namespace.kubectl("get", "pod", pod, "--output=jsonpath={.status.podIP}")

    def sunk(pod):
        return int(inside(pod, "cat /sys/class/net/sink/statistics/tx_bytes"))

    def send(sender, receiver, text):
        inside(sender, f"printf %-1000s {shlex.quote(text)} >/dev/udp/{address(receiver)}/7200")

    environment = namespace.environment(tmp_path, {"networkPolicy": {"enabled": False}})
    with measuring(tmp_path, environment) as (_, release, _):
        for pod in (f"{release}-{host}" for host in ("client", "resolver", "leaf")):
            before = sunk(pod)
            send(pod, "outside", "leak")
            send("outside", pod, "intrusion")
            assert sunk(pod) - before > 2000
        send("outside", "outside", "control")
        assert eventually(lambda: inside("outside", "cat /tmp/heard")).split() == ["control"]
