from pathlib import Path

import pytest

from pqlab.kinds.registry import parse_experiment
from pqlab.service.experiments.form import document_of, text_of
from pqlab.system.errors import InputError

CROSSED = """
settings: {link: {loss: 1%}}
cases:
  network:
    near: {}
    far, and slow: {link.delay: 100ms, link: {rate: 1Mbit}}
matrix:
  algorithm: [ed25519, mayo-1]
"""


def load(text):
    return parse_experiment(text, Path("e.yaml"))


def test_cases_are_an_axis_of_their_names():
    cells = load(CROSSED).cells
    assert [list(cell.labels.values()) for cell in cells] == [
        [network, algorithm] for network in ("near", "far, and slow") for algorithm in ("ed25519", "mayo-1")
    ]
    links = [
        (link.delay_us, link.rate_bps, link.loss) for link in (cell.settings.link for cell in cells[::2])
    ]
    assert links == [(10_000, 100_000_000, 0.01), (100_000, 1_000_000, 0.01)]


def test_cases_survive_the_form():
    def cells(text):
        return {frozenset(cell.labels.items()): cell.settings for cell in load(text).cells}

    assert cells(text_of(document_of(CROSSED))) == cells(CROSSED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cases:\n  a: [x]", "2: cases.a needs named cases"),
        ("cases:\n  a:\n    x: 1", "3: cases.a.x needs settings"),
        ("cases:\n  a:\n    x: {link.dealy: 1ms}", "3: link.dealy is not known; did you mean delay?"),
        (
            "cases:\n  algorithm: {x: {}}",
            "2: cases.algorithm: a setting or a column of results has that name",
        ),
        ("cases:\n  secure: {x: {}}", "2: cases.secure: a setting or a column of results has that name"),
        ("cases:\n  A b: {x: {}}", "2: cases.A b: name an axis with"),
        ("cases:\n  a: {x: {server: nsd}}\nmatrix:\n  server: [bind]", "4: server is set twice"),
    ],
)
def test_bad_cases_name_their_line(text, message):
    with pytest.raises(InputError) as refusal:
        load(text)
    assert f"e.yaml:{message}" in str(refusal.value)
