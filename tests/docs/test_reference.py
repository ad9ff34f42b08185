"""The generators of docs/reference. `make lint` checks that its pages are not stale."""

import pytest
from scripts.reference.columns import columns
from scripts.reference.markup import prose, table

from pqlab.analysis.metrics import Measure


def test_a_column_without_a_description_is_refused():
    described = {"a_us": Measure("a_us", "A", "us", description="Its time.")}
    assert columns(["a_us"], {}, described).endswith("| `a_us` | µs | Its time. |")
    for measures in ({}, {"a_us": Measure("a_us", "A", "us")}):
        with pytest.raises(LookupError, match="a_us has no description"):
            columns(["a_us"], {}, measures)


def test_help_text_is_not_taken_for_markup():
    row = table(["Option", "Meaning"], [["`a|b`", prose("ksk|zsk <NAME> *.x `<y>`")]]).splitlines()[-1]
    assert row == r"| <code>a&#124;b</code> | ksk&#124;zsk &lt;NAME> \*.x `<y>` |"
