"""The ways into the command tree (RCON, the console, a player), and how each is answered."""

import contextlib
import re
from typing import TYPE_CHECKING

import yaml

from .commands.registry import parse_command
from .player import Player
from .reader import CommandError, CommandSyntaxError, UnknownCommandError
from .source import CONSOLE, Action, FunctionReturn, Source

if TYPE_CHECKING:
    from .game import Game

_SPIGOT_UNKNOWN = 'Unknown command. Type "/help" for help.'
# Where a command's name stands: at the start, and after the `run` of an `execute`.
_FIRST_NAME = re.compile(r"(?P<namespace>minecraft:)?(?P<name>[^ ]*)")
_NAME_AFTER_RUN = re.compile(rf"execute .*? run {_FIRST_NAME.pattern}")


class Dispatcher:
    def __init__(self, game: "Game") -> None:
        self._game = game
        self.plugin_commands: set[str] = set()
        self.changed_commands: set[str] = set()
        self._aliases: dict[str, list[str]] = {}

    def load_aliases(self) -> None:
        """Read commands.yml, as Paper and Spigot do when they start."""
        if self._game.flavor.is_bukkit:
            with contextlib.suppress(FileNotFoundError, yaml.YAMLError):
                settings = yaml.safe_load((self._game.folder.path / "commands.yml").read_bytes())
                self._aliases = (settings or {}).get("aliases") or {}

    def from_rcon(self, command: str) -> str:
        game = self._game
        lines: list[str] = []
        source = Source(game, "Rcon", lines.append, game.is_on("broadcast-rcon-to-ops"))
        if error := self._perform(source, command.removeprefix("/")):
            game.reject(command, error.message)
        return "".join(line + game.flavor.reply_line_end for line in lines)

    def from_test(self, command: str) -> str:
        lines: list[str] = []
        if error := self._perform(Source(self._game, CONSOLE, lines.append), command):
            self._game.reject(command, error.message)
        return "\n".join(lines)

    def from_console(self, command: str) -> None:
        game = self._game
        informs_ops = game.is_on("broadcast-console-to-ops")
        source = Source(game, CONSOLE, game.log_system_chat, informs_ops, sender=CONSOLE)
        self._perform(source, command.removeprefix("/"))

    def from_player(self, player: Player, command: str) -> str:
        game = self._game
        if game.flavor.is_bukkit and self._logs_player_commands():
            game.log.write(f"{player.name} issued server command: /{command}")
        lines: list[str] = []
        source = Source(game, player.name, lines.append, True, game.op_level(player), player.uuid)
        for target in self._targets_of(command, source):
            self._perform(source.as_entity(player).at_entity(player), target)
        return "\n".join(lines)

    def _targets_of(self, command: str, source: Source) -> list[str]:
        """What a player's command runs: itself, or the lines of its alias."""
        game = self._game
        if not (targets := self._aliases.get(command.partition(" ")[0].lower())):
            return [command]
        if game.flavor.is_paper and not game.version.since(1, 21, 6):
            return [target for target in targets if target != "paper:callback"]  # It is silent.
        # Later Paper drops what the player may not run.
        return [] if game.flavor.is_paper and source.permission < 2 else targets

    def _logs_player_commands(self) -> bool:
        settings = (self._game.folder.path / "spigot.yml").read_text("utf-8-sig")
        return not re.search(r"(?m)^\s+log:\s*false\b", settings)

    def _perform(self, source: Source, command: str) -> CommandSyntaxError | None:
        game = self._game
        with game.lock:
            try:
                action = self._parse(command, source.permission)
            except CommandSyntaxError as error:
                for line in self._explain(error):
                    source.reply(line)
                return error
            try:
                with contextlib.suppress(FunctionReturn):
                    action(source)
            except CommandError as error:
                source.report(error)
            return None

    def _parse(self, command: str, permission: int) -> Action:
        flavor, version = self._game.flavor, self._game.version
        if flavor.name == "spigot" or (flavor.is_paper and not version.since(1, 21, 6)):
            command = re.sub(" {2,}", " ", command).strip(" ")
        # Only Paper has one tree for the game's commands and plugins', which `run` leads back to.
        places = [_FIRST_NAME] if flavor.is_bukkit else []
        places += [_NAME_AFTER_RUN] if flavor.is_paper else []
        for place in places:
            if not (found := place.match(command)):
                continue
            if found["name"] in flavor.missing_commands:
                raise UnknownCommandError(version.unknown_command, command, found.start("name"))
            if found["namespace"] and found["name"] not in self.changed_commands:
                command = command[: found.start("namespace")] + command[found.start("name") :]
            elif found["name"] in self.plugin_commands | self.changed_commands:
                return lambda source: source.reply("§cError: §4Player not found.")
        return parse_command(command, version, permission, self._game.items.has)

    def _explain(self, error: CommandSyntaxError) -> list[str]:
        flavor = self._game.flavor.name
        if flavor == "spigot" and isinstance(error, UnknownCommandError):
            return [_SPIGOT_UNKNOWN]
        if self._game.flavor.is_paper:
            return [f"{error.message}\n{error.context}"]
        return [error.message, error.context]
