"""Loads the tables that say what the keys of each recipe type mean.

The built-in tables are in `types/`, one file for each mod. The docstrings of the fields below are
written for admins: they become the tables of `docs/reference/recipe-types.md`.

That page also shows the first line of each built-in table, and any comment in it that starts with
"Not understood:".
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

OUR_TABLES = Path(__file__).with_name("types")


class SlotRule(Strict, frozen=True):
    """Says where a recipe has an input or an output, and what is true of it."""

    key: str = ""
    """Where the input or output is in the recipe. `result` names one value, and a list there means
    "any one of these". `result.item` names a value inside another. `ingredients[]` names every
    entry of a list, each as its own input or output, and `ingredients[0]` names only the first. If
    a recipe does not have the key, this input or output is skipped.
    """
    id: str = ""
    """An id or a `#tag`. Use it instead of `key` if the mod's code always takes or gives this."""
    words: str = ""
    """A description. Use it instead of `key` for something that has no id."""
    again: bool = False
    """`true` to use a value again. Normally only the first input or output that names a value gets
    it.
    """
    tag: bool = False
    """`true` if the value is the id of a tag, written without `#`."""
    kind: Literal["item", "fluid", "chemical", "block", "entity"] = "item"
    """`item` (the default), `fluid`, `chemical`, `block` or `entity`. Fluids and chemicals are
    counted in millibuckets (mB).
    """
    fluid_if: str = ""
    """For a list that has both items and fluids, a key that only the fluids have."""
    when: dict[str, Any] = {}
    """Like `when` of a `[[recipe]]`, but only for this input or output."""
    count: float | str | None = None
    """A number, or the key of a number. Use it if the count is not inside the value."""
    times: float | str = 1
    """A number, or the key of a number, to multiply the count by, as for an amount per tick."""
    chance: float | str | None = None
    """A number from 0 to 1, or its key. If `key` is `results[]`, then `results[].chance` means the
    chance of the same entry.
    """
    weight: str = ""
    """The key of each result's weight, if only one of the results comes out. The default weight is
    1.
    """
    random: bool = False
    """`true` if the output is random, and the recipe does not give the chance."""
    use_chance: str = ""
    """The key of the chance, from 0 to 1, that the input is used up."""
    each: bool = False
    """`true` if the chance applies to each item separately, and not to the whole stack."""
    kept: bool = False
    """`true` if the input is not used up."""
    optional: bool = False
    """`true` if the recipe also works without the input."""
    conditional: bool = False
    """`true` if the mod skips an entry whose own load conditions fail, or whose tag is empty."""
    note: str = ""
    """A few words to show after the name. `{count}` becomes the count before `times` is applied."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.key, self.id, self.words))) != 1:
            raise InvalidError(
                "each input or output needs exactly one of these keys: key, id or words"
            )


class NoteRule(Strict, frozen=True):
    """Puts a condition of a recipe, such as its heat or its time, into a sentence."""

    text: str = ""
    """The sentence. In it, `{value}` becomes the value of `key`, with names instead of ids.
    `{seconds}` shows that value, a number of ticks, as seconds, and `{percent}` shows a chance as a
    percentage. An entry without `text` only accepts a value, as in `{ when = { heat = "none" } }`.
    """
    key: str = ""
    """Where the value is in the recipe."""
    when: dict[str, Any] = {}
    """Like `when` of a `[[recipe]]`, but only for this sentence."""
    translation: str = ""
    """A key of the mod's language file, whose text replaces `{name}` in the sentence. It may
    contain `{value}`, `{namespace}` and `{path}`, as in `pentacle.{namespace}.{path}`.
    """
    before: tuple[int, ...] = ()
    """A Minecraft version, such as `[26, 3]`. From that version on, the sentence is left out."""


class StepsRule(Strict, frozen=True):
    """Says where a recipe has a list of other recipes, which work on one item in turn.

    The first item that each of them names stands for that unfinished item.
    """

    key: str
    loops: str


class RecipeRule(Strict, frozen=True):
    """One way to read the recipes of some types. It applies only if it explains every key."""

    type: str | list[str]
    """The recipe type, or a list of types. A type may have several rules, such as one for each mode
    of a machine. Every rule that explains all of a recipe's keys is used.
    """
    machine: str = ""
    """The name of the machine or block where the recipe is made."""
    machine_items: list[str] = []
    """The ids of the items that are that machine."""
    like: str = ""
    """A recipe type whose rules to copy, such as `crafting_shaped`. They come from this file, an
    earlier file, or the built-in tables. The rest of this rule is added to them.
    """
    skip: bool = False
    """`true` if files of this type do not describe a way to make something."""
    ids: list[str] = []
    """The rule applies only to the recipes with these ids."""
    droplets: bool = False
    """`true` if, on Fabric, the fluids are counted in droplets. 81 droplets are 1 mB."""
    when: dict[str, Any] = {}
    """The rule applies only if these keys have these values, as in `{ mode = "press" }`. A list
    means any of its values, and `"*"` means any value.
    """
    defaults: dict[str, Any] = {}
    """Values for top-level keys that a recipe may leave out."""
    grid: bool = False
    """`true` if the recipe has the `pattern` and `key` of a shaped crafting recipe."""
    inputs: list[SlotRule] = []
    """The list of inputs."""
    outputs: list[SlotRule] = []
    """The list of outputs, with the main output first."""
    steps: StepsRule | None = None
    """For a list of recipes that work on one item in turn: `{ key = "sequence[]", loops = "loops"
    }`. The first item of each step is the unfinished item.
    """
    title: str = ""
    """The key of an item that stands for the whole recipe, as for a ritual."""
    fuel: int | str = 0
    """The ticks of furnace fuel that the recipe burns, or the key of that number. Crafting plans
    add them up.
    """
    notes: list[NoteRule] = []
    """A list of sentences about what else the recipe needs, such as heat or time."""
    ignore: list[str] = []
    """Keys that do not matter to a player."""
    rename: dict[str, str] = {}
    """The usual names of keys inside ingredients and results, as in `{ fluid_tag = "tag" }`. These
    keys need no rule: `item`, `id`, `tag`, `fluid`, `count`, `amount`, `components`, and the
    compound ingredients of NeoForge and Fabric. Rename a key that only wraps an ingredient to
    `ingredient`.
    """

    def __post_init__(self) -> None:
        if not (self.skip or self.like or (self.machine and self.outputs)):
            raise InvalidError("the rule needs the keys machine and outputs")
        # Notes are read first, so such a slot would go missing unnoticed.
        used_by_notes = {note.key for note in self.notes}.union(self.ignore)
        for slot in (*self.inputs, *self.outputs):
            if slot.key and slot.key in used_by_notes and not slot.again:
                message = N_(
                    "{key} is also in notes or ignore. Add again = true to the input or output "
                    "that uses it"
                )
                raise InvalidError(message, key=slot.key)


class IngredientRule(Strict, frozen=True):
    """Says how to read an ingredient or a result that has a mod's own `type`."""

    type: str | list[str]
    """The mod's ingredient type, or a list of types."""
    when: dict[str, Any] = {}
    """Like `when` of a `[[recipe]]`, but for the keys of the ingredient."""
    words: str = ""
    """A description, such as `"knife"`, if the ingredient has no id. Without `words`, the
    ingredient's other keys are read as usual.
    """
    kind: Literal["fluid"] | None = None
    """`"fluid"` if the ingredient names a fluid where an item would be, as for a bucket in a
    crafting grid.
    """
    id: str = ""
    """The id or `#tag` that the ingredient always takes."""
    key: str = ""
    """The key whose value decides which of `ids` the ingredient takes."""
    ids: dict[str, str] = {}
    """The id or `#tag` for each value of `key`, as in `{ fine = "tea:tip" }`. For any other value,
    the next rule is tried.
    """
    variety: str = ""
    """The key that says which variety of the item `id` the ingredient takes."""
    note: str = ""
    """A few words to show after the name."""
    ignore: list[str] = []
    """Keys that do not matter to a player."""


class Table(Strict, frozen=True):
    """One file of rules."""

    recipe: list[RecipeRule] = []
    """Each `[[recipe]]` block is one rule for reading recipes."""
    ingredient: list[IngredientRule] = []
    """Each `[[ingredient]]` block explains an ingredient or a result that has a mod's own `type`.
    It applies in every recipe.
    """
    rename: dict[str, str] = {}
    """Added to the `rename` of every `[[recipe]]` in the file."""
    varieties: list[str] = []
    """The components that choose a variety of an item, as in `["tea:flavor"]`. Use it if one item
    has several names, such as `item.tea.bag.green` in the language file.
    """
    conditions: dict[str, str] = {}
    """A sentence for each of a mod's own load conditions, as in `{ "tea:easy_mode" = "This recipe
    is off by default." }`. A recipe with such a condition is marked as possibly turned off.
    """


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
    for path in sorted(OUR_TABLES.glob("*.toml")):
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
