"""Knot DNS, as Debian packages it."""

from pathlib import Path

from pqlab.servers.base import TCP_CONNECTIONS, TCP_IDLE_S, NameServer, ServerSpec


class Knot(NameServer):
    id = "knot"
    package = "knot"
    program_name = "knotd"
    version_option = "-V"
    smallest_udp_size = 1220
    largest_udp_size = 4096
    rejection = "zone event 'load' failed"
    rejection_causes = (" error: [",)

    def unsupported(self, *, minimal: bool, compression: bool, sidecar: bool = True) -> str | None:
        if not compression:
            return "Knot always compresses names; set answers.compression to true, or use coredns or bind"
        if not minimal:
            return "Knot gives only minimal answers; set answers.minimal to true, or use coredns, bind or nsd"
        return None

    def _configure(self, spec: ServerSpec, program: Path) -> list[str]:
        zones = "".join(f'  - domain: "{origin}"\n    file: "{file}"\n' for origin, file in spec.zones)
        (spec.work_dir / "knot.conf").write_text(f"""\
server:
    listen: {spec.address}@{spec.port}
    rundir: "."
    udp-workers: 1
    tcp-workers: 1
    background-workers: 1
    udp-max-payload: {self._udp_size(spec)}
    tcp-max-clients: {TCP_CONNECTIONS}
    tcp-idle-timeout: {TCP_IDLE_S}
    tcp-io-timeout: 0
log:
  - target: stderr
    any: info
database:
    storage: "."
template:
  - id: default
    storage: "."
    zonefile-sync: -1
    journal-content: none
    semantic-checks: off
    dnssec-signing: off
zone:
{zones}""")
        # Knot cannot run without a control socket. A relative path stays within a socket path's 107 bytes.
        return [str(program), "-c", "knot.conf", "-s", "knot.sock"]
