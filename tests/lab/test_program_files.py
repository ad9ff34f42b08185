"""Reading program files, and what they can be asked for."""

import asyncio

import pytest

from pqlab.experiment.rules import unsupported
from pqlab.experiment.settings import Settings
from pqlab.programs import registry
from pqlab.programs.program import Control
from pqlab.programs.reading import read_program
from pqlab.programs.registry import read_folder
from pqlab.programs.versions import program_hash
from pqlab.system.errors import InputError, PqlabError
from pqlab.testbed import control
from pqlab.testbed.daemons import Daemons
from pqlab.testbed.plan import Process, Steering
from support.own_programs import RESOLVER, SHIPPED, programs_folder

HEAD = "role: resolver\ncommand: [mine]\n"
PROXY = "{command: [x], ready: {log: y}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: expected a program"),
        ("command: [x]\nrole: resolvr", "2: role is resolvr; did you mean resolver?"),
        ("role: resolver", "1: command is missing"),
        ("role: resolver\n\ncommand: mine -d", "3: command is mine -d; write a list of words"),
        ("role: resolver\ncommand: [mine,\n  {{ a }}]", "3: a key must be a word"),
        ("role: resolver\ncommand: [../mine]", "2: the command is ../mine; write a name on the path"),
        (HEAD + "redy: {}", "3: redy is not known; did you mean ready?"),
        (HEAD + "ready:\n  within: 31min", "4: ready.within is 31min; use 1s to 30min"),
        (HEAD + "origin: {is_shipped: true}", "3: origin is not known"),
        (HEAD + "id: My Resolver", "3: the program would be called My Resolver"),
        (HEAD + "image: a b", "3: image is a b; write an image's name"),
        (HEAD + "include: [gone.py]", "3: there is no gone.py beside this file"),
        (HEAD + "files:\n  ../x: y", "4: files.../x is ../x; use a name inside the folder"),
        (
            HEAD + "files:\n  a: |\n\n    one\n    {{ adress }}",
            "7: adress is no variable; did you mean address?",
        ),
        (HEAD + "files:\n  a: |\n    one\n    {% if %}", "6: this is not a valid template"),
        (HEAD + "files:\n  a: '{{ address.host }}'", "4: this template cannot be filled in"),
        (HEAD + "control:\n  forget_answer: [flush]", "4: control.forget_answer.1 is flush; write a list"),
        (HEAD + "control:\n  status: [x]", "3: control.status and control.idle go together"),
        (f"role: delivery\nresolver: {PROXY}", "1: server is missing"),
        (f"role: delivery\nresolver: {PROXY}\nserver: {{command: [x]}}", "3: server.ready.log is missing"),
        (HEAD + "#" * 262_144, " the file is over the limit of 262,144 bytes"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_mistake_in_a_program_file_is_named_with_its_line(tmp_path, text, message):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError) as raised:
        read_program(file)
    assert f"{file}:{message}" in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_program(tmp_path, encoding):
    (clean := tmp_path / "mine.yaml").write_text(RESOLVER)
    (saved := tmp_path / "Mine.YML").write_text(RESOLVER, encoding=encoding, newline="\r\n")
    assert read_program(saved) == read_program(clean)


@pytest.mark.parametrize("file", sorted(SHIPPED.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_shipped_file_passes_the_checks_of_a_users(file):
    assert read_program(file).command == read_program(file, is_shipped=True).command


def test_experiments_may_lie_beside_the_programs(tmp_path):
    folder = programs_folder(tmp_path, mine=RESOLVER, experiment="matrix: {resolver: [mine]}")
    assert [each.id for each in read_folder(folder, [])] == ["mine", "slices"]


@pytest.mark.parametrize("name", ["unbound", "pqlab", "qbf-1rtt", "slices"])
def test_a_program_takes_no_name_that_is_in_use(tmp_path, name):
    with pytest.raises(InputError, match=f"already has a program or delivery called {name}"):
        read_folder(programs_folder(tmp_path, twin=f"{HEAD}id: {name}"), ["qbf-1rtt"])


def test_a_folder_of_over_200_files_is_refused(tmp_path):
    with pytest.raises(InputError, match="201 YAML files; the limit is 200"):
        read_folder(programs_folder(tmp_path, **{f"p{number}": HEAD for number in range(200)}), [])


def test_the_hash_follows_the_files_that_a_program_brings(tmp_path):
    [program] = read_folder(folder := programs_folder(tmp_path), [])
    before = program_hash(program, with_executables=False)
    (folder / "notes.txt").write_text("not the program's")
    assert (
        program_hash(program, with_executables=False)
        == before
        != program_hash(program, with_executables=True)
    )
    (folder / "slices.py").write_text("pass")
    assert program_hash(program, with_executables=False) != before


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"resolver": "mine"}, None),
        ({"resolver": "mine", "max_udp_size": 1400}, "does not use the variable udp_size"),
        ({"resolver": "bare", "qname_minimisation": True}, "does not use the variable qname_minimisation"),
        ({"resolver": "bare", "workload": {"missing": "5%"}}, "does not use the variable aggressive_denial"),
        ({"resolver": "knot-resolver", "aggressive_denial": True, "workload": {"cache": "cold"}}, None),
        ({"server": "picky", "workload": {"missing": "5%"}}, "it denies nothing"),
        ({"server": "plain", "answers": {"minimal": False}}, "does not use the variable minimal"),
        ({"resolver": "knot-resolver", "workload": {"missing": "5%"}}, "always makes denials"),
        ({"delivery": "slices", "max_udp_size": 1400}, None),
        ({"delivery": "slices", "signing": "online"}, "which signs online"),
        ({"delivery": "slices", "algorithm": "ml-dsa-44-mtl"}, "chooses an answer's ladders"),
        (
            {"delivery": "slices", "transport": {"cookies": True}},
            "transport.cookies is a setting of pqlab's own",
        ),
    ],
    ids=str,
)
def test_a_setting_that_would_not_reach_a_program_is_unsupported(tmp_path, monkeypatch, settings, reason):
    monkeypatch.setattr(registry, "_offered", [])
    plain, bare = "role: server\ncommand: [x]\n", "role: resolver\ncommand: [x]"
    picky = plain + "unsupported: [{when: {denials: true}, because: it denies nothing}]"
    folder = programs_folder(tmp_path, mine=RESOLVER, plain=plain, bare=bare, picky=picky)
    registry.offer(read_folder(folder, []))
    found = unsupported(Settings.model_validate(settings))
    assert reason in found if reason else found is None


def test_a_control_that_hangs_is_named(monkeypatch):
    class Hanging:
        def __init__(self):
            self.asked = asyncio.Queue()
            self.asked.put_nowait("flush all")

        async def run(self, *_, **__):
            await asyncio.Event().wait()

    monkeypatch.setattr(control, "CONTROL_LIMIT_S", 0.01)
    agent, remote = Hanging(), Control(forget_everything=[["my-control", "flush"]])
    steering = Steering("socket", Process("resolver", "host", []), remote, None, [], [])
    with pytest.raises(PqlabError, match="my-control did not end within"):
        asyncio.run(control.ResolverControl(steering, agent, Daemons({"host": agent}, {}), None, 1).serve())
