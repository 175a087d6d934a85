"""Turns the calls of CraftTweaker scripts into edits. It follows CraftTweaker for 1.20.4."""

import re
from collections.abc import Iterable

from bridge.minecraft.content.scripts.arguments import (
    add_json_recipe,
    has,
    is_output,
    name_of,
    names_in,
    pattern_of,
    things_in,
)
from bridge.minecraft.content.scripts.edits import (
    SOME,
    AllOf,
    Edits,
    Field,
    Filter,
    Has,
    TagEdit,
)
from bridge.minecraft.content.scripts.tracing.values import HOLE, Array, Outside, leaves, text_of
from bridge.minecraft.content.things import Registry, make_thing

_MANAGERS = {
    "recipes": "",
    "craftingTable": "minecraft:crafting",
    "furnace": "minecraft:smelting",
    "blastFurnace": "minecraft:blasting",
    "smoker": "minecraft:smoking",
    "campfire": "minecraft:campfire_cooking",
    "stoneCutter": "minecraft:stonecutting",
    "smithing": "minecraft:smithing",
}
# A manager also holds the recipes of mods' own serializers, which cannot be told from a file.
_CRAFTING_TYPES = re.compile(r":(?!mechanical_).*(crafting|shape|mek_data|upgrade|copy|nbt)")
_BY_FIELD = {
    "remove": Field.OUTPUT,
    "removeRecipe": Field.OUTPUT,
    "removeByInput": Field.INPUT,
    "removeByModid": Field.MOD,
}
_NOT_ABOUT_RECIPES = ("brewing", "composter", "cauldron", "events")
_LOOT = ("loot", "villagerTrades")
_TAG = re.compile(r"<tag:(item|fluid|block)s?:([^<>\0]+)>")


def read_crafttweaker(calls: Iterable[Outside]) -> Edits:
    """Return the edits that these calls make."""
    edits = Edits()
    for call in calls:
        chain = call.chain()
        root = chain[0].owner if isinstance(chain[0].owner, str) else chain[0].name
        names = [link.name for link in chain]
        if root in _MANAGERS or root.startswith("<recipetype:"):
            _read_manager_call(edits, call, _MANAGERS.get(root, root[len("<recipetype:") : -1]))
        elif "Replacer" in names:
            _read_replacer_call(edits, chain)
        elif tag := _TAG.fullmatch(root):
            _read_tag_call(edits, call, make_thing(f"#{tag[2]}", Registry(tag[1])))
        elif root in _LOOT or any("Loot" in name or "Drop" in name for name in names):
            named = [*things_in(Array(call.arguments or [])), name_of(root)]
            edits.loot += named
            edits.cut_loot += named
        elif root not in _NOT_ABOUT_RECIPES and _is_on_unknown_manager(call):
            _read_manager_call(edits, call, HOLE)
    return edits


def _is_on_unknown_manager(call: Outside) -> bool:
    """Return True for a method that only a recipe manager has, whatever it is called on."""
    chain = call.chain()
    if call.name in ("remove", "removeAll"):
        return chain[0].name == "mods" and not any(one.name.lower() == "jei" for one in chain)
    return bool(re.match(r"removeBy|removeRecipe|add\w*Recipe|addShape", call.name))


def _read_manager_call(edits: Edits, call: Outside, recipe_type: str) -> None:
    """Read a call on the manager of one type of recipe, or of all if the type is empty."""
    arguments = call.arguments or []
    if call.name.startswith("remove"):
        edits.changed.append((call.file, _removed_by(call, _type_filter(recipe_type))))
    elif call.name == "addJsonRecipe":
        add_json_recipe(edits, call.argument(1))
    elif call.name.startswith("add") and recipe_type in _MANAGERS.values():
        edits.made += things_in(call.argument(1))
        edits.used += things_in(Array(arguments[2:]))
    elif is_output(call.name) and not call.name.startswith("get"):
        edits.made += things_in(Array(arguments))
    elif not call.name.startswith("get"):
        edits.mentioned += things_in(Array(arguments))


def _type_filter(recipe_type: str) -> Filter:
    """Return the filter for the recipes that a manager may hold."""
    if not recipe_type:
        return AllOf()
    if HOLE in recipe_type:
        return SOME
    if recipe_type in ("minecraft:crafting", "crafting"):
        return Has(Field.TYPE, (_CRAFTING_TYPES,))
    return Has(Field.TYPE, (re.compile(f"^{re.escape(str(name_of(recipe_type)))}"),))


def _removed_by(call: Outside, of_type: Filter) -> Filter:
    """Return the filter for the recipes that one of a manager's `remove` methods removes."""
    arguments = call.arguments or []
    selected: Filter = SOME
    if call.name == "removeByName":
        return has(Field.ID, Array(arguments))
    if call.name == "removeAll":
        return of_type
    if call.name == "removeByRegex":
        sources = [text_of(one).replace(HOLE, ".*") for one in leaves(call.argument(0))]
        patterns = [None if one == ".*" else pattern_of(f"^(?:{one})$") for one in sources]
        selected = Has(Field.ID, tuple(patterns))
    elif call.name in _BY_FIELD:
        selected = has(_BY_FIELD[call.name], call.argument(0))
    # A further argument spares some recipes, or narrows them down.
    return AllOf((of_type, selected, *([SOME] if len(arguments) > 1 else [])))


def _read_replacer_call(edits: Edits, chain: list[Outside]) -> None:
    """Read `Replacer.create().filter(...).replace(component, old, new)`."""
    call = chain[-1]
    if not call.name.startswith("replace") or len(call.arguments or []) < 2:
        return
    *_how, old, new = call.arguments or []
    is_of_outputs = "output" in f"{call.name} {text_of(call.argument(0))}".lower()
    filters: list[Filter] = [has(Field.OUTPUT if is_of_outputs else Field.INPUT, old)]
    filters += [_rule_filter(link) for link in chain if link.name == "filter"]
    edits.changed.append((call.file, AllOf(tuple(filters))))
    (edits.made if is_of_outputs else edits.used).extend(things_in(new))


def _rule_filter(call: Outside) -> Filter:
    """Return the filter for a replacer's `filter(rule)`."""
    rule = call.argument(0)
    if not (isinstance(rule, Outside) and isinstance(rule.owner, Outside)):
        return SOME
    match rule.owner.name, rule.name:
        case "ModsFilteringRule", "of":
            return has(Field.MOD, Array(rule.arguments or []))
        case "NameFilteringRule", "anyOf":
            paths = [re.escape(text_of(one)) for one in leaves(Array(rule.arguments or []))]
            return Has(Field.ID, tuple(None if HOLE in one else re.compile(one) for one in paths))
    return SOME


def _read_tag_call(edits: Edits, call: Outside, tag: str) -> None:
    """Read `<tag:...>.add(things)`, and the like."""
    names = names_in(Array(call.arguments or []))
    if call.name in ("add", "addId"):
        edits.tags.append(TagEdit(tag, added=names, is_sure=not call.doubts))
    elif call.name in ("remove", "removeId", "clear"):
        edits.tags.append(TagEdit(tag, removed=names or [tag], is_sure=not call.doubts))
