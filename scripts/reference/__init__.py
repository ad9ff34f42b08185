"""The manual's reference. A page is a Jinja template here, filled by `facts()` of the module of its name."""

from importlib import import_module
from pathlib import Path

from jinja2 import StrictUndefined, Template

_FOLDER = Path(__file__).parent


def page_names() -> list[str]:
    return sorted(template.name for template in _FOLDER.glob("*.md"))


def render(name: str) -> str:
    module = import_module(f".{Path(name).stem.replace('-', '_')}", __name__)
    template = Template((_FOLDER / name).read_text(), undefined=StrictUndefined, trim_blocks=True)
    return f"{template.render(module.facts()).rstrip()}\n"
