"""One check names every mistake of an experiment, each at its place."""

from pathlib import Path

import pytest

from pqlab.experiment.describe import describe_settings
from pqlab.kinds.registry import KINDS, parse_experiment
from pqlab.parsing.mistakes import MAX_MISTAKES, DocumentError
from pqlab.service.experiments.form import document_of


def load(text):
    return parse_experiment(text, Path("e.yaml"))


def mistakes_of(text):
    with pytest.raises(DocumentError) as error:
        load(text)
    return error.value.mistakes


def marked(text):
    lines, places = text.splitlines(), [mistake.place for mistake in mistakes_of(text)]
    return [lines[at.line - 1][at.column - 1 : at.end_column and at.end_column - 1] for at in places]


def test_mistakes_of_every_part_are_named_together_and_once():
    text = """\
name: "\U0001f600é"
seed: soon
name: again
settings:
  link: {dealy: 1ms, loss: 150%}
  link.loss: 151%
  workload.file: missing.txt
matrix:
  algorithm: [ed25519, falcon512, ed25519, mayo]
  link.mut:
  - 1400
  - 1500
  delivery: []
cases:
  Size: {small: {tcp.mss: 1}, large: 9}
"""
    assert marked(text) == [
        *("soon", "name", "dealy", "link.loss", "151%", "missing.txt"),
        *("falcon512", "ed25519", "mayo", "link.mut", "[]", "Size", "1", "9"),
    ]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("seed: x\nsettings: {workload: {clients: 2, warm_up: 1s}}", ["x", "2", "1s"]),
        ("settings: {max_udp_size: 300, link: {delay: 1ms, jitter: 2ms}}", ["300", "2ms"]),
        ("settings: {kem: a, kem: b}\nname: a: b", ["kem", ": b"]),
        ("settings: 5\nmatrix: {link.mtu: [1]}", ["5", "1"]),
        # What follows only from another mistake is none.
        ("kind: singing\nsettings: {window: 1h}", ["singing"]),
        ("settings: {workload.clients: 2}\nmatrix: {workload.queries_per_second: []}", ["[]"]),
        ("settings: {link.jitter: 2ms}\nmatrix: {link.delay: [1ms, 5]}", ["5"]),
    ],
)
def test_a_mistake_neither_hides_nor_invents_others(text, places):
    assert marked(text) == places


def test_a_flood_of_mistakes_is_cut_short_and_says_so():
    found = mistakes_of("".join(f"key{number}: 1\n" for number in range(3 * MAX_MISTAKES)))
    assert len(found) == MAX_MISTAKES + 1 and "the check stops here" in found[-1].cause


@pytest.mark.parametrize(
    "axis",
    [
        "link.loss: 1,2%",
        "link.loss: 1%, 2%",
        "link.loss: [1,2%]",
        "link.loss: [0,5%, 10%]",
        "workload.queries: 10,100",
        "workload.queries: [100 200]",
        "workload.queries: [100, 1,500]",
        "workload.zipf: [0,1, 2,3]",
    ],
)
def test_an_axis_that_reads_in_two_ways_is_refused(axis):
    assert "could be one value or" in mistakes_of(f"matrix:\n  {axis}")[0].cause
    assert document_of(f"matrix:\n  {axis}") is None


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        ("link.loss: [1,5%, 2,5%]", ["1,5%", "2,5%"]),
        ("link.loss: [0%, 0,5%]", ["0%", "0,5%"]),
        ("link.loss: [1%,2%, 5%]", ["1%", "2%", "5%"]),
        ("workload.queries: [1,2,4]", ["1", "2", "4"]),
        ("workload.queries: [1 000, 2 000]", ["1 000", "2 000"]),
        ("workload.types: A 60%, AAAA 40%", ["A 60%, AAAA 40%"]),
    ],
)
def test_an_axis_that_reads_in_one_way_is_accepted(axis, labels):
    assert [label for cell in load(f"matrix:\n  {axis}").cells for label in cell.labels.values()] == labels
    assert list(document_of(f"matrix:\n  {axis}").matrix.values()) == [labels]


@pytest.mark.parametrize(
    ("kind", "file", "replaced"),
    [
        (kind.id, file, describe_settings(kind)[key])
        for kind in KINDS.values()
        for file, setting in describe_settings(kind).items()
        for key in setting.replaces
    ],
    ids=lambda value: getattr(value, "key", value),
)
def test_a_file_replaces_only_what_is_refused_beside_it(kind, file, replaced):
    values = {"file": __file__, "duration": "5s", "share": "5%", "text": "A", "choice": "se"}
    text = f"kind: {kind}\nsettings:\n  {file}: {__file__}\n  {replaced.key}: {values.get(replaced.kind, 2)}"
    causes = [mistake.cause for mistake in mistakes_of(text)]
    assert any(replaced.key in cause and (file in cause or "nothing to replay" in cause) for cause in causes)
