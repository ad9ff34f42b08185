"""BIND 9, as Debian packages it."""

from pathlib import Path

from pqlab.installed import unconfined
from pqlab.servers.base import TCP_CONNECTIONS, NameServer, ServerSpec

# In tenths of a second; BIND allows no more.
_TCP_IDLE = 1200


class Bind(NameServer):
    id = "bind"
    package = "bind9"
    program_name = "named"
    version_option = "-v"
    largest_udp_size = 4096
    rejection = ": not loaded due to errors"
    rejection_causes = (".zone:", ".zone failed: ", "/IN: NS ", "/IN: has ")

    def _configure(self, spec: ServerSpec, program: Path) -> list[str]:
        zones = "".join(
            f'zone "{origin}" {{ type primary; file "{file}"; }};\n' for origin, file in spec.zones
        )
        (spec.work_dir / "named.conf").write_text(f"""\
options {{
    directory ".";
    pid-file none;
    session-keyfile none;
    listen-on port {spec.port} {{ {"none" if spec.is_ipv6 else spec.address}; }};
    listen-on-v6 port {spec.port} {{ {spec.address if spec.is_ipv6 else "none"}; }};
    recursion no;
    dnssec-validation no;
    notify no;
    allow-transfer {{ none; }};
    answer-cookie no;
    rrset-order {{ order none; }};
    minimal-responses {"yes" if spec.minimal else "no"};
    message-compression {"yes" if spec.compression else "no"};
    max-udp-size {self._udp_size(spec)};
    edns-udp-size {self._udp_size(spec)};
    tcp-clients {TCP_CONNECTIONS};
    tcp-listen-queue {TCP_CONNECTIONS};
    tcp-initial-timeout {_TCP_IDLE};
    tcp-idle-timeout {_TCP_IDLE};
    max-records-per-type 0;
    max-types-per-name 0;
    check-names primary ignore;
    check-integrity no;
    check-mx ignore;
    check-wildcard no;
}};
controls {{ }};
{zones}""")
        family = "-6" if spec.is_ipv6 else "-4"
        return [str(unconfined(program, spec.work_dir)), "-g", family, "-n", "1", "-c", "named.conf"]
