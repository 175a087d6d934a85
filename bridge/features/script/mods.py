"""Describes the supported scripting mods, and renders each one's script from an outline.

A prefix of more than one word gets no slash command. Under Carpet, neither does a prefix that is
not in Latin letters, or a subcommand with a digit or a `-`. Those are typed in chat instead.

Only players get the commands. The console, command blocks and RCON have no player to log.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

import msgspec

from bridge.common.i18n import N_
from bridge.features.script.outline import Branch, Outline

Version = tuple[int, ...]

_CARPET_WORD = re.compile(r"[A-Za-z_]+")
# This version of the game removed `hasPermission(int)`, which the KubeJS script calls.
_FIRST_WITHOUT_HAS_PERMISSION = (1, 21, 11)
# A jar's name has the game's version: `kubejs-neoforge-2101.7.2-build.1.jar` is for 1.21.1, and
# `kubejs-neoforge-26.1.2-8.0.6.jar` for 26.1.2.
_KUBEJS_JAR = re.compile(
    r"(?i)kubejs[-_ ]+(?:[a-z]*forge[-_ ]+|fabric[-_ ]+)?"
    r"(?:(?P<minor>\d\d)(?P<patch>\d\d)\.|(?P<dotted>\d{1,2}(?:\.\d{1,3})+))"
)
_KUBEJS_IS_TOO_NEW = N_(
    "The KubeJS script does not work on Minecraft 1.21.11 or later, so the bridge does not write "
    "it for this server. Type !ai and !dbwapi in chat instead."
)


class Mod(NamedTuple):
    """A scripting mod: how to detect it, where its scripts go, and how to render them."""

    name: str
    jar: re.Pattern[str]
    """Matches the name of the mod's jar."""
    is_in_world: bool
    """Whether `folder` is inside the world's folder, and not the server's."""
    folder: str
    pattern: str
    """A glob for the names that the bridge's scripts may have."""
    command: re.Pattern[str]
    """Matches the words that the mod can register as a command."""
    render: Callable[[Outline], dict[str, str]]
    """Returns the text of each script, by its file name."""
    load_command: str
    """The game command that loads a script."""
    why_unsupported: Callable[[Version, Sequence[str]], str | None] = lambda _game, _jars: None
    """Given the game's version and the mod's jar names, returns why the script cannot work."""

    def supported_outline(self, outline: Outline) -> Outline:
        """Return the outline with only the commands that this mod can register."""
        roots = [root for root in outline.roots if self.command.fullmatch(root.word)]
        return Outline(roots, outline.lists)


def _render_kubejs(outline: Outline) -> dict[str, str]:
    """Render the one KubeJS script, which holds the outline as JSON."""
    as_json = json.dumps(msgspec.to_builtins(outline), separators=(",", ":"))
    return {"dbwapi.js": _read_template("dbwapi.js").substitute(outline=as_json)}


def _why_kubejs_is_unsupported(game: Version, jars: Sequence[str]) -> str | None:
    """Return a message if the game is too new for the KubeJS script, or else None.

    The jars' names are checked as well as the log, which names no version once it is rotated.
    """
    versions = [game]
    for jar in jars:
        found = _KUBEJS_JAR.match(jar)
        if not found:
            continue
        if found["dotted"]:
            versions.append(tuple(int(part) for part in found["dotted"].split(".")))
        else:
            versions.append((1, int(found["minor"]), int(found["patch"])))
    return _KUBEJS_IS_TOO_NEW if max(versions) >= _FIRST_WITHOUT_HAS_PERMISSION else None


def _render_carpet(outline: Outline) -> dict[str, str]:
    """Render one Carpet app for each command, since an app's command is named after its file."""
    lists = outline.lists
    return {
        f"{root.word}.sc": _render_carpet_app(root, lists if root.below else {})
        for root in outline.roots
    }


def _render_carpet_app(root: Branch, lists: dict[str, list[str]]) -> str:
    """Render the Carpet app for one command, with these lists of Tab suggestions."""
    lists = {"text": [], **lists}  # Without this entry, Tab offers Carpet's own examples of text.
    is_op = f"_(p) -> (p && p~'permission_level' >= {root.level})"
    return _read_template("app.sc").substitute(
        permission=is_op if root.level else "'players'",
        arguments=", ".join(
            f"'{key}' -> {{'type' -> 'text', 'suggest' -> {names}}}" for key, names in lists.items()
        ),
        commands=",\n    ".join(_carpet_commands(root, root.word)),
    )


def _carpet_commands(branch: Branch, words: str) -> Iterator[str]:
    """Yield the entries of a Carpet app's `commands` map, for a branch and all below it."""
    path = words.partition(" ")[2]
    yield f"'{path}' -> _() -> send('{words}', 0)"
    if branch.takes_text:
        sent = f"'{words}', 1" if branch.is_withheld else f"'{words} ' + text, 0"
        with_text = f"{path} <{branch.names or 'text'}>".lstrip()
        yield f"'{with_text}' -> _(text) -> send({sent})"
    for below in branch.below:
        if _CARPET_WORD.fullmatch(below.word):  # A word with a digit stops the app from loading.
            yield from _carpet_commands(below, f"{words} {below.word}")


def _read_template(name: str) -> Template:
    """Read a script template that is stored next to this module."""
    return Template(Path(__file__).with_name(name).read_text("utf-8"))


MODS = (
    Mod(
        "KubeJS",
        re.compile(r"(?i)kubejs.*\.jar"),
        is_in_world=False,
        folder="kubejs/server_scripts",
        pattern="dbwapi.js",
        command=re.compile(r"\w+"),
        render=_render_kubejs,
        load_command="/reload",
        why_unsupported=_why_kubejs_is_unsupported,
    ),
    Mod(
        "Carpet",
        re.compile(r"(?i)(fabric-)?carpet([-_ ]+(mc|v)?\d.*)?\.jar"),
        is_in_world=True,
        folder="scripts",
        pattern="*.sc",
        command=re.compile(r"[a-z0-9_]+"),
        render=_render_carpet,
        load_command="/script load {name}",
    ),
)
