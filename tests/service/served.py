"""A real `pqlab serve`, and a client of it."""

import os
import subprocess
from contextlib import contextmanager

import httpx
import yaml

from support.processes import eventually
from support.programs import PQLAB

TOKENS = {name: f"{name}-token-0123456789" for name in ("ada", "bob", "vera", "root")}
ROLES = {"ada": "runner", "bob": "runner", "vera": "viewer", "root": "admin"}
HOSTILE_NAME = r"=1+1 \input{x} 50% & $a_b$ <b>|"


def experiment(settings=None, matrix=None, **head):
    settings = {"algorithm": "ecdsa-p256", "workload.queries": 4, "measurement.tolerance": "5s"} | (
        settings or {}
    )
    return yaml.safe_dump({**head, "settings": settings, "matrix": matrix or {}}, sort_keys=False)


class Service:
    def __init__(self, process, url, data):
        self.process, self.url, self.data = process, url, data
        self.http = httpx.Client(base_url=url, timeout=200, trust_env=False)

    def ask(self, method, path, status=200, user="ada", headers=None, **more):
        headers = ({"Authorization": f"Bearer {TOKENS[user]}"} if user else {}) | (headers or {})
        response = self.http.request(method, f"/api/v1{path}", headers=headers, **more)
        assert response.status_code == status, response.text
        return response

    def get(self, path, **params):
        return self.ask("GET", path, params=params).json()

    def launch(self, text, user="ada", **body):
        return self.ask("POST", "/runs", 201, user, json={"yaml": text, **body}).json()["id"]

    def upload(self, content):
        return self.ask("POST", "/uploads", 201, params={"name": "file"}, content=content).json()["id"]

    def ended(self, run):
        eventually(lambda: self.get(f"/runs/{run}/progress")["status"] not in ("queued", "running"))
        return self.get(f"/runs/{run}")

    def table(self, run, table="cells", form="csv"):
        return self.ask("GET", f"/runs/{run}/export/table", params={"table": table, "format": form}).text


@contextmanager
def serving(data, *options, env=None):
    tokens = ",".join(f"{name}:{ROLES[name]}:{token}" for name, token in TOKENS.items())
    env = os.environ | {"PQLAB_TOKENS": tokens} | (env or {})
    command = [PQLAB, "serve", "--port=0", f"--data={data}", "--log-format=text", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield Service(process, process.stdout.readline().split()[-1].rstrip("/"), data)
        finally:
            process.terminate()
            try:
                process.wait(120)
            finally:
                process.kill()
