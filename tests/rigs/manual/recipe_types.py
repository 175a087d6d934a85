"""The tables of the page on recipe tables: their keys, and the mods that have one built in."""

from pathlib import Path

from bridge.config.decoding import decode
from bridge.minecraft.content.recipes.tables import (
    OUR_TABLES,
    IngredientRule,
    NoteRule,
    RecipeRule,
    SlotRule,
    Table,
    types_of,
)
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import struct_table

_HEADINGS = {
    Table: "Key of the file",
    RecipeRule: "Key of a `[[recipe]]`",
    SlotRule: "Key of an input or output",
    NoteRule: "Key of an entry in `notes`",
    IngredientRule: "Key of an `[[ingredient]]`",
}
_GAP_MARK = "# Not understood: "


def render(name: str) -> str:
    return {"keys": _keys, "mods": _mods}[name]()


def _keys() -> str:
    return "\n".join(struct_table(struct, heading) for struct, heading in _HEADINGS.items())


def _mods() -> str:
    rows = map(_describe_mod, sorted(OUR_TABLES.glob("*.toml")))
    return table(("Written for", "Recipe types", "Not understood"), rows)


def _describe_mod(path: Path) -> tuple[str, str, str]:
    """Return the mod that a built-in table is for, the types that it reads, and its known gaps."""
    lines = path.read_text("utf-8").splitlines()
    rules = decode(path, path.read_bytes(), Table).recipe
    types = sorted({name for rule in rules if not rule.skip for name in types_of(rule)})
    gaps = [line.removeprefix(_GAP_MARK) for line in lines if line.startswith(_GAP_MARK)]
    return lines[0].removeprefix("# "), ", ".join(f"`{name}`" for name in types), " ".join(gaps)
