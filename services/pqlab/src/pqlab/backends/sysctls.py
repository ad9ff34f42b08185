"""The kernel's settings that bear on what TCP and IP do. Each is named by its path below /proc/sys/net."""

from collections.abc import Mapping

# The local backend sets these, where the kernel has them, so that figures do not depend on the machine's own.
PINNED = {
    "ipv4/tcp_no_metrics_save": "1",
    "ipv4/tcp_slow_start_after_idle": "1",
    "ipv4/tcp_timestamps": "1",
    "ipv4/tcp_sack": "1",
    "ipv4/tcp_dsack": "1",
    "ipv4/tcp_window_scaling": "1",
    "ipv4/tcp_ecn": "0",
    "ipv4/tcp_fastopen": "0",
    "ipv4/tcp_mtu_probing": "0",
    # Recovery from loss, at Linux's defaults: tail loss probes, RACK, and the timers.
    "ipv4/tcp_early_retrans": "3",
    "ipv4/tcp_recovery": "1",
    "ipv4/tcp_frto": "2",
    "ipv4/tcp_reordering": "3",
    "ipv4/tcp_syn_retries": "6",
    "ipv4/tcp_synack_retries": "5",
    "ipv4/tcp_syn_linear_timeouts": "4",
    "ipv4/tcp_rto_min_us": "200000",
    "ipv4/tcp_rto_max_ms": "120000",
    # A new namespace inherits these two from the machine.
    "ipv4/tcp_rmem": "4096 131072 6291456",
    "ipv4/tcp_wmem": "4096 16384 4194304",
    "ipv4/tcp_moderate_rcvbuf": "1",
    # Each exchange takes a port, which then rests: 12 s for UDP, and without reuse a minute for TCP.
    "ipv4/ip_local_port_range": "10000 65535",
    "ipv4/tcp_tw_reuse": "1",
    # By default a host sends a peer six ICMP errors and then one a second, which would be all that a count showed.
    "ipv4/icmp_ratemask": "0",
    # Datagrams that lost a fragment stay for 30 s. Once they fill the default 4 MiB, no other is reassembled.
    "ipv4/ipfrag_high_thresh": str(256 << 20),
}
# No namespace may change the sizes of UDP's buffers. A datagram that finds one full makes its trial disturbed.
RECORDED = [*PINNED, "core/rmem_default", "core/rmem_max", "core/wmem_default", "core/wmem_max"]
ABSENT = "not in this kernel"


def recorded(values: Mapping[str, str]) -> dict[str, str]:
    """As `sysctl` names them. `values` has an empty text for one that could not be read."""
    return {f"net.{key.replace('/', '.')}": " ".join(values[key].split()) or ABSENT for key in RECORDED}
