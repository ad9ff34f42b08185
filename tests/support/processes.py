"""Runs other people's programs, and waits for what they do."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import dns.exception


def tool(*command, cwd=None, stdin=None, status=0):
    """Its output, or its errors if it was meant to fail."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def eventually(find, limit_s=400):
    """What it gives, once that is true."""
    deadline = time.monotonic() + limit_s
    while True:
        started = time.monotonic()
        if found := find():
            return found
        assert started < deadline, "it never came about"
        # A slow question, such as kubectl's, takes CPU from what it waits for, and so is asked less often.
        time.sleep(min(max(0.2, 10 * (time.monotonic() - started)), 1))


@contextmanager
def running(command, log, cwd=None):
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=cwd, stdout=output, stderr=output, start_new_session=True)
    try:
        yield process
    finally:
        # The group, because NSD forks.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until_ready(process, log, is_ready, limit_s=60):
    """A server that is not yet listening may refuse the question, or leave it unanswered."""
    deadline = time.monotonic() + limit_s
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, EOFError, dns.exception.DNSException):
            if is_ready():
                return
        time.sleep(0.02)
    raise AssertionError(f"it did not come up:\n{log.read_text(errors='replace')}")
