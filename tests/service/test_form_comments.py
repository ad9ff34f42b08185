"""An edit in the form keeps the comments of the YAML."""

import re

import pytest

from pqlab.service.experiments.comments import with_comments
from pqlab.service.experiments.form import document_of, text_of
from support.programs import ROOT

COMMENTED = """\
# Why we ask.
name: "no # comment"  # für später
description: |  # Kept short.
  A question.
  # Nor is this one.
settings:
  link:
    # Measured in March.
    delay: 10ms  # one way
    loss: 1%  # a guess
matrix:
  algorithm:
    - ed25519  # the baseline
    # - mayo-1
    - falcon-512  # the candidate
# The end."""


@pytest.mark.parametrize(
    "written", [COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n"), COMMENTED.replace(" ", "\u00a0")]
)
def test_comments_stay_beside_their_settings(written):
    document = document_of(written)
    document.settings, document.description = {"link.delay": "20ms"}, "A question."
    assert with_comments(text_of(document), written) == (
        "# Why we ask.\n"
        "version: 1\n"
        "# für später\n"
        "name: 'no # comment'\n"
        "description: A question.  # Kept short.\n"
        "settings:\n"
        "  # Measured in March.\n"
        "  # a guess\n"
        "  link.delay: 20ms  # one way\n"
        "matrix:\n"
        "  # - mayo-1\n"
        "  # the candidate\n"
        "  algorithm: [ed25519, falcon-512]  # the baseline\n"
        "# The end.\n"
    )


def test_comments_on_every_line_of_every_ready_experiment_survive_and_change_no_setting():
    files = [file for file in sorted((ROOT / "experiments").rglob("*.yaml")) if document_of(file.read_text())]
    assert len(files) > 20
    for file in files:
        document = document_of(file.read_text())
        lines = file.read_text().splitlines()
        written = "".join(
            f"{line}  # note{number}\n" if re.match(r" *[\w.]+:( [^#]*[]}])?$", line) else f"{line}\n"
            for number, line in enumerate(lines)
        )
        text = with_comments(text_of(document), written)
        assert document_of(text) == document_of(text_of(document)), file
        assert sorted(re.findall("# .*", text)) == sorted(re.findall("# .*", written)), file
