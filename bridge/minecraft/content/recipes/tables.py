"""Loads the tables that say what the keys of each recipe type mean.

Ours are in `types/`, one file for each mod. `docs/recipe-types.md` describes the format.
"""

# ruff: noqa: RUF012 - msgspec gives each struct its own copy of an empty list or dict.

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from bridge.common.errors import InvalidError
from bridge.common.i18n import N_
from bridge.config.decoding import Strict, decode
from bridge.minecraft.content.things import full_id

_OUR_TABLES = Path(__file__).with_name("types")


class SlotRule(Strict, frozen=True):
    """Says where a recipe has an input or an output, and what is true of it."""

    key: str = ""
    id: str = ""
    """The id or `#tag` of a thing that the mod's code asks for or gives, in place of a key."""
    words: str = ""
    """What it is, in place of a key, if it has no id."""
    again: bool = False
    """Whether it repeats a value that an earlier rule has read."""
    tag: bool = False
    """Whether the value is the id of a tag, though it has no `#`."""
    kind: Literal["item", "fluid", "chemical", "block", "entity"] = "item"
    fluid_if: str = ""
    """A key that only the fluids have, in a list of both items and fluids."""
    when: dict[str, Any] = {}
    count: float | str | None = None
    """The count, or its key, if the entry does not have its own."""
    times: float | str = 1
    """What the count is multiplied by, or the key of that."""
    chance: float | str | None = None
    weight: str = ""
    """The key of each result's weight, if only one of them comes out."""
    random: bool = False
    """Whether it comes by chance, at odds that the recipe does not give."""
    use_chance: str = ""
    """The key of the chance that an input is used up."""
    each: bool = False
    """Whether the chance is tried for each item, and not once for the whole stack."""
    kept: bool = False
    optional: bool = False
    conditional: bool = False
    """Whether the mod skips an entry whose own load conditions fail, or whose tag is empty."""
    note: str = ""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.key, self.id, self.words))) != 1:
            raise InvalidError("it needs one of key, id and words")


class NoteRule(Strict, frozen=True):
    """Puts a condition of a recipe, such as its heat or its time, into a sentence."""

    text: str = ""
    key: str = ""
    when: dict[str, Any] = {}
    translation: str = ""
    """The language key that gives `{name}`, such as `pentacle.{namespace}.{path}`."""
    before: tuple[int, ...] = ()
    """The first version of Minecraft on which the sentence is no longer true."""


class StepsRule(Strict, frozen=True):
    """Says where a recipe has a list of other recipes, which work on one item in turn.

    The first item that each of them names stands for that unfinished item.
    """

    key: str
    loops: str


class RecipeRule(Strict, frozen=True):
    """One way to read the recipes of some types. It applies only if it explains every key."""

    type: str | list[str]
    machine: str = ""
    machine_items: list[str] = []
    like: str = ""
    """Another type, whose rules this one extends."""
    skip: bool = False
    """Whether these files describe no way to make something."""
    ids: list[str] = []
    """The only recipes that it applies to, if the mod's code singles some out."""
    droplets: bool = False
    """Whether its fluids are counted in droplets when the server runs Fabric."""
    when: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    grid: bool = False
    """Whether it has the `pattern` and `key` of a shaped recipe."""
    inputs: list[SlotRule] = []
    outputs: list[SlotRule] = []
    steps: StepsRule | None = None
    title: str = ""
    fuel: int | str = 0
    """The ticks of a furnace's fuel that it burns, or the key of that."""
    notes: list[NoteRule] = []
    ignore: list[str] = []
    rename: dict[str, str] = {}
    """The usual name of each key that has another in this type's ingredients and results."""

    def __post_init__(self) -> None:
        if not (self.skip or self.like or (self.machine and self.outputs)):
            raise InvalidError("it needs machine and outputs")
        # Notes are read first, so such a slot would go missing unnoticed.
        used_by_notes = {note.key for note in self.notes}.union(self.ignore)
        for slot in (*self.inputs, *self.outputs):
            if slot.key and slot.key in used_by_notes and not slot.again:
                message = N_("{key} is also in notes or ignore. Add again = true to its slot")
                raise InvalidError(message, key=slot.key)


