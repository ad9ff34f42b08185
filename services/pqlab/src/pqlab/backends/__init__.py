"""Where testbeds are built."""

from collections.abc import Callable

from pqlab.backends.contract import Backend
from pqlab.backends.kubernetes.backend import KubernetesBackend
from pqlab.backends.local.testbed import LocalBackend

BACKENDS: dict[str, Callable[[], Backend]] = {"local": LocalBackend, "kubernetes": KubernetesBackend}
