"""Turns the calls of KubeJS scripts into edits. It follows the source of KubeJS 2101.7.2."""

import re
from collections.abc import Iterable

from bridge.minecraft.content.scripts.arguments import (
    add_json_recipe,
    has,
    is_output,
    name_of,
    names_in,
    things_in,
)
from bridge.minecraft.content.scripts.edits import (
    AllOf,
    AnyOf,
    Edits,
    Field,
    Filter,
    Has,
    Name,
    TagEdit,
)
from bridge.minecraft.content.scripts.kubejs_filters import filter_of, id_filter, selection_of
from bridge.minecraft.content.scripts.tracing.values import (
    ARGUMENT,
    HOLE,
    Outside,
    Value,
    leaves,
    text_of,
)
from bridge.minecraft.content.things import Registry, make_thing

_RECIPE_EVENTS = ("ServerEvents.recipes", "ServerEvents.afterRecipes")
_LOOT_EVENT = re.compile(r"LootJS\..*|MoreJS\..*Trades|BlockEvents\.drops|EntityEvents\.drops")
_QUERIES = re.compile(
    r"(forEach|find|count|contains)Recipe.*|recipeStream|print.*|get.*|\w+Recipes"
)
_CHANGES_A_RECIPE = re.compile(
    r"(remove|replace|set|add|put|merge|save|stage|modify|clear).*|\w+Ingredient|ingredientAction"
)
_CUTS_LOOT = re.compile(r"(remove|replace|modify|clear|set(Rolls|Weight)|rolls|update).*")
_ADDS_LOOT = re.compile(r"add(?!\w+Modifier$).*|(create)?[pP]ool")
_REMOVES_DROP = re.compile(r"(remove|replace)(Loot|Item)")
# The first argument of these is the output. Mods' own functions have no fixed order.
_OUTPUT_FIRST = re.compile(
    r"(recipes\.(minecraft|kubejs)[.:])?(crafting_|vanilla)?(shaped|shapeless|smelting|blasting"
    r"|smoking|campfire_?cooking|stonecutting|smithing(_transform)?)|recipes\.create[.:]?\w+",
    re.IGNORECASE,
)
_GENERATED = re.compile(r"([^:]+):(recipe|loot_table)/(.+?)(?:\.json)?")


