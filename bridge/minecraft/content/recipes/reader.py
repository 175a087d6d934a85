"""Reads all of a server's recipes."""

from collections.abc import Iterator

import msgspec

from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import AnyRecipe
from bridge.minecraft.content.recipes.parser import read_recipe


def read_recipes(content: Content) -> Iterator[AnyRecipe]:
    """Yield each recipe that its load conditions do not rule out."""
    for entry in content.entries("recipe"):
        with content.reading(entry.file):
            if recipe := read_recipe(entry.id, entry.json):
                yield msgspec.structs.replace(recipe, is_certain=entry.is_certain)
