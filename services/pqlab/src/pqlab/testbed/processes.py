"""The compiler's second half: each host's processes, and the options and files of pqlab's own."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pqlab.experiment.levels import MAX_UDP_PAYLOAD, carrier_of, plan_zones
from pqlab.experiment.program_rules import forgets_answers
from pqlab.experiment.settings import Settings
from pqlab.programs.program import Control
from pqlab.programs.registry import programs
from pqlab.testbed.limits import PRIMING_TIMEOUT_S
from pqlab.testbed.outside import BEHIND_PORT, CLIENT, LOOPBACK, METRICS_PORT, RESOLVER, Outside
from pqlab.testbed.plan import Client, Process, Steering
from pqlab.zones.hierarchy import ServedZone

CONTROL, SIDECAR_CONFIG = "control.sock", "sidecar.json"
SIDECAR_METRICS_PORT = 9154
_CHANNEL, _INTERCEPT, _EXCHANGES = "sidecar.sock", "intercept.sock", "exchanges.jsonl"
# Our resolver's, when the driver has the one that the client uses.
_OWN_CONTROL = "resolver.sock"
# How the sidecar reaches a user's proxy. It loses nothing, and carries any size.
_TO_PROXY = "tcp-reuse"
_PATIENTLY = f"--timeout-ms={PRIMING_TIMEOUT_S * 1000}"
_FLUSH = {"warm": "answers", "cold": "all"}
# Prometheus takes up to 10 s to find a new pod, and then scrapes it twice.
_LINGER_MS = 15_000


def _web_roots(zones: Sequence[ServedZone]) -> list[Path]:
    """What their host's web server holds. With none, there is no such server."""
    return [root for zone in zones if (root := zone.signed.web_root)]


def held_back_us(settings: Settings) -> int | None:
    """For how long a server holds a response back, if any does."""
    is_held = any(carrier_of(settings, zone).sends_extra_responses for zone in plan_zones(settings))
    return settings.transport.atr_delay_us if is_held else None


