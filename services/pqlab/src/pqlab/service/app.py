"""Puts the features together."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from pqlab.service import dashboard, monitoring
from pqlab.service.access import routes as access
from pqlab.service.access.guard import Guard
from pqlab.service.access.roles import VIEWER
from pqlab.service.assessments import routes as assessments
from pqlab.service.catalogue import routes as catalogue
from pqlab.service.charts import routes as charts
from pqlab.service.compare import routes as compare
from pqlab.service.context import Lab
from pqlab.service.experiments import routes as experiments
from pqlab.service.exports import routes as exports
from pqlab.service.papers import routes as papers
from pqlab.service.refusals import Refusal, handle_refusals
from pqlab.service.reports import routes as reports
from pqlab.service.runs import routes as runs
from pqlab.service.trials import routes as trials
from pqlab.service.uploads import routes as uploads

API = "/api/v1"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request is refused."},
    "5XX": {"model": Refusal, "description": "The disk or the database cannot be used."},
}


def _routes() -> FastAPI:
    app = FastAPI(
        title="pqlab",
        description=(
            "Send a token as `Authorization: Bearer TOKEN`. A refusal has a `message`, and a list "
            "of `problems`, each with its own `message`, `field`, `line` and `file`. Progress is "
            "polled, not pushed. A request whose `Origin` is another site is refused."
        ),
        version=version("pqlab"),
        openapi_url=f"{API}/openapi.json",
        # Both load scripts from other sites.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        redirect_slashes=False,
    )
    app.include_router(access.router, prefix=API, responses=_REFUSALS)
    # No route of these can forget to ask who is calling.
    launching = (catalogue, experiments, assessments, uploads)
    for feature in (*launching, runs, trials, compare, exports, reports, charts, papers):
        app.include_router(feature.router, prefix=API, dependencies=[VIEWER], responses=_REFUSALS)
    app.include_router(monitoring.router, responses=_REFUSALS)
    return app


def openapi_schema() -> dict[str, Any]:
    return _routes().openapi()


def create_app(lab: Lab, scheduler_alive: Callable[[], bool] = lambda: False) -> FastAPI:
    app = _routes()
    app.state.lab = lab
    app.state.monitor = monitoring.Monitor(lab, scheduler_alive)
    handle_refusals(app)
    app.router.default = dashboard.Dashboard(dashboard.FOLDER)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=1)
    app.add_middleware(Guard, options=lab.options)
    app.add_middleware(monitoring.RequestLog, monitor=app.state.monitor)
    return app
