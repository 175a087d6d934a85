"""What is on a server, in brief."""

import msgspec

from bridge.text.spans import safe_to_show


class Manifest(msgspec.Struct, frozen=True):
    """The name and the description of a mod, a plugin or a datapack."""

    id: str
    name: str
    version: str = ""
    description: str = ""
    commands: tuple[str, ...] = ()


class Uninterpreted(msgspec.Struct, frozen=True):
    """Some recipes of one type that no table explains."""

    type: str
    key: str
    """The key or value that the type's table does not explain. It is empty if there is no table."""
    count: int
    example: str = ""
    """The file of one of them."""


class Summary(msgspec.Struct):
    """The server's version and add-ons, and which of its files could be read."""

    version: str = ""
    mods: list[Manifest] = []
    plugins: list[Manifest] = []
    datapacks: list[Manifest] = []
    warps: list[str] = []
    announcements: dict[str, str] = {}
    """The templates of deaths and advancements, by their keys."""
    recipes_withheld: int = 0
    """The number of recipes that are left out because scripts change them."""
    unclear_scripts: list[str] = []
    """The scripts that change recipes which could not be identified."""
    uninterpreted: list[Uninterpreted] = []
    tables: dict[str, list[str]] = {}
    """Each file among the admin's recipe tables, with any warnings about its rules."""
    gave_up: bool = False
    """Whether a source was left out for a reason that may pass, such as a read error."""
    files: dict[str, str | None] = {}
    """Each source and each unreadable file, with why it was left out, or None if it was read."""


def plain_name(thing: str) -> str:
    """Make a name from an id that has no translation: `minecraft:oak_log` is "Oak Log"."""
    return thing.rpartition(":")[2].replace("_", " ").replace("/", " ").title()


def plain_line(text: str, most: int) -> str:
    """Return text as one line of at most `most` characters that is safe to show and store.

    Colour codes, line breaks and lone surrogates are removed.
    """
    return safe_to_show(" ".join(text[:most].split())).strip()
