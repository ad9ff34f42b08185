"""The process of `pqlab serve`."""

import gc
import os
import signal
import socket
import sys
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path

import uvicorn

from pqlab.backends.registry import BACKENDS
from pqlab.service.app import create_app
from pqlab.service.context import Lab
from pqlab.service.options import Options
from pqlab.service.policy import new_token
from pqlab.service.scheduler.scheduler import Scheduler
from pqlab.store.store import Store
from pqlab.system.errors import PqlabError

_GRACE_S = 3
# Longer than clients and proxies keep an idle connection (httpx 5 s, nginx 60 s), or a request could cross its closing.
KEEP_ALIVE_S = 75


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise PqlabError(f"cannot listen on {host} port {port}: {error.strerror}; see --port") from error
    # Connections inherit it. Without it, a reply's body waits for the delayed ACK of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_service(options: Options, data: Path | None, database_url: str | None, port: int, page: str) -> None:
    invitation = ""
    if not options.policy.authenticates:
        token = new_token()
        options = replace(options, policy=options.policy.with_guest_token(token))
        invitation = f"Your account needs no token. Any other account needs this one: {token}\n"
    lab = Lab(options, Store(data, database_url), BACKENDS[options.backend]())
    scheduler, host = Scheduler(lab), options.policy.host
    listener = _listen(host, port)
    shown = f"[{host}]" if ":" in host else host
    config = uvicorn.Config(
        create_app(lab, lambda: scheduler.alive),
        log_config=None,
        access_log=False,
        # The peer's own address decides whether it is the trusted proxy.
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
        timeout_keep_alive=KEEP_ALIVE_S,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again when it has stopped, which must not cut the cleaning up short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    # All that exists now stays for good. Searching it for garbage would add 0.1 s to every few requests.
    gc.freeze()
    scheduler.start()
    try:
        url = f"http://{shown}:{listener.getsockname()[1]}/{page}"
        # In one write: a script may read the first line and close the pipe.
        print(f"pqlab is at {url}\n{invitation}", end="", flush=True)
        # Only on a desktop: elsewhere it would be a text browser, in this terminal.
        if page and sys.stdout.isatty() and (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([listener])
    finally:
        scheduler.stop()
        lab.store.close()
