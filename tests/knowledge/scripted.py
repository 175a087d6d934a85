"""Applies a server folder's scripts to its recipes, without building a catalog."""

from types import SimpleNamespace

from bridge.common.paths import Paths
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.reader import read_recipes
from bridge.minecraft.content.scripts.effects import ScriptEffects
from bridge.minecraft.content.scripts.export import apply_export
from bridge.minecraft.content.sources import scan_sources
from bridge.minecraft.server_kind import ServerKind


def scripted(folder):
    server = ServerKind("NeoForge", (1, 21, 1))
    sources = scan_sources(Paths(folder), server, [])[0]
    content = Content(folder, server, sources, lambda _source: None)
    effects = ScriptEffects(content, apply_export(content), sources)
    recipes = list(read_recipes(content))
    kept = {recipe.id for recipe in effects.unchanged(recipes)}
    return SimpleNamespace(
        kept=kept,
        withheld={recipe.id for recipe in recipes} - kept,
        changes=effects.changes,
        tags=content.tags,
        summary=content.finish_summary(),
    )
