"""Builds a catalog of made-up recipes in this process, which is quicker than asking a question."""

import contextlib
import os
import re

import msgspec

from bridge.common.paths import Paths
from bridge.knowledge.catalog.builder import build
from bridge.knowledge.catalog.file import BuildJob, Catalog, CatalogInputs
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from bridge.minecraft.content.recipes.model import AnyRecipe
from bridge.minecraft.content.sources import scan_sources
from bridge.minecraft.server_kind import ServerKind
from tests.harness import write
from tests.jars import encoded, mod

NEOFORGE = ServerKind("NeoForge")


@contextlib.contextmanager
def catalog_of(folder, files, server=NEOFORGE):
    """Yield the catalog of one jar with these files. Every namespace in them counts as a mod's."""
    text = b"".join(map(encoded, files.values())).decode()
    languages = {f"assets/{name}/lang/en_us.json": {} for name in re.findall(r'"(\w+):', text)}
    write(folder / "mods" / "test.jar", mod("test", "Test", languages | files))
    sources, _statuses = scan_sources(Paths(folder), server, ())
    file = folder / "catalog.sqlite3"
    file.unlink(missing_ok=True)
    build(BuildJob(CatalogInputs(os.fsencode(folder), server, sources, "en"), 600), file)
    with contextlib.closing(Catalog(file)) as catalog:
        yield catalog


def told(folder, recipe, files=None, server=NEOFORGE):
    """Return what a model is told of one recipe."""
    files = {"data/test/recipe/a.json": recipe, **(files or {})}
    with catalog_of(folder, files, server) as catalog:
        formatter = RecipeFormatter(Namer(catalog.names, "en_us"))
        rows = catalog._database.execute("SELECT json FROM recipes")
        recipes = [msgspec.json.decode(json, type=AnyRecipe) for (json,) in rows]
        return "\n".join(map(formatter.describe, recipes))
