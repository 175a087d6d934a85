"""`docs/limits.md` says what the code does."""

import importlib
import re

import pytest
from msgspec import inspect

from bridge.config.assistant import Action, Trigger
from bridge.config.settings import Datapacks, Settings
from tests.harness import ROOT

BRIDGE = ROOT / "bridge"
UNITS = {"KiB": 2**10, "MiB": 2**20, "days": 86_400}
SECTIONS = {"": Settings, "triggers": Trigger, "actions": Action, "datapacks": Datapacks}


def read_table():
    """Return each limit by what sets it. One that Minecraft sets is in no code of ours."""
    lines = (ROOT / "docs" / "limits.md").read_text("utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2:]
    return {row[4].strip("`"): row[2] for row in rows if not row[4].startswith("Minecraft")}


TABLE = read_table()


def numbers_in(text, source):
    found = re.findall(r"(\d[\d,]*)(?: (\w+))?", text)
    is_in_days = source.endswith("_DAYS")
    return [int(n.replace(",", "")) * (1 if is_in_days else UNITS.get(u, 1)) for n, u in found]


def numbers_set_by(source, limit):
    owner, _, name = source.rpartition(".")
    if name == "mcfunction":
        (function,) = BRIDGE.rglob(source)
        return [int(re.search(r"tickets\[(\d+)]", function.read_text("utf-8"))[1]) + 1]
    if name.isupper():
        return [getattr(importlib.import_module(f"bridge.{owner}"), name)]
    (setting,) = (f for f in inspect.type_info(SECTIONS[owner]).fields if f.encode_name == name)
    return [setting.default, setting.type.le] if "at most" in limit else [setting.default]


@pytest.mark.parametrize(("source", "limit"), TABLE.items())
def test_a_number_in_the_table_is_the_one_in_the_code(source, limit):
    assert numbers_in(limit, source) == numbers_set_by(source, limit)


def test_each_constant_named_as_a_limit_is_in_the_table():
    named = {
        ".".join([*path.relative_to(BRIDGE).with_suffix("").parts, name])
        for path in BRIDGE.rglob("*.py")
        for name in re.findall(r"(?m)^(_?(?:MAX|MOST|LONGEST)_\w+) =", path.read_text("utf-8"))
    }

    assert named - TABLE.keys() == set()
