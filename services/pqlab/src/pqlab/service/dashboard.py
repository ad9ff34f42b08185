"""Serves the built dashboard. Any path that is not a file or the API's is one of its pages."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).parents[1] / "dashboard"


class Dashboard(StaticFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, check_dir=False)
        self._index = folder / "index.html"
        # It may be built while the service runs.
        self.config_checked = True

    async def get_response(self, path: str, scope: Scope) -> Response:
        top = path.split("/")[0]
        if top == "api" or "\0" in path:
            raise HTTPException(404, "there is no such route; /api/v1/openapi.json lists them")
        if not self._index.exists():
            return PlainTextResponse(
                "The dashboard is not built; run make build. The API is at /api/v1.\n", 404
            )
        try:
            response = await super().get_response(path, scope)
        except HTTPException as error:
            if error.status_code != 404 or top == "assets":
                raise
            response = await super().get_response(self._index.name, scope)
        # The name of an asset holds a hash of its content.
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if top == "assets" else "no-cache"
        return response
