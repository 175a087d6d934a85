"""Gives a script's loop over the recipes of one type the real recipes, to make it exact."""

from collections import defaultdict
from typing import Any

from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.scripts.tracing.values import ARGUMENT, PARSED, Outside, Record
from bridge.minecraft.content.things import full_id

MOST_RECIPES_LOOPED_OVER = 1000
"""Limit: The recipes of one type that a KubeJS loop is followed through. The bridge assumes that
the loop may change any of them.
"""


class RecipeLoops:
    """Says what `event.forEachRecipe({type: ...}, callback)` passes to its callback."""

    def __init__(self, content: Content) -> None:
        self._by_type: dict[str, list[Entry]] = defaultdict(list)
        for entry in content.entries("recipe"):
            self._by_type[full_id(str(entry.json.get("type")))].append(entry)

    def arguments_for(self, call: Outside) -> list[Outside] | None:
        """Return each recipe that a call loops over, or None if it is not such a call."""
        wanted = call.argument(0)
        if call.name != "forEachRecipe" or not isinstance(wanted, Record):
            return None
        recipe_type = wanted.fields.get("type")
        if not (wanted.is_exact and len(wanted.fields) == 1 and isinstance(recipe_type, str)):
            return None
        entries = self._by_type.get(full_id(recipe_type), [])
        if not 0 < len(entries) <= MOST_RECIPES_LOOPED_OVER:
            return None
        return [_recipe(call, entry.id, entry.json) for entry in entries]


def _recipe(loop: Outside, recipe_id: str, json: dict[str, Any]) -> Outside:
    """Return a recipe as if the loop had asked for it alone, with its id and its JSON known."""
    only_this = Outside(loop.name, loop.owner, [recipe_id], loop.doubts, loop.file)
    recipe = Outside(ARGUMENT, only_this)
    recipe.known = {
        "id": recipe_id,
        "getId()": recipe_id,
        "getOrCreateId()": recipe_id,
        "json": Outside("json", recipe, known={PARSED: json}),
    }
    return recipe
