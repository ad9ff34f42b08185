"""What other people's programs cannot do, or were not told to."""

from pqlab.experiment.levels import plan_zones
from pqlab.experiment.settings import Settings, Transport
from pqlab.programs.program import AnyProgram, Daemon
from pqlab.programs.registry import programs

_DEFAULT = Settings.model_fields


def proxied_levels(settings: Settings) -> list[str]:
    """Those whose delivery is a user's two proxies."""
    return [zone.level for zone in plan_zones(settings) if zone.delivery in programs().deliveries]


def programs_of(settings: Settings) -> list[AnyProgram]:
    offered, deliveries = programs(), dict.fromkeys(zone.delivery for zone in plan_zones(settings))
    return [
        offered.servers[settings.server],
        *([offered.resolvers[settings.resolver]] if settings.is_stock else []),
        *(offered.deliveries[id_] for id_ in deliveries if id_ in offered.deliveries),
    ]


def forgets_answers(settings: Settings) -> bool:
    """Whether the resolver can drop an answer without a restart."""
    return not settings.is_stock or bool(programs().resolvers[settings.resolver].control.forget_answer)


def unsupported_by_programs(settings: Settings) -> str | None:
    return _of_server(settings) or _of_resolver(settings) or _of_proxies(settings)


def ignored_setting(id_: str, daemons: list[Daemon], asked: dict[str, tuple[str, bool]]) -> str | None:
    """A setting that no template takes would label a result that it had no part in."""
    for variable, (setting, is_asked) in asked.items():
        if is_asked and not any(daemon.uses(variable) for daemon in daemons):
            return f"{setting} would not reach {id_}, whose file does not use the variable {variable}"
    return None


def _udp_size(settings: Settings, *, matters: bool = True) -> dict[str, tuple[str, bool]]:
    return {
        "udp_size": ("max_udp_size", matters and settings.max_udp_size != _DEFAULT["max_udp_size"].default)
    }


def _conditions(settings: Settings) -> dict[str, bool]:
    return {
        "minimal": settings.answers.minimal,
        "compression": settings.answers.compression,
        "aggressive_denial": settings.aggressive_denial,
        "qname_minimisation": settings.qname_minimisation,
        "denials": settings.workload.may_be_denied,
        "own_root": bool(settings.zones.root.file),
    }


def _of_server(settings: Settings) -> str | None:
    server, answers = programs().servers[settings.server], settings.answers
    asked = {
        "minimal": ("answers.minimal", not answers.minimal),
        "compression": ("answers.compression", not answers.compression),
        **_udp_size(settings, matters=not settings.server_sidecar),
    }
    refusal = server.refusal(**_conditions(settings), sidecar=settings.server_sidecar)
    return refusal or ignored_setting(server.id, [server], asked)


def _of_resolver(settings: Settings) -> str | None:
    if not settings.is_stock:
        return None
    resolver, now = programs().resolvers[settings.resolver], _conditions(settings)
    refusal = resolver.refusal(**now, sidecar=settings.has_resolver_sidecar)
    matters = {
        "aggressive_denial": now["aggressive_denial"] or now["denials"],
        "qname_minimisation": now["qname_minimisation"],
    }
    # A file that refuses a setting's other value says that the program always has this one.
    refused = {condition for each in resolver.unsupported for condition in each.when.items()}
    asked = {key: (key, does) for key, does in matters.items() if (key, not now[key]) not in refused}
    asked |= _udp_size(settings, matters=not settings.has_resolver_sidecar)
    return refusal or ignored_setting(resolver.id, [resolver], asked)


def _of_proxies(settings: Settings) -> str | None:
    for zone in plan_zones(settings):
        if not (delivery := programs().deliveries.get(zone.delivery)):
            continue
        if zone.has_keys_online or zone.signing.has_ladders:
            work = "signs online" if zone.has_keys_online else "chooses an answer's ladders"
            return f"{delivery.id} takes the place of the server's sidecar, which {work}"
        if reason := ignored_setting(delivery.id, list(delivery.daemons), _udp_size(settings)):
            return reason
    if len(proxied_levels(settings)) == len(plan_zones(settings)):
        for key in sorted(settings.transport.model_fields_set):
            if getattr(settings.transport, key) != getattr(Transport(), key):
                return f"transport.{key.removesuffix('_us')} is a setting of pqlab's own deliveries"
    return None
