"""The process of `pqlab serve`."""

import socket
from pathlib import Path

import uvicorn

from pqlab.backends import BACKENDS
from pqlab.errors import PqlabError
from pqlab.service.app import create_app
from pqlab.service.context import Lab
from pqlab.service.options import Options
from pqlab.store.store import Store


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PqlabError(f"cannot listen on {host} port {port}: {error.strerror}; see --port") from error


def run_service(options: Options, data: Path, database_url: str | None, port: int, page: str) -> None:
    lab = Lab(options, Store(data, database_url), BACKENDS[options.backend]())
    host = options.policy.host
    listener = _listen(host, port)
    shown = f"[{host}]" if ":" in host else host
    print(f"pqlab is at http://{shown}:{listener.getsockname()[1]}/{page}", flush=True)
    config = uvicorn.Config(create_app(lab), log_config=None, access_log=False, proxy_headers=False)
    uvicorn.Server(config).run([listener])
