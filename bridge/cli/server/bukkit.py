"""Adds and removes the aliases of our slash commands on Paper and Spigot.

An alias in commands.yml stops the server from answering "Unknown command". The bridge reads the
commands from the log, so they work without one. The alias runs something silent: an `execute` that
matches nobody, or on Paper before 1.21.6, `paper:callback`. An alias would hide another command of
the same name, so none is added for a command of the server or of a server plugin.
"""

import asyncio
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from bridge.cli.server.taken_commands import command_owners
from bridge.commands.command import ROOT
from bridge.commands.triggers import without_marks
from bridge.common.errors import ConfigError
from bridge.common.files import explaining_writes
from bridge.common.i18n import N_
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.minecraft.server_kind import ServerKind
from bridge.minecraft.slash_commands import DO_NOTHING, DO_NOTHING_ON_OLDER_PAPER, is_our_alias
from bridge.minecraft.yaml_files import load_yaml

NOT_LOGGED = N_(
    "spigot.yml keeps slash commands out of the log, so the bridge cannot see /dbwapi or /ai."
)
HOW_TO_LOG = N_("In spigot.yml, under commands:, set log: true. Then restart the server.")
OVERRIDES = N_("The bridge's alias /{word} hides a command of {owner}.")
_FIRST_QUIET_PAPER = (1, 21, 6)


class Aliases:
    """The bridge's aliases in commands.yml, for `/dbwapi` and on Paper for each trigger."""

    def __init__(
        self, root: Path, kind: ServerKind, prefixes: Iterable[str], folder: ServerFolder = LOCAL
    ) -> None:
        self._folder = folder
        self._root = root
        self._path = root / "commands.yml"
        is_older_paper = kind.is_paper and () < kind.version < _FIRST_QUIET_PAPER
        self.target = DO_NOTHING_ON_OLDER_PAPER if is_older_paper else DO_NOTHING
        # On Spigot, /ai would tell all but ops that they lack permission, which is no better.
        asked = [without_marks(word).lower() for word in prefixes] if kind.is_paper else []
        self._words = dict.fromkeys([ROOT, *filter(str.isalnum, asked)])

    @cached_property
    def _owners(self) -> dict[str, str]:
        """The plugin or the program that has each of the server's other commands."""
        asyncio.run(self._folder.refresh(self._root, "plugins/*.jar"))
        return command_owners(self._root)

    def taken(self) -> dict[str, str]:
        """Return the words that get no alias, each with the owner of the command of that name."""
        return {word: self._owners[word] for word in self._words if word in self._owners}

    def overriding(self) -> dict[str, str]:
        """Return the words whose alias of ours hides another command, each with its owner."""
        return {word: self._owners[word] for word in self.ours() if word in self._owners}

    def missing(self) -> list[str]:
        """Return the words that have no alias, or have our alias for another server version.

        An alias of the admin's own is left alone, and so is a word that is taken.
        """
        present = {str(word).lower(): runs for word, runs in self._read_aliases().items()}
        stale = [[old] for old in (DO_NOTHING, DO_NOTHING_ON_OLDER_PAPER) if old != self.target]
        free = [word for word in self._words if word not in self._owners]
        return [word for word in free if word not in present or present[word] in stale]

    def add(self, words: list[str]) -> None:
        """Add an alias for each word, or raise ConfigError if the file cannot safely be edited."""
        text, before = load_yaml(self._path)
        wanted = self._read_aliases() | {word: [self.target] for word in words}
        for word in words:
            text = _with_alias(text, word, self.target)
        if not _parses_to(text, before | {"aliases": wanted}):
            raise ConfigError(
                "The bridge cannot safely edit {path}, because its layout is unusual. Start the "
                "server once, so that it rewrites the file. Then run: dbwapi init",
                path=self._path,
            )
        self._save(text)

    def ours(self) -> list[str]:
        """Return the words that have one of our aliases.

        They are recognised by the command that they run, so a removed trigger's alias is found too.
        """
        return [str(word) for word, runs in self._read_aliases().items() if is_our_alias(runs)]

    def remove(self, words: list[str] | None = None) -> None:
        """Remove these aliases or all of ours, and delete the file if nothing else is left."""
        words = self.ours() if words is None else words
        text, before = load_yaml(self._path)
        others = {
            word: runs for word, runs in self._read_aliases().items() if str(word) not in words
        }
        wanted = before | {"aliases": others}
        if others:
            for word in words:
                text = _without_key(
                    text, _value_node(yaml.compose(text, yaml.SafeLoader), "aliases"), word
                )
        else:
            del wanted["aliases"]
            text = _without_key(text, yaml.compose(text, yaml.SafeLoader), "aliases")
        if not _parses_to(text, wanted):
            raise ConfigError(
                "The bridge cannot safely edit {path}, because its layout is unusual. Delete "
                "these aliases from the file yourself: {words}",
                path=self._path,
                words=", ".join(words),
            )
        if text.strip():
            self._save(text)
        else:
            self._folder.delete(self._path)

    def _save(self, text: str) -> None:
        """Write commands.yml, or raise ConfigError."""
        with explaining_writes(self._path):
            self._folder.write(self._path, text.encode())

    def _read_aliases(self) -> dict[Any, Any]:
        """Return every alias in commands.yml, with the commands that it runs."""
        aliases = load_yaml(self._path)[1].get("aliases")
        return aliases if isinstance(aliases, dict) else {}


def _with_alias(text: str, word: str, target: str) -> str:
    """Return the YAML text with one alias added or replaced.

    The text is edited in place, since writing the YAML afresh would lose its comments.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    entry = f'{word}: ["{target}"]'
    aliases = _value_node(yaml.compose(text, yaml.SafeLoader), "aliases")
    if aliases is None:
        gap = newline if text and not text.endswith("\n") else ""
        return f"{text}{gap}aliases:{newline}  {entry}{newline}"
    if old := _value_node(aliases, word):
        place, replacement = old.value[0], f'"{target}"'
    elif aliases.value and isinstance(aliases, yaml.MappingNode):
        first = aliases.value[0][0].start_mark
        gap = ", " if aliases.flow_style else newline + " " * first.column
        return text[: first.index] + entry + gap + text[first.index :]
    else:
        place, replacement = aliases, f"{newline}  {entry}"
    return text[: place.start_mark.index] + replacement + text[place.end_mark.index :]


def _without_key(text: str, mapping: yaml.Node | None, name: str) -> str:
    """Cut a key and its value out of the text, and leave the comments around them."""
    assert isinstance(mapping, yaml.MappingNode), "the key was found in it"
    key, last = next(pair for pair in mapping.value if pair[0].value == name)
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    head, tail = text[: key.start_mark.index], text[last.end_mark.index :]
    if mapping.flow_style:
        return head + tail.lstrip().removeprefix(",").lstrip()
    return head.rstrip(" ") + tail.partition("\n")[2]


def _parses_to(text: str, wanted: dict[Any, Any]) -> bool:
    """Return True if the text is valid YAML with exactly this content."""
    try:
        return (yaml.safe_load(text) or {}) == wanted
    except yaml.YAMLError:
        return False


def _value_node(node: yaml.Node | None, name: str) -> yaml.Node | None:
    """Return the node of a key's value in a YAML mapping. Of a repeated key, the last counts."""
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for key, value in reversed(pairs) if key.value == name), None)
