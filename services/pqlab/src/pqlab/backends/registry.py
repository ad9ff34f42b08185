"""Every backend, by the name that `--backend` takes."""

from collections.abc import Callable

from pqlab.backends.kubernetes.backend import KubernetesBackend
from pqlab.backends.local.backend import LocalBackend
from pqlab.testbed.backend import Backend

BACKENDS: dict[str, Callable[[], Backend]] = {"local": LocalBackend, "kubernetes": KubernetesBackend}
