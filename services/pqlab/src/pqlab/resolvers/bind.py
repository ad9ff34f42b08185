"""BIND 9 as a resolver, as Debian packages it."""

import base64
import secrets

from pqlab.resolvers.base import ResolverSpec, StockResolver

_CONNECTION = ("-k", "rndc.key", "-s", "127.0.0.1")


class Bind(StockResolver):
    id = "bind"
    package = "bind9"
    program_name = "named"
    version_option = "-v"
    _control_name = "rndc"
    _status = (*_CONNECTION, "status")

    def is_resolving(self, status: str) -> bool:
        return "recursive clients: 0/" not in status

    def _configure(self, spec: ResolverSpec) -> list[str]:
        secret = base64.b64encode(secrets.token_bytes(32)).decode()
        (spec.work_dir / "rndc.key").write_text(
            f'key control {{ algorithm hmac-sha256; secret "{secret}"; }};\n'
        )
        # In place of the built-in hints, which name the real root servers.
        glue = f"ns. 3600 {'AAAA' if spec.is_ipv6 else 'A'} {spec.root_address}"
        (spec.work_dir / "hints").write_text(f". 3600 NS ns.\n{glue}\n")
        anchors = " ".join(
            f'. static-ds {tag} {algorithm} {digest_type} "{digest}";'
            for *_, tag, algorithm, digest_type, digest in map(str.split, spec.anchor.splitlines())
        )
        not_built_in = "".join(f'    disable-empty-zone "{zone}";\n' for zone in spec.zones)
        (spec.work_dir / "named.conf").write_text(f"""\
include "rndc.key";
controls {{ inet 127.0.0.1 allow {{ 127.0.0.1; }} keys {{ control; }}; }};
options {{
    directory ".";
    pid-file none;
    session-keyfile none;
    listen-on {{ {"none" if spec.is_ipv6 else spec.address}; }};
    listen-on-v6 {{ {spec.address if spec.is_ipv6 else "none"}; }};
    allow-recursion {{ any; }};
    edns-udp-size {spec.edns_size};
    dnssec-validation yes;
    trust-anchor-telemetry no;
    qname-minimization off;
    synth-from-dnssec no;
{not_built_in}}};
trust-anchors {{ {anchors} }};
zone "." {{ type hint; file "hints"; }};
zone "." {{ type static-stub; server-addresses {{ {spec.root_address}; }}; }};
""")
        return ["-g", "-n", "1", "-c", "named.conf", *([] if spec.is_ipv6 else ["-4"])]

    def _forgetting(self, question: tuple[str, str] | None) -> list[list[str]]:
        command = ["flushname", question[0]] if question else ["flush"]
        return [[*_CONNECTION, "-q", "--", *command]]
