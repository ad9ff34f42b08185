"""What `helm test` runs. It tries the installed parts as a user would."""

import base64
import json
import os
import sys
import time
from collections.abc import Callable
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

PATIENCE_S = 90


def get(url: str, authorization: str = "") -> tuple[int, bytes]:
    request = Request(url, headers={"Authorization": authorization} if authorization else {})
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=20) as response:
            return response.status, response.read()
    except HTTPError as error:
        return error.code, error.read()


def expect(claim: str, holds: Callable[[], bool]) -> None:
    deadline, cause = time.monotonic() + PATIENCE_S, ""
    while time.monotonic() < deadline:
        try:
            if holds():
                print("ok:", claim)
                return
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = f" ({error!r})"
        time.sleep(1)
    sys.exit(f"not so: {claim}{cause}")


service, admin = os.environ["SERVICE"], "Bearer " + os.environ["ADMIN_TOKEN"]
expect("the database answers", lambda: get(f"{service}/readyz")[0] == 200)
expect("the API refuses a stranger", lambda: get(f"{service}/api/v1/runs")[0] == 401)
expect("the API serves the administrator", lambda: get(f"{service}/api/v1/catalogue", admin)[0] == 200)

if prometheus := os.getenv("PROMETHEUS"):
    query = f"{prometheus}/api/v1/query?query=pqlab_trials_limit"
    expect("Prometheus scrapes the service", lambda: bool(json.loads(get(query)[1])["data"]["result"]))

if grafana := os.getenv("GRAFANA"):
    login = "Basic " + base64.b64encode(f"admin:{os.environ['GRAFANA_PASSWORD']}".encode()).decode()
    dashboard = f"{grafana}/api/dashboards/uid/pqlab-run"
    expect("Grafana has the dashboard that runs link to", lambda: get(dashboard, login)[0] == 200)
