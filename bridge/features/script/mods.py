"""Each mod's script, written from an outline."""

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
    name: str
    jar: re.Pattern[str]
    is_in_world: bool
    folder: str
    pattern: str
    """Of the names that our scripts may have."""
    command: re.Pattern[str]
    """The words that it can make a command of."""
    write: Callable[[Outline], dict[str, str]]
    """Returns each file's text, by its name."""
    load: str
    """The command that has the game take up a script."""
    why_unsupported: Callable[[Version, Sequence[str]], str | None] = lambda _game, _jars: None
    """Given the game's version and the names in mods/, returns why the script cannot work."""

    def within_reach(self, outline: Outline) -> Outline:
        return Outline([r for r in outline.roots if self.command.fullmatch(r.word)], outline.lists)


def _for_kubejs(outline: Outline) -> dict[str, str]:
    as_json = json.dumps(msgspec.to_builtins(outline), separators=(",", ":"))
    return {"dbwapi.js": _template("dbwapi.js").substitute(outline=as_json)}


def _why_kubejs_is_unsupported(game: Version, jars: Sequence[str]) -> str | None:
    """Check the jar's name as well as the log, which names no version once it has been rotated."""
    versions = [game]
    for found in filter(None, map(_KUBEJS_JAR.match, jars)):
        parts = (
            found["dotted"].split(".") if found["dotted"] else (1, *found.group("minor", "patch"))
        )
        versions.append(tuple(map(int, parts)))
    return _KUBEJS_IS_TOO_NEW if max(versions) >= _FIRST_WITHOUT_HAS_PERMISSION else None


def _for_carpet(outline: Outline) -> dict[str, str]:
    """An app has one command, which is named after its file."""
    lists = outline.lists
    return {f"{root.word}.sc": _app(root, lists if root.below else {}) for root in outline.roots}


def _app(root: Branch, lists: dict[str, list[str]]) -> str:
    lists = {"text": [], **lists}  # Else Tab offers Carpet's own examples of text.
    is_op = f"_(p) -> (p && p~'permission_level' >= {root.level})"
    return _template("app.sc").substitute(
        permission=is_op if root.level else "'players'",
        arguments=", ".join(
            f"'{key}' -> {{'type' -> 'text', 'suggest' -> {names}}}" for key, names in lists.items()
        ),
        commands=",\n    ".join(_paths(root, root.word)),
    )


def _paths(branch: Branch, words: str) -> Iterator[str]:
    path = words.partition(" ")[2]
    yield f"'{path}' -> _() -> send('{words}', 0)"
    if branch.takes_text:
        sent = f"'{words}', 1" if branch.is_withheld else f"'{words} ' + text, 0"
        with_text = f"{path} <{branch.names or 'text'}>".lstrip()
        yield f"'{with_text}' -> _(text) -> send({sent})"
    for below in branch.below:
        if _CARPET_WORD.fullmatch(below.word):  # One with a digit would keep the app from loading.
            yield from _paths(below, f"{words} {below.word}")


def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(name).read_text("utf-8"))


MODS = (
    Mod(
        "KubeJS",
        re.compile(r"(?i)kubejs.*\.jar"),
        is_in_world=False,
        folder="kubejs/server_scripts",
        pattern="dbwapi.js",
        command=re.compile(r"\w+"),
        write=_for_kubejs,
        load="/reload",
        why_unsupported=_why_kubejs_is_unsupported,
    ),
    Mod(
        "Carpet",
        re.compile(r"(?i)(fabric-)?carpet([-_ ]+(mc|v)?\d.*)?\.jar"),
        is_in_world=True,
        folder="scripts",
        pattern="*.sc",
        command=re.compile(r"[a-z0-9_]+"),
        write=_for_carpet,
        load="/script load {name}",
    ),
)