@dataclass(frozen=True)
class Processes:
    settings: Settings
    zones: Sequence[ServedZone]
    metrics: bool

    @property
    def _is_ipv6(self) -> bool:
        return self.settings.ip_version == "6"

    @cached_property
    def zones_by_host(self) -> dict[str, list[ServedZone]]:
        return {host: held for zone in self.zones for host, held in zone.by_host().items()}

    @cached_property
    def outside(self) -> Outside:
        return Outside(self.settings, self.zones, self.zones_by_host)

    def _pqdns(self, *args: str) -> list[str]:
        return ["pqdns", *self.settings.catalogue.options(), *args]

    def _metrics(self, port: int) -> list[str]:
        return [f"--metrics=0.0.0.0:{port}"] if self.metrics else []

    @property
    def _client_command(self) -> list[str]:
        return self._pqdns("client", f"--server={self.outside.endpoint(RESOLVER)}")

    def client(self) -> Client:
        workload = self.settings.workload
        pace = [f"--timeout-ms={-(-workload.timeout_us // 1000)}", f"--clients={workload.clients}"]
        if workload.queries_per_second:
            pace.append(f"--rate={workload.queries_per_second}")
        elif workload.replay_speed:
            pace.append("--timed")
        elif workload.cache in _FLUSH:
            pace += [f"--control={CONTROL}", f"--before-each={_FLUSH[workload.cache]}"]
        measured = [*self._metrics(METRICS_PORT), f"--linger-ms={_LINGER_MS}"] if self.metrics else []
        if workload.precision:
            measured.append(f"--precision={workload.precision}")
        priming = [_PATIENTLY]
        if forgets_answers(self.settings):
            priming += [f"--control={CONTROL}", "--before-each=answers"]
        return Client(
            CLIENT,
            self._client_command,
            priming=priming,
            pace=pace,
            settles_by=CONTROL,
            is_open_loop=workload.open_loop,
            measured=measured,
        )

    def of_resolver(self) -> Iterator[Process]:
        yield from self.outside.resolver_proxies()
        if self.settings.has_resolver_sidecar:
            yield self._resolver_sidecar()
        yield self._resolver()

    def _resolver(self) -> Process:
        return self.outside.resolver() if self.settings.is_stock else self._own_resolver()

    @property
    def _is_steered(self) -> bool:
        return self.settings.is_stock or (
            self.settings.workload.cache == "cold" and bool(self.outside.proxy_ports)
        )

    def steering(self) -> Steering | None:
        if not self._is_steered:
            return None
        control: Control | None = None
        socket: str | None = _OWN_CONTROL
        if self.settings.is_stock:
            control = programs().resolvers[self.settings.resolver].control
            socket = _INTERCEPT if self.settings.has_resolver_sidecar else None
        priming = [*self._client_command, _PATIENTLY]
        return Steering(CONTROL, self._resolver(), control, socket, self.outside.resolver_proxies(), priming)

    def _own_resolver(self) -> Process:
        root, control = self.zones[0], _OWN_CONTROL if self._is_steered else CONTROL
        # On loopback too, for `kubectl port-forward`.
        options = [
            f"--listen={'[::]' if self._is_ipv6 else '0.0.0.0'}:53",
            f"--sidecar={_CHANNEL}",
            f"--control={control}",
        ]
        options += [
            *(f"--root-server={address}" for address in root.addresses),
            "--trust-anchor=anchor",
            f"--validation={self.settings.validation}",
        ]
        if self.settings.aggressive_denial:
            options.append("--aggressive-denial")
        if self.settings.qname_minimisation:
            options.append("--qname-minimisation")
        if not self.settings.sig_tag:
            options.append("--no-sig-tag")
        command = self._pqdns("resolver", *options, *self._metrics(METRICS_PORT))
        return Process(
            RESOLVER, RESOLVER, command, files={"anchor": root.signed.ds + "\n"}, control_socket=control
        )

    def _address_book(self) -> Iterator[dict[str, str]]:
        proxy_ports = self.outside.proxy_ports
        for host, zones in self.zones_by_host.items():
            entry = {"host": self.outside.endpoint(host), "delivery": zones[0].plan.delivery}
            if host in proxy_ports:
                entry = {"host": f"{LOOPBACK}:{proxy_ports[host]}", "delivery": _TO_PROXY}
            entry |= {"web": self.outside.endpoint(host, 80)} if _web_roots(zones) else {}
            named = (pair for zone in zones for pair in zip(zone.plan.servers, zone.addresses, strict=True))
            for address in dict.fromkeys(address for server, address in named if server.host == host):
                yield {"address": address} | entry

    def _resolver_sidecar(self) -> Process:
        transport = self.settings.transport
        config = {
            **({"intercept": {"control": _INTERCEPT}} if self.settings.is_stock else {"channel": _CHANNEL}),
            "exchange_log": _EXCHANGES,
            "address_book": list(self._address_book()),
            "max_udp_size": min(self.settings.max_udp_size, MAX_UDP_PAYLOAD),
            "second_delivery": transport.second_delivery,
            "cookies": transport.cookies,
            "tcp_fallback": transport.tcp_fallback,
            "window": transport.window,
            "retries": transport.retries,
            "timers": transport.timers,
            "kept_connections": transport.kept_connections,
            "key_exchange": transport.key_exchange,
            "retransmit_timer_us": transport.retransmit_timer_us,
        }
        return Process(
            "resolver-sidecar",
            RESOLVER,
            self._pqdns(
                "resolver-sidecar", f"--config={SIDECAR_CONFIG}", *self._metrics(SIDECAR_METRICS_PORT)
            ),
            files={SIDECAR_CONFIG: json.dumps(config)},
            records=[_EXCHANGES],
            counts_operations=True,
        )

    def of_server(self, host: str, zones: Sequence[ServedZone]) -> Iterator[Process]:
        yield self.outside.name_server(host, zones, "server", metrics=self.metrics)
        if roots := {f"web-{number}": root for number, root in enumerate(_web_roots(zones))}:
            options = [
                f"--listen={self.outside.endpoint(host, 80)}",
                *(f"--web-root={name}" for name in roots),
            ]
            yield Process(f"{host}-key-server", host, self._pqdns("key-server", *options), files=roots)
        if self.settings.server_sidecar:
            is_proxied = self.outside.delivery_of(host)
            yield self.outside.server_proxy(host) if is_proxied else self._server_sidecar(host, zones)

    def _server_sidecar(self, host: str, zones: Sequence[ServedZone]) -> Process:
        plan, transport = zones[0].plan, self.settings.transport
        files: dict[str, Path] = {}

        def key_file(private: Path) -> str:
            stem = f"keys/{len(files) // 2}"
            files.update({f"{stem}.private": private, f"{stem}.key": private.with_suffix(".key")})
            return f"{stem}.private"

        options = [
            f"--listen={self.outside.endpoint(host)}",
            f"--backend={LOOPBACK}:{BEHIND_PORT}",
            f"--delivery={plan.delivery}",
            f"--max-udp-size={plan.max_udp_size}",
            f"--second-delivery={transport.second_delivery}",
        ]
        if transport.cookies:
            options.append("--cookies")
        if transport.certificate:
            options.append(f"--certificate={transport.certificate}")
        for row in carrier_of(self.settings, plan).parameters:
            options.append(f"{row.flag}={getattr(transport, f'{row.id}_{row.unit}', row.default)}")
        if plan.signs_online:
            options += [f"--sign-with={key_file(key)}" for each in zones for key in each.signed.data_keys]
        if plan.denies_online:
            options += [f"--deny-with={key_file(key)}" for each in zones for key in each.signed.data_keys]
        if any(each.plan.signing.has_ladders for each in zones):
            options.append("--ladders")
        options += [f"--kem-key={key_file(key)}" for each in zones if (key := each.signed.kem_key)]
        command = self._pqdns("server-sidecar", *options, *self._metrics(SIDECAR_METRICS_PORT))
        return Process(f"{host}-sidecar", host, command, files=files, counts_operations=True)
