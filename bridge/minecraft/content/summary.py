"""What is on a server, in brief."""

import msgspec

from bridge.text.spans import safe_to_show


class Manifest(msgspec.Struct, frozen=True):
    id: str
    name: str
    version: str = ""
    description: str = ""
    commands: tuple[str, ...] = ()


class Summary(msgspec.Struct):
    version: str = ""
    mods: list[Manifest] = []
    plugins: list[Manifest] = []
    datapacks: list[Manifest] = []
    warps: list[str] = []
    announcements: dict[str, str] = {}
    """The templates of deaths and advancements, by their keys."""
    may_be_scripted: bool = False
    """Scripts change recipes, and no export that is as new as they are says how."""
    gave_up: bool = False
    """A source was left out for taking too long."""
    files: dict[str, str | None] = {}
    """Each source, and each file that is left out, with the reason."""


def plain_name(thing: str) -> str:
    """For what no language file names: `minecraft:wooden_shovel` is "Wooden Shovel"."""
    return thing.rpartition(":")[2].replace("_", " ").replace("/", " ").title()


def plain_line(text: str, most: int) -> str:
    """Without colour codes, line breaks, or half characters, which cannot be stored."""
    return safe_to_show(" ".join(text[:most].split())).strip()
