"""Every kind, and experiments of any of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pqlab.experiment.load import MAX_FILE_BYTES, Loader
from pqlab.experiment.model import Experiment
from pqlab.kinds.assessment.kind import Assessment
from pqlab.kinds.base import Kind
from pqlab.kinds.primitives.kind import Primitives
from pqlab.kinds.resolution.kind import Resolution
from pqlab.kinds.serving.kind import Serving
from pqlab.kinds.signing.kind import Signing
from pqlab.kinds.sizes.kind import Sizes
from pqlab.parsing.text import read_text

_ALL: list[Kind[Any]] = [Resolution(), Signing(), Primitives(), Sizes(), Serving(), Assessment()]
KINDS = {kind.id: kind for kind in _ALL}


def kind_of(id_: str) -> Kind[Any]:
    if id_ not in KINDS:
        raise ValueError(f"this pqlab knows no kind {id_[:80]}")
    return KINDS[id_]


def load_experiment(path: Path, uploads: Mapping[str, Path] | None = None) -> Experiment:
    """With `uploads`, the experiment can name those files and no other."""
    return Loader(KINDS, path, uploads).load(read_text(path, MAX_FILE_BYTES))


def parse_experiment(text: str, path: Path) -> Experiment:
    """As if the file held that text."""
    return Loader(KINDS, path, None).load(text)
