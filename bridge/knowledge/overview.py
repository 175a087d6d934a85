"""Tells a model what kind of server this is, and what has been added to it."""

import re
from collections.abc import Iterator

from bridge.knowledge.intent import Intent
from bridge.minecraft.content.summary import Summary
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import shorten

MAX_LISTING_LENGTH = 2500

_ALWAYS_SENT_LENGTH = 200  # A short list goes with every question, so it works in any language.
_DESCRIBED = 3
_COMMANDS_NAMED = 30


def overview(
    server: ServerKind, summary: Summary, question: str, intent: Intent, *, lists_mods: bool
) -> Iterator[str]:
    version = ".".join(map(str, server.version)) or summary.version
    # "Vanilla" says only that no other kind has left a sign.
    kind = "" if server.name == "Vanilla" and (summary.mods or summary.plugins) else server.name
    yield (
        " ".join(f"This server runs Minecraft Java Edition: {kind} {version}".split()).rstrip(":")
        + "."
    )
    if summary.warps:
        yield _listing("Warps, for /warp <name>", summary.warps, is_asked=intent.warps)
    if not lists_mods:
        if intent.additions:
            yield "The admins keep the list of mods, plugins and datapacks to themselves."
        return
    groups = {"Mods": summary.mods, "Plugins": summary.plugins, "Datapacks": summary.datapacks}
    for title, group in groups.items():
        if group or intent.additions:
            yield _listing(title, [one.name for one in group], is_asked=intent.additions)
    asked, typed = _squeezed(question), set(re.findall(r"/([\w-]+)", question.casefold()))
    named = [
        one
        for one in (*summary.mods, *summary.plugins)
        if any(len(name) > 3 and name in asked for name in map(_squeezed, (one.id, one.name)))
        or not typed.isdisjoint(one.commands)
    ]
    for one in sorted(named, key=lambda one: -len(one.name))[:_DESCRIBED]:
        first = sorted(one.commands, key=lambda name: name not in typed)[:_COMMANDS_NAMED]
        commands = "".join(f" /{name}" for name in first)
        yield f"{one.name} {one.version} is installed. {one.description}{commands}".strip()


def _listing(title: str, names: list[str], *, is_asked: bool) -> str:
    text = ", ".join(names) or "none"
    if is_asked or len(text) <= _ALWAYS_SENT_LENGTH:
        return f"{title} ({len(names)}): {shorten(text, MAX_LISTING_LENGTH)}."
    return f"{title}: {len(names)}, not listed here."


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
