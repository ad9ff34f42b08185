"""NSD, as Debian packages it."""

from pathlib import Path

from pqlab.servers.base import TCP_CONNECTIONS, TCP_IDLE_S, NameServer, ServerSpec


class Nsd(NameServer):
    id = "nsd"
    package = "nsd"
    program_name = "nsd"
    version_option = "-v"
    rejection = " error: zone "
    rejection_causes = (" error: ",)

    def unsupported(self, *, minimal: bool, compression: bool, sidecar: bool = True) -> str | None:
        if not compression:
            return "NSD always compresses names; set answers.compression to true, or use coredns or bind"
        if not minimal and not sidecar:
            return (
                "over UDP, NSD cuts a large full answer down to a minimal one without setting TC; "
                "set answers.minimal or server_sidecar to true, or use coredns or bind"
            )
        return None

    def _configure(self, spec: ServerSpec, program: Path) -> list[str]:
        zones = "".join(
            f'zone:\n    name: "{origin}"\n    zonefile: "{file}"\n' for origin, file in spec.zones
        )
        (spec.work_dir / "nsd.conf").write_text(f"""\
server:
    ip-address: {spec.address}
    port: {spec.port}
    do-ip6: {"yes" if spec.is_ipv6 else "no"}
    server-count: 1
    username: ""
    chroot: ""
    zonesdir: ""
    database: ""
    pidfile: ""
    zonelistfile: "zone.list"
    xfrdfile: "xfrd.state"
    xfrdir: "."
    cookie-secret-file: "cookie.secrets"
    answer-cookie: no
    rrl-ratelimit: 0
    rrl-whitelist-ratelimit: 0
    rrl-size: 1
    minimal-responses: {"yes" if spec.minimal else "no"}
    ipv4-edns-size: {self._udp_size(spec)}
    ipv6-edns-size: {self._udp_size(spec)}
    tcp-count: {TCP_CONNECTIONS}
    tcp-query-count: 0
    tcp-timeout: {TCP_IDLE_S}
remote-control:
    control-enable: no
{zones}""")
        return [str(program), "-d", "-c", "nsd.conf"]
