"""Inputs that once broke a parser of the Python package."""

import json

import pytest
from dns.rdatatype import RdataType, is_metatype

from pqlab.experiment.record_types import parse_type
from pqlab.kinds.registry import parse_experiment
from pqlab.system.errors import InputError
from support.programs import pqdns


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("name: a" + "\u2028" * 9 + "[: ]]", ":10: this is not valid YAML"),
        ("seed: 1\nname: !%ed%a0%80 a", ":2: a tag's % escapes are not UTF-8"),
        (
            "settings: {link.loss: 1e-999999}",
            ":1: link.loss is 1e-999999; write a number and a unit, such as 2%$",
        ),
    ],
)
def test_an_odd_experiment_is_refused_with_its_line(tmp_path, text, refusal):
    with pytest.raises(InputError, match=refusal):
        parse_experiment(text, tmp_path / "e.yaml")


def test_pqdns_reads_every_type_as_pqlab_writes_it(tmp_path):
    numbers = [int(each) for each in RdataType if each and not is_metatype(each)]
    zone, queries = tmp_path / "a.zone", tmp_path / "queries.txt"
    zone.write_text("@ 60 SOA ns host 1 2 3 4 5\n@ NS ns.example.\n")
    queries.write_text("".join(f"test. {parse_type(f'TYPE{number}')}\n" for number in numbers))
    done = pqdns("sizes", zone, "--origin=test.", "--algorithm=ed25519", "--queries", queries)
    assert json.loads(done.stdout)["queries"]["distinct"] == len(numbers)