class IngredientRule(Strict, frozen=True):
    """Says how to read an ingredient or a result that has a mod's own `type`."""

    type: str | list[str]
    when: dict[str, Any] = {}
    words: str = ""
    """What it takes, if it has no id. Without this, its other keys are read as usual."""
    kind: Literal["fluid"] | None = None
    """Set if it names a fluid, though it stands where an item would."""
    id: str = ""
    """The id or `#tag` that it takes, if the mod's code fixes it."""
    key: str = ""
    ids: dict[str, str] = {}
    """The id or `#tag` that it takes for each value of `key`."""
    variety: str = ""
    """The key that says which variety of the item `id` it takes."""
    note: str = ""
    ignore: list[str] = []


class Table(Strict, frozen=True):
    """One file of rules."""

    recipe: list[RecipeRule] = []
    ingredient: list[IngredientRule] = []
    rename: dict[str, str] = {}
    """Added to the `rename` of each of its recipe rules."""
    varieties: list[str] = []
    """The components that say which variety of an item a stack is."""
    conditions: dict[str, str] = {}
    """A sentence for the recipes that have each of a mod's own load conditions."""


class Tables:
    """The rules for each recipe type and ingredient type."""

    def __init__(self) -> None:
        self._recipes: dict[str, list[RecipeRule]] = {}
        self.ingredients: dict[str, list[IngredientRule]] = {}
        self.varieties = set[str]()
        self.conditions: dict[str, str] = {}

    @property
    def recipe_types(self) -> Iterable[str]:
        """The recipe types that have rules."""
        return self._recipes.keys()

    def add(self, table: Table) -> None:
        """Add a table's rules. They replace an earlier table's rules for the same types."""
        recipes = defaultdict(list)
        for rule in table.recipe:
            for name in types_of(rule):
                recipes[name].append(replace(rule, rename=table.rename | rule.rename))
        ingredients = defaultdict(list)
        for ingredient in table.ingredient:
            for name in types_of(ingredient):
                ingredients[name].append(ingredient)
        self._recipes |= recipes
        self.ingredients |= ingredients
        self.varieties.update(table.varieties)
        self.conditions |= table.conditions

    def rules_for(self, recipe_type: str) -> Iterator[RecipeRule]:
        """Yield each way to read a recipe of the type."""
        for rule in self._recipes.get(recipe_type, ()):
            if not rule.like:
                yield rule
                continue
            bases = self._recipes.get(full_id(rule.like), ())
            yield from (extend(base, rule) for base in bases if not base.like)


def load_our_tables() -> Tables:
    """Return the tables that come with the bridge."""
    tables = Tables()
    for path in sorted(_OUR_TABLES.glob("*.toml")):
        tables.add(decode(path, path.read_bytes(), Table))
    return tables


def types_of(rule: RecipeRule | IngredientRule) -> list[str]:
    """Return the ids of the types that a rule is for."""
    names = [rule.type] if isinstance(rule.type, str) else rule.type
    return [full_id(name.strip().lower()) for name in names]


def extend(base: RecipeRule, rule: RecipeRule) -> RecipeRule:
    """Return the rule of another type, with what a rule that is `like` it adds."""
    return replace(
        base,
        machine=rule.machine or base.machine,
        machine_items=rule.machine_items or ([] if rule.machine else base.machine_items),
        skip=rule.skip or base.skip,
        ids=rule.ids or base.ids,
        droplets=rule.droplets or base.droplets,
        grid=rule.grid or base.grid,
        steps=rule.steps or base.steps,
        title=rule.title or base.title,
        fuel=rule.fuel or (0 if rule.machine else base.fuel),
        when=base.when | rule.when,
        defaults=base.defaults | rule.defaults,
        inputs=base.inputs + rule.inputs,
        outputs=base.outputs + rule.outputs,
        notes=base.notes + rule.notes,
        ignore=base.ignore + rule.ignore,
        rename=base.rename | rule.rename,
    )
