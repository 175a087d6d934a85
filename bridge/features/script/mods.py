"""Each mod's script, written from an outline."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from string import Template
from typing import NamedTuple

import msgspec

from bridge.features.script.outline import Branch, Outline

_CARPET_WORD = re.compile(r"[A-Za-z_]+")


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

    def within_reach(self, outline: Outline) -> Outline:
        return Outline([r for r in outline.roots if self.command.fullmatch(r.word)], outline.lists)


def _for_kubejs(outline: Outline) -> dict[str, str]:
    as_json = json.dumps(msgspec.to_builtins(outline), separators=(",", ":"))
    return {"dbwapi.js": _template("dbwapi.js").substitute(outline=as_json)}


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
