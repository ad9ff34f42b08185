"""The built programs, and how tests run them."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PQDNS = ROOT / "build/bin/pqdns"
PQLAB = ROOT / "build/bin/pqlab"
COREDNS = ROOT / "build/bin/pqlab-coredns"


def pqdns(*args, status=0):
    done = subprocess.run([PQDNS, *map(str, args)], capture_output=True, text=True, check=False)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


class Daemon:
    def __init__(self, process):
        self.process = process

    def event(self):
        line = self.process.stdout.readline()
        assert line, f"{self.process.args} ended with status {self.process.wait()}"
        return json.loads(line)

    def stop(self):
        """Ends it, and returns its statistics."""
        self.process.terminate()
        while (event := self.event())["event"] != "stats":
            pass
        self.process.wait()
        return event


@contextmanager
def daemon(*args, prefix=()):
    """A pqdns daemon that has said it is ready."""
    command = [*prefix, PQDNS, *map(str, args)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            running = Daemon(process)
            assert running.event()["event"] == "ready"
            yield running
        finally:
            process.kill()
