"""A run's cells side by side, each with its repetitions pooled."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from grafana.panels import Panel, bars, frame
from grafana.trials import final, variables

# By cell, so that trials which differ in loss, or in any other setting, are never pooled.
_CELL = "{{algorithm}} {{delivery}} (cell {{cell}})"
_QUERIES = "pqdns_client_queries_total"
_SIDECAR = "pqdns_resolver_sidecar"
_EXCHANGES = final(f"{_SIDECAR}_exchanges_total")
_LIVE = "A trial counts until it ends as invalid or failed; publish from the stored results."


def _ratio(title: str, description: str, unit: str, above: str, below: str) -> Panel:
    total = "sum by (algorithm, delivery, cell)"
    return bars(title, f"{description} {_LIVE}", unit, _CELL, f"{total} ({above}) / ({total} ({below}) > 0)")


def _mean(title: str, description: str, histogram: str) -> Panel:
    return _ratio(
        title, description, "s", final(f"{histogram}_seconds_sum"), final(f"{histogram}_seconds_count")
    )


def _per_exchange(title: str, description: str, unit: str, counter: str, *matchers: str) -> Panel:
    return _ratio(title, description, unit, final(f"{_SIDECAR}_{counter}_total", *matchers), _EXCHANGES)


def dashboard() -> Dashboard:
    unanswered = final(_QUERIES, 'security=~"bogus|failed"')
    sent, received = 'direction="sent"', 'direction="received"'
    rows = {
        "At the clients": [
            _mean("Mean latency", "Of secure and insecure answers.", "pqdns_client_latency"),
            _ratio(
                "Bogus or failed", "The mean leaves these out.", "percentunit", unanswered, final(_QUERIES)
            ),
        ],
        "Per exchange with a name server, priming included": [
            _mean("Time", "Until the answer is whole.", f"{_SIDECAR}_exchange"),
            _per_exchange("DNS bytes received", "Without headers.", "decbytes", "message_bytes", received),
            _per_exchange("DNS messages sent", "Fragments' requests too.", "none", "messages", sent),
        ],
        "How exchanges went, priming included": [
            _per_exchange(
                "Carried by the delivery", "A small answer needs none.", "percentunit", "delivery_used"
            ),
            _per_exchange("Fell back", "The delivery gave way to another.", "percentunit", "fallbacks"),
            _per_exchange("Datagrams sent again", "TCP's own are not seen.", "none", "retransmissions"),
        ],
    }
    return frame("pqlab-deliveries", "deliveries compared", variables(), rows)
