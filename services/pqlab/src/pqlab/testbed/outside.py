"""The compiler's part for other people's programs: name servers, resolvers and a delivery's proxies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pqlab.experiment.settings import Settings
from pqlab.programs.configure import ProxySpec, ResolverSpec, ServerSpec, configure, configure_proxy
from pqlab.programs.program import AnyProgram, Daemon, Invocation, Program, Proxies
from pqlab.programs.registry import programs
from pqlab.testbed.limits import FIRST_ANSWER_LIMIT_S
from pqlab.testbed.plan import FirstQuery, Process, Readiness
from pqlab.zones.hierarchy import ServedZone

CLIENT, RESOLVER = "client", "resolver"
METRICS_PORT = 9153
LOOPBACK = "127.0.0.1"
# Where a name server listens when a sidecar or a proxy has port 53.
BEHIND_PORT = 5353
# The resolver's host has a proxy for each name server, on this port and those after it.
_FIRST_PROXY_PORT = 5400


@dataclass(frozen=True)
class Outside:
    settings: Settings
    # From the root down, and by the hosts that serve them.
    zones: Sequence[ServedZone]
    held: dict[str, list[ServedZone]]

    @property
    def _is_ipv6(self) -> bool:
        return self.settings.ip_version == "6"

    def endpoint(self, host: str, port: int = 53) -> str:
        return f"[@{host}@]:{port}" if self._is_ipv6 else f"@{host}@:{port}"

    def delivery_of(self, host: str) -> Proxies | None:
        return programs().deliveries.get(self.held[host][0].plan.delivery)

    @property
    def proxy_ports(self) -> dict[str, int]:
        """On the resolver's host, by the server's host that each proxy asks."""
        hosts = [host for host in self.held if self.delivery_of(host) and self.settings.has_resolver_sidecar]
        return {host: port for port, host in enumerate(hosts, _FIRST_PROXY_PORT)}

    def name_server(self, host: str, zones: Sequence[ServedZone], folder: str, *, metrics: bool) -> Process:
        settings, program = self.settings, programs().servers[self.settings.server]
        address, port = (LOOPBACK, BEHIND_PORT) if settings.server_sidecar else (f"@{host}@", 53)
        spec = ServerSpec(
            {each.plan.origin: each.signed.file for each in zones},
            address,
            port,
            ipv6=self._is_ipv6 and not settings.server_sidecar,
            minimal=settings.answers.minimal,
            compression=settings.answers.compression,
            udp_size=zones[0].plan.max_udp_size,
            metrics_port=METRICS_PORT if metrics else None,
        )
        return server_process(f"{host}-server", host, folder, program, spec)

    def resolver(self) -> Process:
        program, (root, *_, leaf) = programs().resolvers[self.settings.resolver], self.zones
        spec = ResolverSpec(
            f"@{RESOLVER}@",
            root.addresses,
            root.signed.ds,
            leaf.plan.origin,
            ipv6=self._is_ipv6,
            udp_size=max(zone.plan.max_udp_size for zone in self.zones),
            aggressive_denial=self.settings.aggressive_denial,
            qname_minimisation=self.settings.qname_minimisation,
        )
        wait, ready = [], program.ready
        if ready.zone or not ready.log:
            wait = [
                f"--server={self.endpoint(RESOLVER)}",
                f"--zone={ready.zone}" if ready.zone else "--reply",
            ]
        return _process(RESOLVER, RESOLVER, RESOLVER, program, program, configure(program, spec), wait)

    def resolver_proxies(self) -> list[Process]:
        return [self._resolver_proxy(host, port) for host, port in self.proxy_ports.items()]

    def _resolver_proxy(self, host: str, port: int) -> Process:
        return self._proxy(host, f"{RESOLVER}-{host}-proxy", RESOLVER, (LOOPBACK, port, f"@{host}@", 53))

    def server_proxy(self, host: str) -> Process:
        return self._proxy(host, f"{host}-proxy", host, (f"@{host}@", 53, LOOPBACK, BEHIND_PORT))

    def _proxy(self, server: str, name: str, host: str, ends: tuple[str, int, str, int]) -> Process:
        delivery = self.delivery_of(server)
        assert delivery
        daemon = delivery.resolver if host == RESOLVER else delivery.server
        spec = ProxySpec(*ends, ipv6=self._is_ipv6, udp_size=self.held[server][0].plan.max_udp_size)
        invocation = configure_proxy(daemon, delivery.origin.folder, spec)
        return _process(name, host, name, delivery, daemon, invocation, [])

    def first_queries(self) -> Iterator[FirstQuery]:
        wait = ["pqdns", "wait", f"--timeout-ms={FIRST_ANSWER_LIMIT_S * 1000}"]
        for host, port in self.proxy_ports.items():
            zone = self.held[host][0].plan
            far = [self.server_proxy(host)] if self.settings.server_sidecar else []
            command = [*wait, f"--server={LOOPBACK}:{port}", "--tcp", f"--zone={zone.origin}"]
            yield FirstQuery(zone.delivery, command, self._resolver_proxy(host, port), far)
        if self.settings.is_stock and not programs().resolvers[self.settings.resolver].origin.is_shipped:
            command = [*wait, f"--server={self.endpoint(RESOLVER)}", "--resolution"]
            yield FirstQuery(self.settings.resolver, command, self.resolver())


def server_process(name: str, host: str, folder: str, program: Program, spec: ServerSpec) -> Process:
    """It is ready once it serves its zones."""
    wait = [f"--server=[{spec.address}]:{spec.port}" if spec.ipv6 else f"--server={spec.address}:{spec.port}"]
    wait += [f"--zone={origin}" for origin in spec.zones]
    if rejection := program.rejection:
        wait += [f"--log=logs/{name}.log", f"--rejection={rejection.text}"]
        wait += [f"--cause={text}" for text in rejection.causes]
    return _process(name, host, folder, program, program, configure(program, spec), wait)


def _process(
    name: str,
    host: str,
    folder: str,
    program: AnyProgram,
    daemon: Daemon,
    invocation: Invocation,
    wait: list[str],
) -> Process:
    """`wait` are the options of `pqdns wait`, if a query is to tell that it is ready."""
    within_us = daemon.ready.within_us
    command = ["pqdns", "wait", f"--timeout-ms={within_us // 1000}", *wait] if wait else []
    return Process(
        name,
        host,
        invocation.command,
        folder,
        invocation.files,
        invocation.environment,
        daemon.run_from_copy,
        Readiness(within_us, daemon.ready.log, command),
        program.image,
        invocation.brought,
    )
