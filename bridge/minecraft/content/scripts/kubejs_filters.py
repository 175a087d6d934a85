"""Reads the filters by which KubeJS scripts select recipes, as its `RecipeFilter.wrap` does."""

from bridge.minecraft.content.scripts.arguments import has
from bridge.minecraft.content.scripts.edits import SOME, AllOf, AnyOf, Field, Filter, Not
from bridge.minecraft.content.scripts.tracing.operators import ELEMENT
from bridge.minecraft.content.scripts.tracing.values import (
    ARGUMENT,
    Array,
    OneOf,
    Outside,
    Record,
    Value,
    leaves,
    options_of,
)

_FIELDS = {"mod": Field.MOD, "type": Field.TYPE, "input": Field.INPUT, "output": Field.OUTPUT}
_FINDERS = ("forEachRecipe", "findRecipes", "findRecipeIds", "recipeStream")
# Through these, a recipe that was found is still that recipe, or its id.
_KEEP_THE_ID = {
    ARGUMENT, ELEMENT, "forEach", "filter", "stream", "toList", "toArray",
    "id", "getId", "getOrCreateId", "toString",
}  # fmt: skip


def filter_of(value: Value) -> Filter:
    """Return the filter that an argument stands for."""
    if value is None or value == "*":
        return AllOf()
    if isinstance(value, Array | OneOf):
        any_of = AnyOf(tuple(filter_of(one) for one in leaves(value)))
        return any_of if isinstance(value, Array) and value.is_exact else AllOf((any_of, SOME))
    if not isinstance(value, Record):
        return id_filter(value)
    filters = [] if value.is_exact else [SOME]
    return AllOf((*filters, *(_field_filter(*field) for field in value.fields.items())))


def id_filter(value: Value) -> Filter:
    """Return the filter for an id, which may be that of a recipe which another filter found."""
    if isinstance(value, Outside):
        links = value.chain()[3:]
        if links and links[0].name in _FINDERS and {one.name for one in links[1:]} <= _KEEP_THE_ID:
            return AllOf((filter_of(links[0].argument(0)), SOME))
    return has(Field.ID, value)


def selection_of(call: Outside) -> Filter:
    """Return the filter for the recipes that a call inside a `forEachRecipe` is made on."""
    finder, *links = call.chain()[3:]
    if finder.name not in _FINDERS:
        return SOME
    found = filter_of(finder.argument(0))
    # The callback itself counts as one doubt. Any more come from conditions in it.
    is_on_each = call.doubts <= finder.doubts + 1 and all(one.name != "filter" for one in links)
    return found if is_on_each else AllOf((found, SOME))


def _field_filter(key: str, value: Value) -> Filter:
    """Return the filter for one field of an object such as `{mod: "create", not: {...}}`."""
    if value is None:
        return AllOf()
    if None in options_of(value):
        return SOME
    match key:
        case "or":
            return filter_of(value)
        case "not":
            return Not(filter_of(value))
        case "id":
            by_id = AnyOf(tuple(id_filter(one) for one in leaves(value)))
            return AllOf((by_id, SOME)) if isinstance(value, OneOf) else by_id
        case _ if key in _FIELDS:
            return has(_FIELDS[key], value)
    return SOME
