"""The findings' tables, by the names that mark their places in the pages."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from findings.deploying import NEEDS
from findings.experiments import BESIDE_STOCK, CONTENDERS, EXPERIMENTS, TODAY, UNCHANGED, VARIATIONS
from findings.stored import Figure, figure
from pqlab.analysis.statistics import show_figure

HEADLINE = ("ecdsa-p256", "falcon-512", "tcp-fallback-reuse", "tcp-fast-open", "quic", "qbf-1rtt", "parity")
_FRAGMENTING = ("qbf-1rtt", "parity")
_MEAN, _TAIL, _UNANSWERED = "latency_mean_ms", "latency_p99_ms", "unanswered_share"


def _number(value: float) -> str:
    return show_figure(round(value) if value >= 10 else float(f"{value:.2g}"))


def _plain(found: Figure, scale: float = 1) -> str:
    return "?" if found.value is None else _number(found.value * scale)


def _within(found: Figure, scale: float = 1) -> str:
    """With the longer side of its interval, rounded up, and both to the same place."""
    if found.value is None or found.low is None or found.high is None:
        return f"{_plain(found, scale)}±?"
    value, side = found.value * scale, max(found.value - found.low, found.high - found.value) * scale
    places = 0 if side >= 1 else 1 if value >= 10 else 2
    return f"{value:,.{places}f}±{math.ceil(side * 10**places) / 10**places:,.{places}f}"


def _ranged(found: Figure) -> str:
    """For a tail, whose interval is far from even."""
    if found.value is None:
        return "failed"
    if found.low is None or found.high is None:
        return f"{_plain(found)} (?)"
    return f"{_plain(found)} ({math.floor(found.low):,}\N{EN DASH}{math.ceil(found.high):,})"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], *, words_at_end: int = 0) -> str:
    rule = ["---", *["--:"] * (len(heads) - 1 - words_at_end), *["---"] * words_at_end]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, rule, *rows))


@cache
def _axis(run: str, name: str) -> list[str]:
    tree = EXPERIMENTS[run].tree()
    return [str(label) for label in (tree.get("cases", {}) | tree.get("matrix", {}))[name]]


def fastest_first() -> list[str]:
    return sorted(
        _axis("mix", "approach"), key=lambda name: figure("mix", "latency_mean_ms", name).value or 0
    )


def _cpu(approach: str) -> list[str]:
    run = "cpu" if approach in _axis("cpu", "approach") else "mix"
    resolver, servers, sidecars = (
        figure(run, f"{part}_cpu_ms", approach) for part in ("resolver_host", "servers", "server_sidecars")
    )
    return [_within(resolver, 1000), _within(servers + sidecars, 1000)]


def _mean_and_tail(approach: str) -> list[str]:
    return [_within(figure("mix", _MEAN, approach)), _ranged(figure("mix", _TAIL, approach))]


def _mix() -> str:
    def row(name: str) -> list[str]:
        latencies = [_within(figure("mix", "latency_p50_ms", name)), *_mean_and_tail(name)]
        failed, sent = (figure("mix", metric, name) for metric in (_UNANSWERED, "upstream_bytes"))
        return [f"`{name}`", *latencies, _plain(failed, 100), _within(sent), *_cpu(name), *NEEDS[name]]

    heads = ["Approach", "Median", "Mean", "p99", "Failed (%)", "Bytes", "Resolver CPU", "Servers' CPU"]
    return _table([*heads, "Server keeps", "Must change"], map(row, fastest_first()), words_at_end=2)


def _headline() -> str:
    def row(name: str) -> list[str]:
        failed, sent = (figure("mix", metric, name) for metric in (_UNANSWERED, "upstream_bytes"))
        return [f"`{name}`", *_mean_and_tail(name), _plain(failed, 100), _plain(sent)]

    return _table(["Approach", "Mean (ms)", "p99 (ms)", "Failed (%)", "Bytes"], map(row, HEADLINE))


def varied(metric: str, variation: str, approach: str) -> Figure | None:
    """None if that change was not tried on that approach."""
    case = f"{variation}: {approach}"
    runs = (run for run in ("variations", "baselines") if case in _axis(run, "case"))
    return next((figure(run, metric, case) for run in runs), None)


def _mean_and_failures(variation: str, approach: str) -> str:
    mean, failed = (varied(metric, variation, approach) for metric in (_MEAN, _UNANSWERED))
    if not mean or not failed:
        return ""
    return _within(mean) + (f" ({_plain(failed, 100)}%)" if (failed.value or 0) >= 0.001 else "")


def _variations() -> str:
    def tail(variation: str, name: str) -> str:
        found = varied(_TAIL, variation, name)
        return _ranged(found) if found else ""

    changes = [UNCHANGED, *VARIATIONS]
    rows = [
        [f"`{name}`", *(_mean_and_failures(each, name) for each in changes)] for name in (TODAY, *CONTENDERS)
    ]
    rows += [[f"p99, `{name}`", *(tail(each, name) for each in changes)] for name in _FRAGMENTING]
    return _table(["Mean", *changes], rows)


def _stock() -> str:
    heads = [name if "resolver" in case else "pqlab like it" for name, case in BESIDE_STOCK.items()]
    return _table(["", *heads], [["Mean", *(_mean_and_failures("hybrid", name) for name in BESIDE_STOCK)]])


def _loss() -> str:
    paths = _axis("loss", "path")

    def row(label: str, metric: str, name: str, show: Callable[[Figure], str] = _within) -> list[str]:
        return [label, *(show(figure("loss", metric, path, name)) for path in paths)]

    rows = [row(f"`{name}`", _MEAN, name) for name in _axis("loss", "approach")]
    rows += [row(f"p99, `{name}`", _TAIL, name, _ranged) for name in _FRAGMENTING]
    rows += [row(f"Bytes, `{name}`", "upstream_bytes", name, _plain) for name in _FRAGMENTING]
    return _table(["Mean", *paths], rows)


def _denials() -> str:
    algorithms = _axis("denials", "algorithm")
    rows = (
        [proof, *(_plain(figure("denials", "upstream_bytes", proof, each)) for each in algorithms)]
        for proof in _axis("denials", "proof")
    )
    return _table(["Bytes", *(f"`{each}`" for each in algorithms)], rows)


def _ttls() -> str:
    ttls = _axis("ttls", "ttl.hosts")
    rows = (
        [traffic, *(_within(figure("ttls", "validations_per_second", traffic, ttl)) for ttl in ttls)]
        for traffic in _axis("ttls", "traffic")
    )
    return _table(["Validations a second", *(f"TTL {ttl}" for ttl in ttls)], rows)


TABLES: dict[str, Callable[[], str]] = {
    "mix": _mix,
    "headline": _headline,
    "variations": _variations,
    "stock": _stock,
    "loss": _loss,
    "denials": _denials,
    "ttls": _ttls,
}
