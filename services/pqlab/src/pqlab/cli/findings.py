"""Tells a person, and a CI system, which bounds were kept."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import click

from pqlab.analysis.bounds import Finding
from pqlab.store.plans import storable
from pqlab.system.files import replacing


def report_findings(findings: Sequence[Finding], noun: str = "expectations") -> bool:
    """Whether any was missed."""
    missed = [each for each in findings if each.missed]
    if missed:
        click.echo(f"\n{len(missed):,} of {len(findings):,} {noun} were missed:", err=True)
        for each in missed:
            click.echo(f"  {each.text}", err=True)
    elif findings:
        click.echo(f"\nAll {noun} were met ({len(findings):,}).", err=True)
    for each in (each for each in findings if each.is_noise):
        click.echo(f"  Within noise, which more repetitions would narrow: {each.text}", err=True)
    return bool(missed)


def write_junit(path: Path, name: str, findings: Sequence[Finding], errors: Sequence[str] = ()) -> None:
    """`errors` are what else makes the command fail, so that the file is never green when the command is not."""
    counts = {
        "tests": len(findings) + max(len(errors), 1),
        "failures": sum(each.missed for each in findings),
        "errors": len(errors),
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {key: str(count) for key, count in counts.items()})
    suite.set("name", _xml(name))
    for error in errors or [""]:
        case = ElementTree.SubElement(suite, "testcase", classname=_xml(name), name="the trials ended well")
        if error:
            ElementTree.SubElement(case, "error", message=_xml(error))
    for each in findings:
        title = f"{each.metric} {each.bound.partition(',')[0]}"
        case = ElementTree.SubElement(suite, "testcase", classname=_xml(each.cell), name=_xml(title))
        if each.missed:
            ElementTree.SubElement(case, "failure", message=_xml(each.text))
    ElementTree.indent(root)
    with replacing(path) as file:
        ElementTree.ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def _xml(text: str) -> str:
    """XML 1.0 can hold neither control characters nor these two."""
    return storable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