class KubeJsReader:
    """Collects the edits that calls make."""

    def __init__(self) -> None:
        self.edits = Edits()
        self._outputs: dict[Outside, list[Name]] = {}
        """The outputs of each new recipe, by the call that adds it."""

    def read(self, calls: Iterable[Outside]) -> Edits:
        """Return the edits that these calls make."""
        for call in calls:
            try:
                self._read_call(call)
            except RecursionError:  # An argument holds itself.
                self.edits.lose_track(call.file)
        return self.edits

    def _read_call(self, call: Outside) -> None:
        """Read one call, according to the event that it is made in."""
        chain = call.chain()
        event = _event_of(chain)
        after_event = chain[3:]
        if event in _RECIPE_EVENTS:
            self._read_recipe_call(after_event)
        elif event == "ServerEvents.tags":
            self._read_tag_call(chain[1], after_event)
        elif event == "ServerEvents.generateData":
            self._read_generated_file(call)
        elif _LOOT_EVENT.fullmatch(event):
            self._read_loot_call(chain[1:])
        elif chain[0].name != "console" and _passes_recipe_event(call):
            self.edits.lose_track(call.file)

    def _read_recipe_call(self, links: list[Outside]) -> None:
        """Read a call on the recipes event, on a recipe that it finds, or on a new recipe."""
        call = links[-1]
        first_call = next(link for link in links if link.arguments is not None)
        if _QUERIES.fullmatch(links[0].name) and links[0].name != "getRecipeFunction":
            if _CHANGES_A_RECIPE.fullmatch(call.name) and not _is_on_text(call):
                self._change(call, selection_of(call), call.arguments or [])
        elif call is links[0] and call.name in ("remove", "stage"):
            self.edits.changed.append((call.file, filter_of(call.argument(0))))
        elif call is links[0] and call.name in ("replaceInput", "replaceOutput"):
            self._change(call, filter_of(call.argument(0)), (call.arguments or [])[1:])
        elif call is first_call:
            self._add(call, ".".join(link.name for link in links))
        elif call.name == "id":
            outputs = self._outputs.get(first_call, [])
            self.edits.changed.append((call.file, _replaced_by(call.argument(0), outputs)))
        elif is_output(call.name):
            outputs = things_in(call.argument(0))
            self._outputs.setdefault(first_call, []).extend(outputs)
            self.edits.made += outputs
        else:
            self.edits.mentioned += filter(None, _things_in_all(call.arguments))

    def _change(self, call: Outside, selected: Filter, arguments: list[Value]) -> None:
        """Record a change to existing recipes, with what it puts into them."""
        if call.name in ("replaceInput", "replaceOutput") and arguments:
            is_input = call.name == "replaceInput"
            replaced = has(Field.INPUT if is_input else Field.OUTPUT, arguments[0])
            selected = AllOf((selected, replaced))
            (self.edits.used if is_input else self.edits.made).extend(_things_in_all(arguments[1:]))
        else:
            self.edits.mentioned += _things_in_all(arguments)
        self.edits.changed.append((call.file, selected))

    def _add(self, call: Outside, function: str) -> None:
        """Record a new recipe."""
        if function == "custom":
            self._outputs[call] = add_json_recipe(self.edits, call.argument(0))
        elif _OUTPUT_FIRST.fullmatch(function):
            self._outputs[call] = things_in(call.argument(0))
            self.edits.made += self._outputs[call]
            self.edits.used += _things_in_all((call.arguments or [])[1:])
        elif HOLE in call.name and call.owner.name == ARGUMENT:
            self.edits.lose_track(call.file)
        else:
            self.edits.mentioned += _things_in_all(call.arguments)

    def _read_tag_call(self, event: Outside, links: list[Outside]) -> None:
        """Read `event.add(tag, things)` or `event.get(tag).add(things)`, and the like."""
        call = links[-1]
        registry = text_of(event.argument(0)).removeprefix("minecraft:")
        if registry not in (Registry.ITEM, Registry.FLUID, Registry.BLOCK):
            return
        arguments = call.arguments or []
        if call.name == "removeAllTagsFrom":
            removed = [name for one in arguments for name in names_in(one)]
            self.edits.tags += [TagEdit("", removed=removed)] if registry == Registry.ITEM else []
            return
        names = [name for one in arguments[call is links[0] :] for name in names_in(one)]
        for tag in names_in(links[0].argument(0)):
            if not isinstance(tag, str):
                self.edits.mentioned += filter(None, names)
                continue
            edit = TagEdit(make_thing("#" + tag.lstrip("#"), Registry(registry)))
            edit.is_sure = not call.doubts and isinstance(links[0].argument(0), str)
            if call.name == "add":
                edit.added = names
            elif call.name in ("remove", "removeAll"):
                edit.removed = names if call.name == "remove" else [edit.tag]
            self.edits.tags.append(edit)

    def _read_generated_file(self, call: Outside) -> None:
        """Read `event.json(path, content)`, which adds a file as a datapack would."""
        for path in leaves(call.argument(0)):
            found = _GENERATED.fullmatch(text_of(path))
            if found and found[2] == "recipe":
                outputs = add_json_recipe(self.edits, call.argument(1))
                replaced = _replaced_by(f"{found[1]}:{found[3]}", outputs)
                self.edits.changed.append((call.file, replaced))
            elif found:
                self.edits.cut_loot.append(name_of(f"{found[1]}:{found[3]}"))
                self.edits.loot += things_in(call.argument(1))

    def _read_loot_call(self, links: list[Outside]) -> None:
        """Read a call that changes loot or trades. What a condition names is no drop."""
        call = links[-1]
        targets = [name for link in links[:3] for name in things_in(link.argument(0))]
        self.edits.loot += targets
        if not call.name.startswith(("match", "when")):
            self.edits.loot += _things_in_all(call.arguments)
        if dropped := _removed_from_many_tables(links):
            self.edits.lost_drops += dropped
        elif _CUTS_LOOT.fullmatch(call.name):
            self.edits.cut_loot += targets
        elif _ADDS_LOOT.fullmatch(call.name):
            self.edits.extended_loot += targets


def _event_of(chain: list[Outside]) -> str:
    """Return the event that a chain starts from, such as `ServerEvents.recipes`, or else ""."""
    is_from_event = len(chain) > 3 and chain[2].name == ARGUMENT
    return f"{chain[0].name}.{chain[1].name}" if is_from_event else ""


def _removed_from_many_tables(links: list[Outside]) -> list[Name]:
    """Return the items that a call takes out of tables which are not picked by their ids."""
    picker, call = links[2], links[-1]
    tables = things_in(picker.argument(0)) if picker is not call else []
    is_by_id = tables and all(isinstance(table, str) for table in tables)
    if is_by_id or not _REMOVES_DROP.fullmatch(call.name):
        return []
    items = things_in(call.argument(0))
    return [] if None in items else items


def _passes_recipe_event(call: Outside) -> bool:
    """Return True if a call hands the recipes event to code that was not followed."""
    return any(
        isinstance(leaf, Outside) and leaf.name == ARGUMENT and leaf.owner.name == "recipes"
        for argument in call.arguments or []
        for leaf in leaves(argument, enters_records=True)
    )


def _is_on_text(call: Outside) -> bool:
    """Return True for a call such as `recipe.getId().replace(...)`, which changes no recipe."""
    return call.name in ("replace", "replaceAll", "replaceFirst")


def _things_in_all(arguments: list[Value] | None) -> list[Name]:
    """Return the things that any of the arguments name."""
    return [name for argument in arguments or [] for name in things_in(argument)]


def _replaced_by(new_id: Value, outputs: list[Name]) -> Filter:
    """Return the filter for the recipe that a new one replaces by taking its id.

    Where part of the id is unknown, the old recipe is taken to make the same thing.
    """
    filters: list[Filter] = []
    for one in leaves(new_id):
        if isinstance(one, str) and ":" not in one and HOLE not in one:
            continue  # KubeJS puts it in its own namespace.
        by_id = id_filter(one)
        if isinstance(by_id, Has) and not by_id.is_exact and outputs:
            by_id = AllOf((by_id, Has(Field.OUTPUT, tuple(outputs))))
        filters.append(by_id)
    return AnyOf(tuple(filters))
