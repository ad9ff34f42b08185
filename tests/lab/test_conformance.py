"""`pqlab conformance`."""

from xml.etree import ElementTree

from support.lab import pqlab
from support.own_programs import programs_folder


def test_a_delivery_that_spoils_its_largest_answers_misses_that_case_alone(tmp_path):
    script = (programs := programs_folder(tmp_path)) / "slices.py"
    text = script.read_text()
    assert len(text.splitlines()) < 100
    spoilt = "answer = answer if len(answer) < 25_000 else answer[:999] + bytes(9) + answer[1008:]; resolver.write("
    script.write_text(text.replace("resolver.write(", spoilt))
    options = [
        f"--programs={programs}",
        f"--out={tmp_path}/out",
        f"--junit={tmp_path}/junit.xml",
        "--jobs=13",
    ]
    done = pqlab("conformance", "slices", *options, status=1)
    assert "1 of 26 expectations were missed:\n  30 kB answers: unanswered_share is 1;" in done.stderr
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert [case.get("classname") for case in cases if len(case)] == ["30 kB answers"]


def test_an_unknown_delivery_is_bad_input():
    assert "did you mean qbf-1rtt?" in pqlab("conformance", "qbf-1rt", status=2).stderr
