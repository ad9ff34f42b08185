"""The service, its queue, and whether Prometheus reaches the testbeds."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from grafana import panels
from grafana.panels import Panel, figure

_REQUESTS = "pqlab_http_request_seconds"


def _service(name: str, *matchers: str) -> str:
    return name + "{" + ", ".join(['job="pqlab"', 'namespace="$namespace"', *matchers]) + "}"


def _rate(name: str) -> str:
    return f"rate({_service(name)}[$__rate_interval])"


def _lines(title: str, description: str, unit: str, series: dict[str, str]) -> Panel:
    return panels.lines(title, description, unit, series, "5s")


def dashboard() -> Dashboard:
    def now(name: str, *matchers: str) -> str:
        return f"sum({_service(name, *matchers)})"

    seconds, requests = (f"sum by (operation) ({_rate(f'{_REQUESTS}_{part}')})" for part in ("sum", "count"))
    # A client listens only while its workload runs.
    targets = 'up{job="pqlab-testbed", namespace="$namespace", container!="client"}'
    rows: dict[str, list[Panel]] = {
        "Now": [
            figure("Service is up", "Its last scrape succeeded.", "bool_yes_no", now("up")),
            figure("Uptime", "Since it last started.", "s", f"time() - {now('process_start_time_seconds')}"),
            figure("Longest wait", "Of the oldest queued run.", "s", now("pqlab_queue_oldest_seconds")),
            figure("Free space", "For the data folder.", "bytes", now("pqlab_data_free_bytes")),
        ],
        "Scheduler": [
            _lines(
                "Runs by status",
                "All that are stored.",
                "none",
                {"{{status}}": f"sum by (status) ({_service('pqlab_runs')})"},
            ),
            _lines(
                "Trials",
                "Under way, beside the limit on those side by side.",
                "none",
                {"under way": now("pqlab_trials_active"), "limit": now("pqlab_trials_limit")},
            ),
            _lines(
                "Testbed processes",
                "They do not answer while a testbed starts and ends. A lasting gap is a NetworkPolicy's doing.",
                "none",
                {"discovered": f"count({targets})", "scraped": f"sum({targets})"},
            ),
        ],
        "API": [
            _lines(
                "Requests",
                "By status code.",
                "reqps",
                {"{{code}}": f"sum by (code) ({_rate(f'{_REQUESTS}_count')})"},
            ),
            _lines(
                "Mean time to answer",
                "By operation.",
                "s",
                {"{{operation}}": f"{seconds} / ({requests} > 0)"},
            ),
        ],
        "The service's process": [
            _lines(
                "CPU",
                "In cores, without the signer, Helm and kubectl, which it starts.",
                "none",
                {"service": f"sum({_rate('process_cpu_seconds_total')})"},
            ),
            _lines("Memory", "Resident.", "bytes", {"service": now("process_resident_memory_bytes")}),
        ],
    }
    return panels.frame("pqlab-platform", "platform", [panels.choice("namespace", 'up{job="pqlab"}')], rows)
