"""The test cluster (scripts/kubernetes/cluster.sh), as its tests see it."""

import json
import os
import secrets
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from support.processes import eventually, tool
from support.programs import ROOT

TESTBED_CHART = ROOT / "charts/testbed"


def packaged(chart, folder):
    """The archive that `make dist` makes of it."""
    return tool("helm", "package", chart, f"--destination={folder}").partition("saved it to: ")[2].strip()


@dataclass(frozen=True)
class Namespace:
    name: str

    def kubectl(self, *args, **more):
        return tool("kubectl", f"--namespace={self.name}", *args, **more)

    def helm(self, *args, **more):
        return tool("helm", f"--namespace={self.name}", *args, **more)

    def create(self, *objects):
        self.kubectl("create", "--filename=-", stdin=yaml.safe_dump_all(objects))

    def items(self, kinds, *selectors):
        return json.loads(self.kubectl("get", kinds, *selectors, "--output=json"))["items"]

    def leftovers(self, kinds="pods,configmaps,secrets,services,networkpolicies"):
        """What testbeds have in it, Helm's records included."""
        names = self.kubectl("get", kinds, "--output=name").split()
        return [name for name in names if "pqlab-trial" in name or "pqlab-preflight" in name]

    def kubeconfig(self, folder, rules):
        """Of an account that has one Role here, with those rules."""
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "lab"}}
        self.create(role | {"rules": rules})
        self.kubectl("create", "rolebinding", "lab", "--role=lab", f"--serviceaccount={self.name}:default")
        config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
        config["users"][0]["user"] = {"token": self.kubectl("create", "token", "default").strip()}
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        return str(folder / "kubeconfig")

    def environment(self, folder, values=None, **options):
        """Variables that send the kubernetes backend here."""
        # Not `auto`: another test may be making the whole cluster seem to have Chaos Mesh.
        options.setdefault("shaper", "builtin")
        if values:
            options["values"] = folder / f"values-{secrets.token_hex(3)}.yaml"
            options["values"].write_text(yaml.safe_dump(values))
        options["namespace"] = self.name
        variables = {f"PQLAB_KUBERNETES_{key.upper()}": str(value) for key, value in options.items()}
        return os.environ | variables | {"PQLAB_DATA": str(folder / "data")}


@contextmanager
def new_namespace(**labels):
    namespace = Namespace(f"test-{secrets.token_hex(4)}")
    metadata = {"name": namespace.name, "labels": labels}
    namespace.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    try:
        eventually(lambda: namespace.items("serviceaccounts"))
        yield namespace
    finally:
        namespace.kubectl("delete", "namespace", namespace.name, "--wait=false")
