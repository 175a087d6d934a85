'''The tables of limits, from the constants that set them.

A constant is a limit if the docstring below it starts with "Limit:". The first sentence says what
is limited, and the rest says what happens beyond the limit. The end of the name gives the unit.

    MAX_LINE_BYTES = 64 * 1024
    """Limit: The size of a log line. A longer line is skipped, with a warning."""
'''

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tests.harness import ROOT
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import docstrings_in, parse

_MARK = "Limit: "
_UNITS = {
    "LENGTH": "characters",
    "TOKENS": "tokens",
    "BITS": "bits",
    "BYTES": "bytes",
    "SECONDS": "seconds",
    "MINUTES": "minutes",
    "DAYS": "days",
}
_LARGER_UNITS = {
    "BYTES": {"MiB": 2**20, "KiB": 2**10},
    "SECONDS": {"days": 86_400, "hours": 3600, "minutes": 60},
}
# Each limit is listed under the area that has the longest match for its module.
_AREAS = {
    "Chat and the assistant": ["conversations", "text", "features.assistant", "features.chat"],
    "Commands and the console": ["commands", "terminal", "cli", "features.admin"],
    "Settings": ["config"],
    "AI requests": ["ai", "ledger"],
    "The log and RCON": ["minecraft"],
    "SFTP": ["remote"],
    "Notes and answers": ["knowledge", "features.indexing", "features.diagnose"],
    "Mods, datapacks and scripts that are indexed": ["minecraft.content"],
    "Records and alerts": ["state", "features.oversight", "features.alerts"],
    "Files and the store": ["store", "common"],
    "Plugins": ["plugins"],
    "Requests from datapacks": ["features.datapack"],
    "The gateway": ["features.gateway"],
    "The admin page": ["features.web"],
}


class Limit(NamedTuple):
    module: str
    name: str
    what: str
    beyond: str


def render() -> str:
    limits = find_limits()
    sections = []
    for area in _AREAS:
        rows = [
            (limit.what, _amount(limit), limit.beyond, f"`{limit.name}`")
            for limit in limits
            if _area_of(limit) == area
        ]
        headings = ("What is limited", "Limit", "What happens beyond it", "Constant")
        sections.append(f"## {area}\n\n{table(headings, rows)}")
    return "\n".join(sections)


def find_limits() -> list[Limit]:
    return [limit for path in sorted((ROOT / "bridge").rglob("*.py")) for limit in _limits_in(path)]


def _limits_in(path: Path) -> Iterator[Limit]:
    module = ".".join(path.relative_to(ROOT / "bridge").with_suffix("").parts)
    for name, docstring in docstrings_in(parse(path).body).items():
        if docstring.startswith(_MARK):
            text = " ".join(docstring.removeprefix(_MARK).split())
            what, _, beyond = text.partition(". ")
            yield Limit(module, name, what, beyond)


def _area_of(limit: Limit) -> str:
    matches = [
        (len(package), area)
        for area, packages in _AREAS.items()
        for package in packages
        if limit.module.startswith(f"{package}.")
    ]
    if not matches:
        raise LookupError(f"{limit.name} is in no area. Add the package of {limit.module} to one.")
    return max(matches)[1]


def _amount(limit: Limit) -> str:
    value = getattr(importlib.import_module(f"bridge.{limit.module}"), limit.name)
    suffix = limit.name.rpartition("_")[2]
    for unit, size in _LARGER_UNITS.get(suffix, {}).items():
        if value % size == 0:
            count = value // size
            return f"{count:,} {unit.removesuffix('s') if count == 1 else unit}"
    return f"{value:,.15g} {_UNITS.get(suffix, '')}"
