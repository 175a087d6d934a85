"""Follows all of a server's scripts, and returns what they do."""

import re
from collections.abc import Callable

from bridge.minecraft.content.layers import File
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.scripts.crafttweaker import read_crafttweaker
from bridge.minecraft.content.scripts.edits import Edits
from bridge.minecraft.content.scripts.export import OUR_SCRIPT
from bridge.minecraft.content.scripts.kubejs import KubeJsReader
from bridge.minecraft.content.scripts.kubejs_loops import RecipeLoops
from bridge.minecraft.content.scripts.tracing.tracer import Tracer
from bridge.minecraft.content.scripts.tracing.values import Outside
from bridge.minecraft.content.scripts.tracing.zenscript import as_javascript
from bridge.minecraft.content.sources import Kind

# KubeJS reads a comment such as `// priority: 10`, and CraftTweaker one such as `#priority 10`.
_PROPERTY = re.compile(r"(?m)^[ \t]*(?://|#)[ \t]*(\w++)[ \t]*[:=]?[ \t]*(-?\w{1,30})[ \t\r]*$")
_CONDITIONS = {"requires", "packmode", "modloaded", "modnotloaded", "onlyif", "modloader"}
_MAY_CHANGE_RECIPES = re.compile(r"(?i)recipe|craftingTable|\.remove|\.replace(In|Out)put")


def read_kubejs_scripts(content: Content) -> Edits:
    """Return what the KubeJS scripts do."""
    files = [file for file in _scripts(content, ".js") if not file.name.endswith(f"/{OUR_SCRIPT}")]
    has_loops = any(b"forEachRecipe" in file.data for file in files)
    tracer = Tracer(RecipeLoops(content).arguments_for) if has_loops else Tracer()
    # Scripts for start-up come first, since they fill `global` for the others.
    files.sort(key=lambda file: "/startup_scripts/" not in file.name)
    return _follow(content, {file: file.text for file in files}, tracer, KubeJsReader().read)


def read_crafttweaker_scripts(content: Content) -> Edits:
    """Return what the CraftTweaker scripts do."""
    scripts = {}
    for file in _scripts(content, ".zs"):
        with content.reading(file.name):
            scripts[file] = as_javascript(file.text)
    return _follow(content, scripts, Tracer(), read_crafttweaker)


def _follow(
    content: Content,
    scripts: dict[File, str],
    tracer: Tracer,
    read_calls: Callable[[list[Outside]], Edits],
) -> Edits:
    """Return what scripts do, given their JavaScript. One that is not followed may do anything."""
    edits = Edits()
    unfinished = {file.name for file in scripts}
    if scripts:
        with content.reading(next(iter(scripts)).name):
            for file, text in scripts.items():
                if file.name.endswith(".zs"):  # CraftTweaker compiles all scripts together.
                    tracer.declare(file.name, text)
            for file, text in scripts.items():
                is_sure = _CONDITIONS.isdisjoint(_properties(file))
                is_shared = file.name.startswith("kubejs/server_scripts/")
                tracer.load(file.name, text, is_sure=is_sure, shares_variables=is_shared)
            tracer.follow_listeners()
            edits = read_calls(tracer.calls)
            unfinished = tracer.unfinished
    for file in scripts:
        if file.name in unfinished and _MAY_CHANGE_RECIPES.search(file.text):
            edits.lose_track(file.name)
    return edits


def _scripts(content: Content, suffix: str) -> list[File]:
    """Return the scripts in one language that are not turned off, in the order they are loaded."""
    order = {}
    for file in content.loose_files[Kind.SCRIPTS].values():
        properties = _properties(file)
        is_ignored = suffix == ".js" and "true" in (
            properties.get("ignore"),
            properties.get("ignored"),
        )
        if file.name.endswith(suffix) and not is_ignored:
            priority = properties.get("priority", "")
            is_number = re.fullmatch(r"-?\d+", priority)
            order[file] = (-int(priority) if is_number else 0, file.name.lower())
    return sorted(order, key=order.__getitem__)


def _properties(file: File) -> dict[str, str]:
    """Return the settings in a script's comments."""
    return dict(_PROPERTY.findall(file.text))
