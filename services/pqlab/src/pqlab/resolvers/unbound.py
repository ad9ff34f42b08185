"""Unbound, as Debian packages it."""

from pqlab.resolvers.base import ResolverSpec, StockResolver

_CONFIG = ["-c", "unbound.conf"]


class Unbound(StockResolver):
    id = "unbound"
    package = "unbound"
    program_name = "unbound"
    version_option = "-V"
    _control_name = "unbound-control"
    _status = (*_CONFIG, "stats_noreset")
    _abandoning = ((*_CONFIG, "-q", "flush_requestlist"),)

    def is_resolving(self, status: str) -> bool:
        return "total.requestlist.current.all=0\n" not in status

    def _configure(self, spec: ResolverSpec) -> list[str]:
        (spec.work_dir / "anchor").write_text(spec.anchor + "\n")
        not_built_in = "".join(f'    local-zone: "{zone}" nodefault\n' for zone in spec.zones)
        # The control socket's path must be absolute; this one is short, and needs no quoting.
        (spec.work_dir / "unbound.conf").write_text(f"""\
server:
    interface: {spec.address}
    do-ip4: {"no" if spec.is_ipv6 else "yes"}
    do-ip6: {"yes" if spec.is_ipv6 else "no"}
    access-control: {"::/0" if spec.is_ipv6 else "0.0.0.0/0"} allow
    username: ""
    chroot: ""
    directory: ""
    pidfile: ""
    use-syslog: no
    log-servfail: yes
    ede: yes
    val-log-level: 2
    edns-buffer-size: {spec.edns_size}
    trust-anchor-file: "anchor"
    trust-anchor-signaling: no
    qname-minimisation: no
    aggressive-nsec: no
    harden-below-nxdomain: no
{not_built_in}stub-zone:
    name: "."
    stub-addr: {spec.root_address}
remote-control:
    control-enable: yes
    control-interface: /proc/self/cwd/control.sock
""")
        return ["-d", *_CONFIG]

    def _forgetting(self, question: tuple[str, str] | None) -> list[list[str]]:
        # It acknowledges a reload before doing it, and answers the next command only afterwards.
        commands = [["flush_type", *question]] if question else [["reload"], ["status"]]
        return [[*_CONFIG, "-q", "--", *command] for command in commands]
