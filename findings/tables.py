"""The findings' tables, by the names that mark their places in the pages."""

from collections.abc import Callable, Iterable, Sequence

from findings.deploying import NEEDS
from findings.experiments import BESIDE_STOCK, CONTENDERS, EXPERIMENTS, VARIATIONS
from findings.stored import Figure, figure
from pqlab.analysis.statistics import show_figure

HEADLINE = ("ecdsa-p256", "falcon-512", "tcp-fallback-reuse", "tcp-fast-open", "quic", "qbf-1rtt", "parity")
_UNANSWERED = "unanswered_share"


def _number(value: float) -> str:
    return show_figure(round(value) if value >= 10 else float(f"{value:.2g}"))


def _plain(found: Figure, scale: float = 1) -> str:
    return "failed" if found.value is None else _number(found.value * scale)


def _within(found: Figure, scale: float = 1) -> str:
    """With the longer side of its interval."""
    if found.value is None:
        return "failed"
    if found.low is None or found.high is None:
        return f"{_plain(found, scale)}±?"
    side = max(found.value - found.low, found.high - found.value) * scale
    return f"{_plain(found, scale)}±{_number(max(side, 0.1))}"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], *, words_at_end: int = 0) -> str:
    rule = ["---", *["--:"] * (len(heads) - 1 - words_at_end), *["---"] * words_at_end]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, rule, *rows))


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


def _mix() -> str:
    def row(name: str) -> list[str]:
        latencies = [_within(figure("mix", f"latency_{each}_ms", name)) for each in ("p50", "mean", "p99")]
        failed, sent = (figure("mix", metric, name) for metric in (_UNANSWERED, "upstream_bytes"))
        return [f"`{name}`", *latencies, _plain(failed, 100), _within(sent), *_cpu(name), *NEEDS[name]]

    heads = ["Approach", "Median", "Mean", "p99", "Failed (%)", "Bytes", "Resolver CPU", "Servers' CPU"]
    return _table([*heads, "Server keeps", "Must change"], map(row, fastest_first()), words_at_end=2)


def _headline() -> str:
    def row(name: str) -> list[str]:
        latencies = [_within(figure("mix", f"latency_{each}_ms", name)) for each in ("mean", "p99")]
        failed, sent = (figure("mix", metric, name) for metric in (_UNANSWERED, "upstream_bytes"))
        return [f"`{name}`", *latencies, _plain(failed, 100), _plain(sent)]

    return _table(["Approach", "Mean (ms)", "p99 (ms)", "Failed (%)", "Bytes"], map(row, HEADLINE))


def _mean_and_failures(case: str) -> str:
    mean, failed = (figure("variations", metric, case) for metric in ("latency_mean_ms", _UNANSWERED))
    return _within(mean) + (f" ({_plain(failed, 100)}%)" if (failed.value or 0) >= 0.001 else "")


def _variations() -> str:
    def entry(variation: str, name: str) -> str:
        return _mean_and_failures(f"{variation}: {name}") if name in VARIATIONS[variation][1] else ""

    rows = ([f"`{name}`", *(entry(each, name) for each in VARIATIONS)] for name in CONTENDERS)
    return _table(["", *VARIATIONS], rows)


def _stock() -> str:
    return _table(list(BESIDE_STOCK), [[_mean_and_failures(f"hybrid: {name}") for name in BESIDE_STOCK]])


def _loss() -> str:
    def entry(*labels: str) -> str:
        tail, sent = (figure("loss", metric, *labels) for metric in ("latency_p99_ms", "upstream_bytes"))
        return f"{_within(tail)}; {_plain(sent)}"

    deliveries = _axis("loss", "delivery")
    rows = ([path, *(entry(path, each) for each in deliveries)] for path in _axis("loss", "path"))
    return _table(["p99; bytes", *(f"`{each}`" for each in deliveries)], rows)


def _denials() -> str:
    algorithms = _axis("denials", "algorithm")
    rows = (
        [proof, *(_within(figure("denials", "upstream_bytes", proof, each)) for each in algorithms)]
        for proof in _axis("denials", "proof")
    )
    return _table(["Bytes", *(f"`{each}`" for each in algorithms)], rows)


def _ttls() -> str:
    names = _axis("ttls", "workload.names")
    rows = (
        [f"TTL {ttl}", *(_within(figure("ttls", "validations_per_second", each, ttl)) for each in names)]
        for ttl in _axis("ttls", "ttl.hosts")
    )
    return _table(["Validations a second", *(f"{int(each):,} names" for each in names)], rows)


TABLES: dict[str, Callable[[], str]] = {
    "mix": _mix,
    "headline": _headline,
    "variations": _variations,
    "stock": _stock,
    "loss": _loss,
    "denials": _denials,
    "ttls": _ttls,
}
