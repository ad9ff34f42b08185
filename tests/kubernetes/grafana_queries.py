"""Asks Prometheus what Grafana would ask it for a dashboard's address."""

import math
import re
from urllib.parse import parse_qsl, urlsplit

import httpx


class Visit:
    """A dashboard, opened with the time range and the variables of a link."""

    def __init__(self, prometheus, dashboard, link):
        self._prometheus, self.dashboard = prometheus, dashboard
        given = dict(parse_qsl(urlsplit(link).query))
        self._range = {"start": int(given["from"]) / 1000, "end": int(given["to"]) / 1000}
        self.variables = {"__range": f"{round(self._range['end'] - self._range['start'])}s"}
        self.options = {}
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                self._choose(variable, given.get(f"var-{variable['name']}"))

    def _choose(self, variable, given):
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        options = self._ask(f"label/{label}/values", {"match[]": self._fill(series)} | self._range)
        self.options[variable["name"]] = options
        self.variables[variable["name"]] = given or variable.get("allValue") or options[0]

    def _fill(self, expression, window_s=None):
        values = self.variables | {"__rate_interval": f"{window_s}s"}
        return re.sub(r"\$(\w+)", lambda match: values[match[1]], expression)

    def _ask(self, path, parameters):
        response = httpx.get(
            f"{self._prometheus}/api/v1/{path}", params=parameters, timeout=60, trust_env=False
        )
        assert response.status_code == 200, (parameters, response.text)
        return response.json()["data"]

    def series(self, target):
        """The labels and finite values of each series that has any."""
        if target["instant"]:
            found = self._ask("query", {"query": self._fill(target["expr"]), "time": self._range["end"]})
        else:
            step_s = int(target["interval"].removesuffix("s"))
            query = self._fill(target["expr"], 4 * step_s)
            found = self._ask("query_range", {"query": query, "step": step_s} | self._range)
        rows = []
        for row in found["result"]:
            values = [float(value) for _, value in row.get("values") or [row["value"]]]
            if finite := list(filter(math.isfinite, values)):
                rows.append((row["metric"], finite))
        return rows

    def targets(self):
        panels = [panel for panel in self.dashboard["panels"] if panel["type"] != "row"]
        assert all(panel["targets"] for panel in panels)
        return [(panel["title"], target) for panel in panels for target in panel["targets"]]

    def last(self, title, label=None):
        """A panel's last values, by a label."""
        [target] = [target for name, target in self.targets() if name == title]
        return {labels.get(label): values[-1] for labels, values in self.series(target)}
