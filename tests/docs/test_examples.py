"""One guide is run whole. Elsewhere, commands must exist with their options, and experiments must load."""

import os
import re
import subprocess
import zipfile
from collections import defaultdict

import jsonschema_rs
import pytest
import yaml
from manual import BLOCK, PAGES, blocks

from pqlab.cli import pqlab
from pqlab.experiment.schema import experiment_schema
from pqlab.kinds.registry import KINDS, load_experiment
from pqlab.programs import registry
from support.lab import TOLERANT, read_csv
from support.own_programs import RESOLVER, programs_folder
from support.programs import PQLAB, ROOT, pqdns

EXPERIMENTS = [
    (page, code) for page, code in blocks("yaml") if re.search("^(settings|cases):", code, re.MULTILINE)
]


@pytest.fixture(scope="module", autouse=True)
def _the_manuals_resolver(tmp_path_factory):
    registry.offer(registry.read_folder(programs_folder(tmp_path_factory.mktemp("own"), mine=RESOLVER), []))
    yield
    registry.offer([])


def test_the_guide_to_comparing_deliveries_runs(tmp_path):
    text, script = (ROOT / "docs/guides/compare-deliveries.md").read_text(), ""
    for block in BLOCK.finditer(text):
        if block[1] == "sh":
            script += block[2]
            continue
        experiment = yaml.safe_load(block[2])
        experiment["settings"]["measurement"] = TOLERANT
        name = re.findall(r"`(\w+\.yaml)`:", text[: block.start()])[-1]
        (tmp_path / name).write_text(yaml.safe_dump(experiment))
    env = os.environ | {"PATH": f"{PQLAB.parent}:{os.environ['PATH']}", "PQLAB_DATA": str(tmp_path / "data")}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [row["status"] for row in read_csv(tmp_path / "loss/trials.csv")] == ["ok"] * 6
    assert all((tmp_path / name).read_bytes().startswith(b"%PDF") for name in ("tail.pdf", "p99.pdf"))
    assert (tmp_path / "loss.tex").read_text().count("qbf-1rtt") == 1
    assert zipfile.is_zipfile(tmp_path / "loss.zip")


def commands(program):
    """In blocks and in running text: each subcommand, with the options given to it."""
    texts = [code.replace("\\\n", "") for _, code in blocks("sh")]
    texts += [span for page in PAGES for span in re.findall("`([^`]+)`", BLOCK.sub("", page.read_text()))]
    found = defaultdict(set)
    for name, rest in re.findall(
        rf"(?:^|bin/|\$\(|&& ){program} ([a-z][\w-]*)([^|&#\n]*)", "\n".join(texts), re.MULTILINE
    ):
        found[name] |= set(re.findall(r"--[a-z][\w-]*", rest))
    assert len(found) > 5
    return found


def test_every_pqlab_command_exists_with_its_options():
    for name, options in commands("pqlab").items():
        known = {
            each for option in pqlab.commands[name].params for each in option.opts + option.secondary_opts
        }
        assert options - known - {"--help"} == set(), name


def test_every_pqdns_command_exists_with_its_options():
    for name, options in commands("pqdns").items():
        assert options - set(re.findall(r"--[\w-]+", pqdns(name, "--help").stdout)) == set(), name


@pytest.mark.parametrize(("page", "code"), EXPERIMENTS, ids=[page for page, _ in EXPERIMENTS])
def test_every_experiment_loads(tmp_path, page, code):
    (tmp_path / "experiment.yaml").write_text(code)
    for name in re.findall(r"file: ([\w.]+)", code):
        (tmp_path / name).touch()
    assert load_experiment(tmp_path / "experiment.yaml").cells


@pytest.fixture(scope="module")
def mistakes():
    validator = jsonschema_rs.validator_for(experiment_schema(KINDS))
    # By way of JSON's text keys, as an editor reads YAML.
    keyed = lambda tree: {str(k): keyed(v) for k, v in tree.items()} if isinstance(tree, dict) else tree
    return lambda text: [error.message for error in validator.iter_errors(keyed(yaml.safe_load(text)))]


def test_the_schema_accepts_every_ready_experiment_and_example(mistakes):
    files = [file for file in (ROOT / "experiments").rglob("*.yaml") if file.name != "paper.yaml"]
    for name, text in [*EXPERIMENTS, *((file, file.read_text()) for file in files)]:
        assert mistakes(text) == [], name


@pytest.mark.parametrize(
    "text",
    [
        "setings: {}",
        "settings: {link: {dely: 1ms}}",
        "settings: {zones.leaf: {algorithm: rainbow}}",
        "settings: {link.mtu: 1}",
        "matrix: {delivery: [udp, pigeon]}",
        "cases: {network: {far: {delay: 1s}}}",
        "{kind: sizes, settings: {delivery: udp}}",
    ],
)
def test_the_schema_refuses_a_mistake(mistakes, text):
    assert mistakes(text)
