"""`docs/limits.md` says what the code does. A constant is found by its name, wherever it lives."""

import importlib
import re

import pytest
from msgspec import inspect

from bridge.common.paths import Paths
from bridge.features import build_host
from tests.harness import ROOT

BRIDGE = ROOT / "bridge"
UNITS = {"KiB": 2**10, "MiB": 2**20, "days": 86_400}
CONSTANTS = [
    (name, ".".join(path.relative_to(ROOT).with_suffix("").parts))
    for path in BRIDGE.rglob("*.py")
    for name in re.findall(r"(?m)^([A-Z_]+) =", path.read_text("utf-8"))
]


def read_table():
    """Return each limit by what sets it. One that Minecraft sets is in no code of ours."""
    lines = (ROOT / "docs" / "limits.md").read_text("utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2:]
    return [(row[4].strip("`"), row[2]) for row in rows if not row[4].startswith("Minecraft")]


def numbers_in(text, source):
    found = re.findall(r"(\d[\d,]*)(?: (\w+))?", text)
    is_in_days = source.endswith("_DAYS")
    return [int(n.replace(",", "")) * (1 if is_in_days else UNITS.get(u, 1)) for n, u in found]


def numbers_set_by(source, limit):
    if source.endswith(".mcfunction"):
        (function,) = BRIDGE.rglob(source)
        last, asks = re.findall(r"(?:backlog\[|asks:)(\d+)", function.read_text("utf-8"))
        return [int(asks), int(last) + 1]
    if source.isupper():
        (module,) = (module for name, module in CONSTANTS if name == source)
        return [getattr(importlib.import_module(module), source)]
    kind = inspect.type_info(type(build_host(Paths(ROOT)).config.settings))
    for key in source.split("."):
        (setting,) = (field for field in kind.fields if field.encode_name == key)
        kind = getattr(setting.type, "item_type", setting.type)
    return [setting.default, kind.le] if "at most" in limit else [setting.default]


@pytest.mark.parametrize(("source", "limit"), read_table())
def test_a_number_in_the_table_is_the_one_in_the_code(source, limit):
    assert numbers_in(limit, source) == numbers_set_by(source, limit)


def test_each_constant_named_as_a_limit_is_in_the_table_once():
    named = [name for name, _ in CONSTANTS if re.match(r"_?(MAX|MOST|LONGEST)_", name)]

    assert sorted(named) == sorted(source for source, _ in read_table() if source in named)
