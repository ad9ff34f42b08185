"""`pqlab up`."""

import fcntl
import os
import pty
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from support.lab import pqlab, write_experiment
from support.programs import PQLAB

SHORT = {"zones.leaf.name": "example."}


def test_a_command_sees_validated_answers_and_its_status_is_the_commands(tmp_path):
    script = """
        dig test0.example | grep -o 'flags: qr rd ra ad'
        dig @$PQLAB_RESOLVER missing.example | grep -o NXDOMAIN
        root=$(awk '$4 == "A" { print $5 }' $PQLAB_ROOT_HINTS)
        dig @$root +norecurse +noall +answer . DNSKEY | dnssec-dsfromkey -f - . | cut -d ' ' -f 4
        awk '{ print $(NF - 3) }' $PQLAB_TRUST_ANCHOR
        exit 7
    """
    file = write_experiment(tmp_path, SHORT | {"algorithm": "ecdsa-p256"})
    done = pqlab("up", file, f"--logs={tmp_path}/logs", "--", "sh", "-c", script, status=7)
    flags, denial, served_tag, anchored_tag = done.stdout.splitlines()
    assert (flags, denial, served_tag) == ("flags: qr rd ra ad", "NXDOMAIN", anchored_tag)
    assert (tmp_path / "logs").is_dir()


def processes():
    return {path.name for path in Path("/proc").glob("[0-9]*")}


@pytest.mark.parametrize("by_terminal", [True, False], ids=["ctrl-c", "signal"])
def test_nothing_is_left_after_an_interruption(tmp_path, by_terminal):
    before, (ours, theirs) = processes(), pty.openpty()
    (scratch := tmp_path / "tmp").mkdir()
    # dash loses a Ctrl-C that comes while it forks, so it forks nothing after it has printed.
    script = """setsid sleep 600 & seen=$(dig test0.example | grep -o ' ad;'); echo "$seen"; exec sleep 600"""
    with subprocess.Popen(
        [PQLAB, "up", write_experiment(tmp_path, SHORT), "--", "sh", "-c", script],
        stdin=theirs,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if by_terminal else None,  # noqa: PLW1509
    ) as process:
        assert process.stdout.readline() == b" ad;\n"
        os.write(ours, b"\x03") if by_terminal else process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    assert processes() <= before and list(scratch.iterdir()) == []


def test_an_experiment_with_no_testbed_is_refused(tmp_path):
    (file := tmp_path / "e.yaml").write_text("kind: sizes")
    assert "kind sizes has no resolver to visit" in pqlab("up", file, status=2).stderr
