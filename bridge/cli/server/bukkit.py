"""Slash commands on Paper and Spigot: whether they are logged, and aliases that quieten them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from bridge.commands.command import ROOT
from bridge.common.errors import ConfigError
from bridge.common.files import explaining_writes
from bridge.common.i18n import N_
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.minecraft.server_kind import ServerKind
from bridge.minecraft.yaml_files import load_yaml, yaml_setting

NOT_LOGGED = N_(
    "spigot.yml keeps slash commands out of the log, so the bridge cannot see /dbwapi or /ai."
)
HOW_TO_LOG = N_("In spigot.yml, under commands:, set log: true. Then restart the server.")
# The bridge reads a slash command from the log, so its alias need only run something silent.
# This is silent for ops; for others too from Paper 1.21.6, where an alias drops what they may
# not run. Paper before that has a command that anyone may run, and that is silent by itself.
_DO_NOTHING = "minecraft:execute as @a[tag=aidbwapi.nobody] run list"
_DO_NOTHING_ON_OLDER_PAPER = "paper:callback"
_FIRST_QUIET_PAPER = (1, 21, 6)


def logs_commands(root: Path) -> bool:
    return yaml_setting(root / "spigot.yml", "commands", "log") is not False


class Aliases:
    def __init__(
        self, root: Path, kind: ServerKind, prefixes: Iterable[str], folder: ServerFolder = LOCAL
    ) -> None:
        self._folder = folder
        self._path = root / "commands.yml"
        is_older_paper = kind.is_paper and () < kind.version < _FIRST_QUIET_PAPER
        self.target = _DO_NOTHING_ON_OLDER_PAPER if is_older_paper else _DO_NOTHING
        # On Spigot, /ai would tell all but ops that they lack permission, which is no better.
        asked = [re.sub(r"^\W+", "", word).lower() for word in prefixes] if kind.is_paper else []
        self._words = dict.fromkeys([ROOT, *filter(str.isalnum, asked)])

    def missing(self) -> list[str]:
        """An alias of the admin's own is left alone. Ours for another version is not."""
        present = {str(word).lower(): runs for word, runs in self._present().items()}
        stale = [[old] for old in (_DO_NOTHING, _DO_NOTHING_ON_OLDER_PAPER) if old != self.target]
        return [word for word in self._words if word not in present or present[word] in stale]

    def add(self, words: list[str]) -> None:
        text, before = load_yaml(self._path)
        wanted = self._present() | {word: [self.target] for word in words}
        for word in words:
            text = _with_alias(text, word, self.target)
        if not _reads_as(text, before | {"aliases": wanted}):
            raise ConfigError(
                "{path} is laid out in a way that cannot safely be added to. Start the server "
                "once, which tidies it, and run dbwapi init again.",
                path=self._path,
            )
        self._save(text)

    def ours(self) -> list[str]:
        """Known by what they run, even for a trigger that has gone since."""
        targets = [[_DO_NOTHING], [_DO_NOTHING_ON_OLDER_PAPER]]
        return [str(word) for word, runs in self._present().items() if runs in targets]

    def remove(self) -> None:
        text, before = load_yaml(self._path)
        others = {
            word: runs for word, runs in self._present().items() if str(word) not in self.ours()
        }
        wanted = before | {"aliases": others}
        if others:
            for word in self.ours():
                text = _without(text, _child(yaml.compose(text, yaml.SafeLoader), "aliases"), word)
        else:
            del wanted["aliases"]
            text = _without(text, yaml.compose(text, yaml.SafeLoader), "aliases")
        if not _reads_as(text, wanted):
            raise ConfigError(
                "{path} is laid out in a way that cannot safely be changed. Take these aliases out "
                "by hand: {words}",
                path=self._path,
                words=", ".join(self.ours()),
            )
        if text.strip():
            self._save(text)
        else:
            self._folder.delete(self._path)

    def _save(self, text: str) -> None:
        with explaining_writes(self._path):
            self._folder.write(self._path, text.encode())

    def _present(self) -> dict[Any, Any]:
        aliases = load_yaml(self._path)[1].get("aliases")
        return aliases if isinstance(aliases, dict) else {}


def _with_alias(text: str, word: str, target: str) -> str:
    """Edits the text, since writing the YAML afresh would lose its comments."""
    newline = "\r\n" if "\r\n" in text else "\n"
    entry = f'{word}: ["{target}"]'
    aliases = _child(yaml.compose(text, yaml.SafeLoader), "aliases")
    if aliases is None:
        gap = newline if text and not text.endswith("\n") else ""
        return f"{text}{gap}aliases:{newline}  {entry}{newline}"
    if old := _child(aliases, word):
        place, replacement = old.value[0], f'"{target}"'
    elif aliases.value and isinstance(aliases, yaml.MappingNode):
        first = aliases.value[0][0].start_mark
        gap = ", " if aliases.flow_style else newline + " " * first.column
        return text[: first.index] + entry + gap + text[first.index :]
    else:
        place, replacement = aliases, f"{newline}  {entry}"
    return text[: place.start_mark.index] + replacement + text[place.end_mark.index :]


def _without(text: str, mapping: yaml.Node | None, name: str) -> str:
    """Cut a key and its value out of the text, and leave the comments around them."""
    assert isinstance(mapping, yaml.MappingNode), "the key was found in it"
    key, last = next(pair for pair in mapping.value if pair[0].value == name)
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    head, tail = text[: key.start_mark.index], text[last.end_mark.index :]
    if mapping.flow_style:
        return head + tail.lstrip().removeprefix(",").lstrip()
    return head.rstrip(" ") + tail.partition("\n")[2]


def _reads_as(text: str, wanted: dict[Any, Any]) -> bool:
    try:
        return (yaml.safe_load(text) or {}) == wanted
    except yaml.YAMLError:
        return False


def _child(node: yaml.Node | None, name: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for key, value in reversed(pairs) if key.value == name), None)
