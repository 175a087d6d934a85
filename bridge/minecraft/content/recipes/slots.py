"""Finds a recipe's inputs or outputs by a table's rules for slots."""

from collections.abc import Iterator

from msgspec.structs import replace

from bridge.minecraft.content.conditions import CONDITION_KEYS
from bridge.minecraft.content.figures import amount_text, percent_text
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.fields import Fields, NotUnderstoodError, Place
from bridge.minecraft.content.recipes.ingredients import IngredientReader, number, with_note
from bridge.minecraft.content.recipes.model import Slot
from bridge.minecraft.content.recipes.tables import SlotRule
from bridge.minecraft.content.things import Registry, is_measured, is_tag

MAX_RECIPE_SLOTS = 256
"""Limit: The inputs and outputs of a recipe, or the cells of its grid. The recipe is treated as not
understood.
"""

_DROPLETS_PER_MILLIBUCKET = 81


class SlotReader:
    """Reads the slots of one recipe. A value goes to the first rule that names it."""

    def __init__(
        self, content: Content, fields: Fields, ingredients: IngredientReader, *, has_droplets: bool
    ) -> None:
        self._content = content
        self._fields = fields
        self._ingredients = ingredients
        self._has_droplets = has_droplets and content.server.name in ("Fabric", "Quilt")

    def read(self, rules: list[SlotRule]) -> list[Slot]:
        """Return the slots that the rules find."""
        slots = []
        for rule in rules:
            found = list(self._slots_of(rule))
            if rule.weight:
                total = sum(slot.chance or 0 for slot in found) or 1
                found = [replace(slot, chance=(slot.chance or 0) / total) for slot in found]
            slots += [slot for slot in found if slot.chance != 0]
        return slots

    def _slots_of(self, rule: SlotRule) -> Iterator[Slot]:
        """Yield a slot for each value that a rule names."""
        fields = self._fields
        for place in fields.places(rule.key)[: MAX_RECIPE_SLOTS + 1] if rule.key else [()]:
            if not fields.match(rule.when, place):
                continue
            if rule.conditional and not self._is_loaded(place):
                fields.take(place)
            elif slot := self._slot_at(rule, place):
                yield slot

    def _slot_at(self, rule: SlotRule, place: Place) -> Slot | None:
        """Return the slot at one place, or None if it is empty. A weight is given as the chance."""
        # These are read first, since they may be inside the slot's own value.
        count = self._number(rule.count, place)
        times = self._number(rule.times, place)
        chance = self._number(rule.weight or rule.chance, place)
        use_chance = self._number(rule.use_chance or None, place)
        slot = self._things_at(rule, place)
        if not slot.any_of or count == 0 or (rule.conditional and self._is_empty_tag(slot)):
            return None
        if times is None:
            raise NotUnderstoodError(str(rule.times))
        if chance is not None and chance > 1 and not rule.weight:
            raise NotUnderstoodError(str(rule.chance))

        count = count or slot.count
        if not is_measured(slot.any_of[0]):
            count = count or 1
        elif self._has_droplets:
            count /= _DROPLETS_PER_MILLIBUCKET
        if use_chance and use_chance < 1:
            slot = with_note(slot, f"used up {percent_text(use_chance)} of the time")
        if rule.each and count > 1 and chance not in (None, 1):
            slot = with_note(slot, "for each one")
        if chance is None:
            chance = 1
        return replace(
            with_note(slot, rule.note.replace("{count}", amount_text(count))),
            count=count * times,
            chance=None if rule.random else chance,
            is_kept=rule.kept or use_chance == 0,
            is_optional=rule.optional,
        )

    def _things_at(self, rule: SlotRule, place: Place) -> Slot:
        """Return the things that a rule names at one place. There may be none."""
        if rule.words:
            return Slot((f"?{rule.words}",))
        read = self._fields.read_at if rule.again else self._fields.take
        node = rule.id or read(place)
        if node is None:
            return Slot(())
        is_fluid = isinstance(node, dict) and rule.fluid_if in node
        registry = Registry.FLUID if is_fluid else Registry(rule.kind)
        return self._ingredients.read({"tag": node} if rule.tag else node, registry)

    def _is_loaded(self, place: Place) -> bool:
        """Return whether the load conditions inside one entry hold."""
        conditions = {key: self._fields.read_at((*place, key)) for key in CONDITION_KEYS}
        verdict = self._content.conditions.allow(conditions)
        if verdict is None:
            raise NotUnderstoodError("the load conditions of an entry")
        return verdict

    def _is_empty_tag(self, slot: Slot) -> bool:
        """Return True if a slot takes only tags that hold nothing on this server."""
        return all(is_tag(one) and self._content.has_members(one) is False for one in slot.any_of)

    def _number(self, number_or_key: float | str | None, beside: Place) -> float | None:
        """Return a rule's number, or the one under its key, or None if there is none."""
        if not isinstance(number_or_key, str):
            return number_or_key
        value = self._fields.read(number_or_key, beside)
        return None if value is None else number(value)
