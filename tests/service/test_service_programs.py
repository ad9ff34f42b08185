"""A service runs the programs that its administrator gave it, and no request can add one."""

import io
import os
import zipfile

import pytest
import yaml
from served import TOKENS, experiment, serving

from pqlab.client import connect
from support.lab import pqlab
from support.own_programs import RESOLVER, programs_folder


@pytest.fixture(scope="module")
def offering(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offering")
    programs = programs_folder(folder, mine=RESOLVER)
    # A shell takes each name that a user asks for.
    through_shell = yaml.safe_load(RESOLVER) | {
        "control": {"forget_answer": [["sh", "-c", f"printf '%s ' '{{{{ name }}}}' >>{folder}/forgotten"]]}
    }
    (programs / "shell.yaml").write_text(yaml.safe_dump(through_shell))
    with serving(folder / "data", f"--programs={programs}") as service:
        yield service, programs


def test_a_user_chooses_among_them_by_name(offering, tmp_path):
    service, _ = offering
    settings = {each["key"]: each["choices"] for each in service.get("/catalogue")["settings"]}
    assert "mine" in settings["resolver"] and "slices" in settings["delivery"]
    expect = [{"metric": "secure", "at_least": 5}]
    (file := tmp_path / "e.yaml").write_text(experiment({"resolver": "mine"}, expect=expect))
    env = os.environ | {"PQLAB_SERVER": service.url, "PQLAB_TOKEN": TOKENS["ada"]}
    assert "secure is 4; expected at least 5" in pqlab("run", file, env=env, status=1).stderr
    with connect(service.url, TOKENS["ada"]) as lab:
        run = lab.launch(experiment({"delivery": "slices"}))
        assert lab.wait(run.id).status == "done" and lab.run(run.id).cells[0].figures.secure == 4


def test_no_request_starts_a_command_that_the_administrator_did_not_provide(offering, tmp_path):
    service, programs = offering
    mark = tmp_path / "ran"
    own = {"role": "resolver", "command": ["touch", str(mark)]}
    text = yaml.safe_dump(own).encode()
    files = dict.fromkeys(
        ["own.yaml", "mine.yaml", "programs/own.yaml", f"{programs}/own.yaml"], service.upload(text)
    )
    (tmp_path / "own.yaml").write_bytes(text)
    refused = [
        *(experiment({key: "own"}) for key in ("resolver", "server", "delivery")),
        *(experiment({"resolver": path}) for path in ("own.yaml", "./own", f"{tmp_path}/own.yaml")),
        experiment({"resolver": own}),
        experiment({"resolver": "mine", "resolver.command": own["command"]}),
        experiment({"resolver": "own", "programs": "programs"}),
        experiment({"resolver": "own"}, programs=str(tmp_path)),
        experiment({"resolver": "own"}, programs={"own": own}),
        experiment(algorithms={f"a; touch {mark}": {"public_key_bytes": 99, "signature_bytes": 99}}),
    ]
    for each in refused:
        service.ask("POST", "/runs", 422, "root", json={"yaml": each, "files": files})
    service.ask("POST", "/runs", 422, "root", json={"yaml": experiment(), "programs": str(tmp_path)})

    # Uploads that have a program's name, and names that a shell or a template would act on.
    queries = "`id`$HOME.example.test A\n{{7*7}}|false.example.test A\n"
    settings = {"resolver": "shell", "workload.file": "q.txt", "workload.queries": 4}
    run = service.launch(experiment(settings), files=files | {"q.txt": service.upload(queries.encode())})
    service.ended(run)
    assert set((programs.parent / "forgotten").read_text().split()) == {
        r"\096id\096\036home.example.test.",
        r"\123\1237\0427\125\125\124false.example.test.",
    }

    forged = io.BytesIO()
    bundle = zipfile.ZipFile(io.BytesIO(service.ask("GET", f"/runs/{run}/export/bundle").content))
    with zipfile.ZipFile(forged, "w") as archive:
        for name in bundle.namelist():
            archive.writestr(name, bundle.read(name).replace(b"resolver: shell", b"resolver: own"))
        archive.writestr("own.yaml", text)
        archive.writestr("programs/own.yaml", text)
    imported = service.ask("POST", "/imports", 201, content=forged.getvalue()).json()["id"]
    assert "resolver is own" in service.ask("POST", f"/runs/{imported}/again", 422).text

    assert not mark.exists()
    assert sorted(each["id"] for each in service.get("/catalogue")["programs"]) == ["mine", "shell", "slices"]
