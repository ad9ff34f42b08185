"""Program files, as a user writes them."""

import re
import shutil

import yaml

from support.programs import ROOT

SHIPPED = ROOT / "services/pqlab/src/pqlab/programs"
# The manual's example: Unbound, with no control.
_GUIDE = (ROOT / "docs/guides/test-your-software.md").read_text()
RESOLVER = re.search(r"```yaml\n(role: resolver.*?)```", _GUIDE, re.DOTALL)[1]


def programs_folder(folder, **programs):
    """It has the example delivery too."""
    shutil.copytree(ROOT / "examples/programs", folder := folder / "programs")
    for name, content in programs.items():
        text = content if isinstance(content, str) else yaml.safe_dump(content)
        (folder / f"{name.replace('_', '-')}.yaml").write_text(text)
    return folder


def shipped(name, **changes):
    return yaml.safe_load((SHIPPED / f"{name}.yaml").read_text()) | changes
