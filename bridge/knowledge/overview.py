"""Tells a model what kind of server this is, and what has been added to it."""

import re
from collections.abc import Iterator

from bridge.knowledge.intent import Intent
from bridge.knowledge.question.mods import find_mods
from bridge.minecraft.content.summary import Manifest, Summary
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import shorten

MAX_LISTING_LENGTH = 2500
"""Limit: A list of mods, server plugins, datapacks or warps that is sent to a model. A longer list
is cut.
"""

_ALWAYS_SENT_LENGTH = 200  # A short list goes with every question, so it works in any language.
_MODS_DESCRIBED = 3
_COMMANDS_NAMED = 30


def describe_server(
    server: ServerKind, summary: Summary, question: str, intent: Intent, *, lists_mods: bool
) -> Iterator[str]:
    """Yield lines on the server's version, warps, mods, plugins and datapacks."""
    yield _version_line(server, summary)
    if summary.warps:
        yield _listing("Warps, for /warp <name>", summary.warps, is_asked=intent.warps)
    if not lists_mods:
        if intent.additions:
            yield "The admins keep the list of mods, plugins and datapacks to themselves."
        return
    groups = {"Mods": summary.mods, "Plugins": summary.plugins, "Datapacks": summary.datapacks}
    for title, group in groups.items():
        if group or intent.additions:
            yield _listing(title, [manifest.name for manifest in group], is_asked=intent.additions)
    yield from _describe_mentioned([*summary.mods, *summary.plugins], question)


def _version_line(server: ServerKind, summary: Summary) -> str:
    """Return a sentence with the server's software and version, as far as they are known."""
    version = ".".join(map(str, server.version)) or summary.version
    # "Vanilla" only means that no other kind was detected, so it is wrong if there are mods.
    kind = "" if server.name == "Vanilla" and (summary.mods or summary.plugins) else server.name
    words = f"This server runs Minecraft Java Edition: {kind} {version}".split()
    return " ".join(words).rstrip(":") + "."


def _describe_mentioned(mods: list[Manifest], question: str) -> Iterator[str]:
    """Yield a line on each mod or plugin that the question names, or whose command it has."""
    typed_commands = set(re.findall(r"/([\w-]+)", question.casefold()))
    named = [found.mod for found in find_mods(question, mods)]
    with_command = [mod for mod in mods if not typed_commands.isdisjoint(mod.commands)]
    for mod in list(dict.fromkeys(named + with_command))[:_MODS_DESCRIBED]:
        typed_first = sorted(mod.commands, key=lambda name: name not in typed_commands)
        commands = "".join(f" /{name}" for name in typed_first[:_COMMANDS_NAMED])
        yield f"{mod.name} {mod.version} is installed. {mod.description}{commands}".strip()


def _listing(title: str, names: list[str], *, is_asked: bool) -> str:
    """Return a line that lists the names, or only counts a long list that was not asked for."""
    text = ", ".join(names) or "none"
    if is_asked or len(text) <= _ALWAYS_SENT_LENGTH:
        return f"{title} ({len(names)}): {shorten(text, MAX_LISTING_LENGTH)}."
    return f"{title}: {len(names)}, not listed here."
