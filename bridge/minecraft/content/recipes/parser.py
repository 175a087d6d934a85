"""Reads a recipe by the rules of its type. Nothing is guessed from the name of a key."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from bridge.minecraft.content.conditions import CONDITION_KEYS
from bridge.minecraft.content.figures import amount_text
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.fields import Fields, NotUnderstoodError
from bridge.minecraft.content.recipes.ingredients import IngredientReader, number
from bridge.minecraft.content.recipes.model import Recipe, Slot
from bridge.minecraft.content.recipes.notes import write_notes
from bridge.minecraft.content.recipes.slots import MAX_RECIPE_SLOTS, SlotReader
from bridge.minecraft.content.recipes.tables import RecipeRule, StepsRule, Tables
from bridge.minecraft.content.things import Registry, full_id, is_measured

# Any recipe may have these, and they say nothing of what it takes or gives.
_COMMON_KEYS = ("type", "group", "category", "show_notification", *CONDITION_KEYS)


def parse_recipe(content: Content, tables: Tables, name: str, json: dict[str, Any]) -> list[Recipe]:
    """Return a recipe for each rule that explains all of the JSON.

    A machine that works both ways has two. Raises NotUnderstoodError if no rule does.
    """
    recipes = []
    reasons = []
    for rule in tables.rules_for(full_id(json["type"])):
        fields = Fields(json, rule.defaults)
        if (rule.ids and name not in rule.ids) or not fields.match(rule.when):
            continue
        if rule.skip:
            return []
        try:
            recipes.append(_Parser(content, tables, rule, fields).parse(name))
        except NotUnderstoodError as error:
            reasons.append(str(error))
    if not recipes:
        raise NotUnderstoodError(reasons[0] if reasons else "")
    return recipes


class _Parser:
    """Reads one recipe by one rule."""

    def __init__(self, content: Content, tables: Tables, rule: RecipeRule, fields: Fields) -> None:
        self._content = content
        self._tables = tables
        self._rule = rule
        self._fields = fields
        self._ingredients = IngredientReader(content, tables, rule.rename)

    def parse(self, name: str) -> Recipe:
        """Return the recipe, or raise NotUnderstoodError."""
        rule = self._rule
        fields = self._fields
        fields.ignore([*_COMMON_KEYS, *rule.ignore])
        notes = write_notes(self._content, rule.notes, fields)
        notes += self._condition_notes()
        pattern, inputs = self._read_grid() if rule.grid else ((), [])
        slots = SlotReader(self._content, fields, self._ingredients, has_droplets=rule.droplets)
        inputs += slots.read(rule.inputs)
        if rule.steps:
            step_inputs, order = self._read_steps(rule.steps, name)
            inputs += step_inputs
            notes.insert(0, order)
        outputs = slots.read(rule.outputs)
        title = self._read_item(rule.title).any_of[0] if rule.title else ""
        fuel = number(fields.read(rule.fuel)) if isinstance(rule.fuel, str) else rule.fuel
        fields.check_all_read()
        if not (inputs and outputs) or len(inputs) + len(outputs) > MAX_RECIPE_SLOTS:
            raise NotUnderstoodError("the number of inputs or outputs")
        return Recipe(
            id=name,
            type=full_id(fields.read("type")),
            machine=rule.machine,
            inputs=_add_up(inputs),
            outputs=_add_up(outputs),
            pattern=pattern,
            notes=tuple(notes),
            machine_items=tuple(map(full_id, rule.machine_items)),
            title=title,
            has_one_outcome=any(slot.weight for slot in rule.outputs),
            fuel_ticks=int(fuel),
        )

    def _condition_notes(self) -> list[str]:
        """Return what the tables say of the recipe's load conditions."""
        fields = self._fields
        places = [place for key in CONDITION_KEYS for place in fields.places(f"{key}[].type")]
        kinds = [fields.read_at(place) for place in places]
        return [text for kind, text in self._tables.conditions.items() if kind in kinds]

    def _read_grid(self) -> tuple[tuple[str, ...], list[Slot]]:
        """Return the rows of a shaped recipe, and a slot for each letter in them."""
        rows = self._fields.read("pattern")
        legend = self._fields.read("key")
        if not (isinstance(rows, list) and isinstance(legend, dict)):
            raise NotUnderstoodError("pattern")
        cells = "".join(rows)
        if len(cells) + len(rows) > MAX_RECIPE_SLOTS:
            raise NotUnderstoodError("pattern")
        slots = []
        for letter, count in Counter(cells.replace(" ", "")).items():
            slot = self._ingredients.read(legend.get(letter), Registry.ITEM)
            if not slot.any_of:
                raise NotUnderstoodError(f"key.{letter}")
            slots.append(replace(slot, count=(slot.count or 1) * count, letter=letter))
        return tuple(rows), slots

    def _read_steps(self, rule: StepsRule, name: str) -> tuple[list[Slot], str]:
        """Return what all the steps take over all their loops, and a sentence on their order."""
        loops = number(self._fields.read(rule.loops))
        slots = []
        machines = []
        for index, place in enumerate(self._fields.places(rule.key), start=1):
            json = self._fields.take(place)
            step = parse_recipe(self._content, self._tables, name, json)[0]
            machines.append(f"{index}. {step.machine}")
            items = (slot for slot in step.inputs if not is_measured(slot.any_of[0]))
            unfinished = next(items, None)
            for slot in step.inputs:
                if slot is not unfinished:
                    total = slot.count if slot.is_kept else slot.count * loops
                    slots.append(replace(slot, count=total, note=f"in step {index}"))
        order = f"The steps, in order: {'; '.join(machines)}."
        if loops > 1:
            order += f" All of that is done {amount_text(loops)} times, and the amounts are totals."
        return slots, order

    def _read_item(self, key: str) -> Slot:
        """Return the item under a key that a recipe must have."""
        slot = self._ingredients.read(self._fields.read(key), Registry.ITEM)
        if not slot.any_of:
            raise NotUnderstoodError(key)
        return slot


def _add_up(slots: Iterable[Slot]) -> tuple[Slot, ...]:
    """Join the slots that differ only in their counts. Those that come by chance stay apart."""
    totals: dict[tuple[Slot, int], float] = {}
    for index, slot in enumerate(slots):
        key = replace(slot, count=1), 0 if slot.chance == 1 else index + 1
        totals[key] = totals.get(key, 0) + slot.count
    return tuple(replace(slot, count=total) for (slot, _index), total in totals.items())
