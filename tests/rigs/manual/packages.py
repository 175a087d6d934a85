"""The tables of layers and of features, from import-linter's contract and the docstrings."""

import ast
import tomllib

from bridge.features import FEATURES
from tests.harness import ROOT
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import parse


def render(which: str) -> str:
    if which == "features":
        return table(("Feature", "Its job"), [_describe(f"features/{name}") for name in FEATURES])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = [
        (str(number), *_describe(name))
        for number, layer in enumerate(layers, start=1)
        for name in layer.split(" | ")
    ]
    return table(("Layer", "In `bridge/`", "Its job"), rows)


def _describe(name: str) -> tuple[str, str]:
    """Return a link to a package or a module, and the first paragraph of its docstring."""
    is_package = (ROOT / "bridge" / name).is_dir()
    path = f"{name}/" if is_package else f"{name}.py"
    source = ROOT / "bridge" / (f"{path}__init__.py" if is_package else path)
    docstring = ast.get_docstring(parse(source)) or ""
    return f"[`{path}`](../../bridge/{path})", docstring.partition("\n\n")[0]
