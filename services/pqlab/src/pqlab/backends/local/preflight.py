"""Whether this machine can build local testbeds, and how to mend it if not."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from pqlab.backends import sysctls
from pqlab.backends.local.deployment import UNSHARE, environment
from pqlab.backends.local.network import pin_commands
from pqlab.system import executables
from pqlab.system.errors import PqlabError
from pqlab.testbed.checks import Check, program_check

_PACKAGES = {
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "setpriv": "util-linux",
    "ip": "iproute2",
    "ethtool": "ethtool",
}
# Each sysctl that forbids user namespaces: the value that does, and one that does not.
_SWITCHES = {
    "kernel/apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel/unprivileged_userns_clone": ("0", "1"),
    "user/max_user_namespaces": ("0", "10000"),
    "user/max_net_namespaces": ("0", "10000"),
}


def _in_namespaces(script: str) -> subprocess.CompletedProcess[str]:
    command = [str(executables.require("unshare")), *UNSHARE, "sh", "-ec", script]
    return subprocess.run(command, capture_output=True, text=True, env=environment(), check=False)


def _refusal(script: str) -> str | None:
    done = _in_namespaces(script)
    return done.stderr.strip() or f"status {done.returncode}" if done.returncode else None


def _namespace_remedy() -> str:
    for key, (forbids, allows) in _SWITCHES.items():
        path = Path("/proc/sys", key)
        if path.exists() and path.read_text().strip() == forbids:
            return f"sudo sysctl -w {key.replace('/', '.')}={allows}"
    return "in a container, start it with: --security-opt seccomp=unconfined --security-opt systempaths=unconfined"


def checks() -> list[Check]:
    if not sys.platform.startswith("linux"):
        return [Check("Linux", f"this is {sys.platform}", "use a Linux virtual machine")]
    found = [program_check(name, f"sudo apt-get install {package}") for name, package in _PACKAGES.items()]
    if any(check.remedy for check in found):
        return found
    if refusal := _refusal("echo 1 >/proc/sys/net/ipv4/tcp_no_metrics_save"):
        return [*found, Check("user namespaces", f"forbidden: {refusal}", _namespace_remedy())]
    refusal = _refusal("ip link add name near type veth peer name far")
    veth = Check("veth devices", refusal or "available", "sudo modprobe veth" if refusal else None)
    return [*found, Check("user namespaces", "allowed"), veth]


@cache
def host_sysctls() -> dict[str, str]:
    """As a testbed's host reads them, once they are pinned."""
    reading = [f'echo "$(cat /proc/sys/net/{key} 2>/dev/null)"' for key in sysctls.RECORDED]
    done = _in_namespaces("\n".join([*pin_commands(sysctls.PINNED), *reading]))
    if done.returncode:
        raise PqlabError(f"cannot pin the kernel's settings in a namespace: {done.stderr.strip()}")
    return sysctls.recorded(dict(zip(sysctls.RECORDED, done.stdout.splitlines(), strict=True)))


@cache
def ipv6_refusal() -> str | None:
    if _refusal("ip link set lo up; ip address add 2001:2::1 dev lo"):
        return "this kernel does not offer IPv6; boot it without ipv6.disable=1"
    return None


@cache
def congestion_control_refusal(name: str) -> str | None:
    if _refusal(f"ip link set lo up; ip route add 198.18.0.1 dev lo congctl {name}"):
        return f"this kernel does not offer the congestion control {name}; try: sudo modprobe tcp_{name}"
    return None
