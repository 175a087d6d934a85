"""The `dbwapi doctor` check that the bridge understands the server's replies over RCON."""

import asyncio
import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from bridge.cli.server.findings import Finding, Verdict, broken, fine
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import ConfigError, ReplyError
from bridge.common.i18n import N_, _, ngettext
from bridge.common.player import Player
from bridge.minecraft import datapacks, server_commands
from bridge.minecraft.command_runner import READ_TRIES, quoted_reply
from bridge.minecraft.connection import MAX_RCON_REPLY_BYTES
from bridge.minecraft.game import Game
from bridge.minecraft.server_commands import Command
from bridge.minecraft.server_kind import startup_messages

_NOBODY = Player("aidbwapi.nobody", "00000000-0000-0000-0000-000000000000")
_SHORT_REPLY, _LONG_REPLY = 120, 600
_SHORT_NAME = 3
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=\[I;)[-\d, ]{7,}")
_REPORT_IT = N_(
    "Please send this whole report in a bug report. It has no API keys or player names."
)


class _Exchange(NamedTuple):
    """One command, the server's reply, and whether the reply could be parsed."""

    command: str
    reply: str
    is_understood: bool


def check_replies(server: Inspection) -> Iterator[Finding]:
    """Send each read-only command, and check that its reply is understood.

    If all is well, this gives one finding. Otherwise it shows every command and reply, for a bug
    report.
    """
    if not server.rcon_problem():  # The RCON check reports any such problem.
        yield from asyncio.run(_send_and_check(server))


def read_only_commands(game: Game, player: Player) -> list[Command[Any]]:
    """Return one of each command that only reads, and that this kind of server has."""
    namespace = game.roster.namespace
    is_online = player is not _NOBODY
    commands: list[Command[Any]] = [
        server_commands.list_players(namespace),
        server_commands.list_display_names(namespace),
        _expecting(server_commands.count_online([player.name]), int(is_online)),
        server_commands.is_in_world(player.uuid),
        server_commands.belongs_to(player.uuid, "tag", "aidbwapi.nobody"),
        server_commands.time_on_timeline(namespace),
        server_commands.has_weather("raining"),
        server_commands.tick_query(),
        server_commands.reads_old_event_keys(),
    ]
    if not game.kind.has_data_commands:
        return commands
    nothing = server_commands.storage("aidbwapi:nothing")
    entity = server_commands.entity(player.uuid)
    commands += [
        server_commands.list_datapacks("enabled"),
        server_commands.list_datapacks("available"),
        server_commands.has_function("aidbwapi:bridge/ignore"),
        server_commands.collapses_spaces(),
        server_commands.get_data(nothing, "{}", MAX_RCON_REPLY_BYTES),
        server_commands.get_uncut_data(nothing, "{}", MAX_RCON_REPLY_BYTES),
        server_commands.get_data(entity, "Health", MAX_RCON_REPLY_BYTES),
        server_commands.get_uncut_data(entity, "Rotation", MAX_RCON_REPLY_BYTES),
        _expecting(server_commands.player_uuids(player.name), [player.uuid] if is_online else []),
    ]
    if namespace:
        names = [player.name] if is_online else []
        commands.append(_expecting(server_commands.account_names(player.name), names))
    return commands


def _expecting(command: Command[Any], expected: object) -> Command[Any]:
    """Return the command with a parser that also rejects any result but the expected one.

    This is needed because `execute as` hides errors behind an empty reply.
    """

    def parse(reply: str) -> Any:
        result = command.parse(reply)
        found = [*result.values()] if isinstance(result, dict) else result
        # A very long name prefix can cut the reply short. The user cache is used in that case.
        is_cut = reply.rstrip().endswith("...")
        if found != expected and not is_cut:
            raise ValueError("the result is wrong")
        return result

    return replace(command, parse=parse)


async def _send_and_check(server: Inspection) -> list[Finding]:
    """Send the commands, and return the findings with players' names removed."""
    game = server.game
    with contextlib.suppress(ReplyError):  # The same command is sent again below.
        await game.roster.refresh()
    player = next(iter(game.roster.online.values()), _NOBODY)
    exchanges = [
        await _exchange(game, command) for command in await _commands_to_send(game, player)
    ]
    problems = [game.roster.problem()]
    if all(exchange.is_understood for exchange in exchanges):
        if game.kind.has_data_commands:
            with contextlib.suppress(ReplyError):  # The runner records the error.
                await datapacks.enabled_now(game.runner, game.properties.world)
        problems = [game.reply_problem()]
        if not any(problems):
            return [fine(_success_message(len(exchanges), player))]

    players = [*game.roster.online.values()]
    with contextlib.suppress(ConfigError):
        players += await game.known_players()
    findings = [broken(problem) for problem in problems if problem]
    findings += [_as_finding(exchange, players) for exchange in exchanges]
    findings = [found._replace(text=_without_players(found.text, players)) for found in findings]
    return [*findings, Finding(Verdict.NOTE, _describe_server(server), _(_REPORT_IT))]


async def _commands_to_send(game: Game, player: Player) -> list[Command[Any]]:
    """Return the read-only commands, and the older time query if this server needs that."""
    commands = read_only_commands(game, player)
    with contextlib.suppress(ReplyError):
        if await game.runner.probe(server_commands.time_on_timeline(game.roster.namespace)) is None:
            commands.append(server_commands.daytime(game.roster.namespace))
    return commands


async def _exchange(game: Game, command: Command[Any]) -> _Exchange:
    """Send a command, and retry a few times while its reply is not understood."""
    reply = ""
    for _try in range(READ_TRIES):
        reply = await game.runner.send(command)
        with contextlib.suppress(ReplyError):
            game.runner.parse(command, reply)
            return _Exchange(command.text, reply, is_understood=True)
        with contextlib.suppress(ReplyError):  # If a plugin has replaced it, this gets past that.
            await game.runner.probe(command)
    return _Exchange(command.text, reply, is_understood=False)


def _success_message(count: int, player: Player) -> str:
    """Return the message that says that every reply was understood."""
    text = ngettext(
        "The bridge understood the server's reply to {count} command.",
        "The bridge understood the server's replies to all {count} commands.",
        count,
    )
    if player is _NOBODY:
        text += " " + _(
            "To test the commands about players too, run this again while a player is online."
        )
    return text


def _as_finding(exchange: _Exchange, players: list[Player]) -> Finding:
    """Turn one exchange into a finding. A reply that is not understood is quoted at more length."""
    command = exchange.command
    reply = _without_players(exchange.reply, players)
    if exchange.is_understood:
        shown = quoted_reply(reply, _SHORT_REPLY)
        return fine("`{command}` gave {reply}", command=command, reply=shown)
    shown = quoted_reply(reply, _LONG_REPLY)
    return broken(
        "`{command}` gave {reply}, which the bridge does not understand.",
        command=command,
        reply=shown,
    )


def _without_players(text: str, players: list[Player]) -> str:
    """Replace UUIDs and these players' names with placeholders."""
    names = sorted({player.name for player in players if player.name}, key=len, reverse=True)
    # A rank may touch a name. Only a very short name must stand apart, or it would hide words.
    any_name = "|".join(
        re.escape(name) if len(name) > _SHORT_NAME else rf"\b{re.escape(name)}\b" for name in names
    )
    text = _UUID.sub("<uuid>", text)
    return re.sub(any_name, "<player>", text) if names else text


def _describe_server(server: Inspection) -> str:
    """Name the server's exact build, and its plugins and mods, one of which may be the cause."""
    messages = startup_messages(server.paths.log)
    build = "; ".join(dict.fromkeys(text for text in messages if not text.startswith("Done")))
    folders = server.paths.server / "plugins", server.paths.server / "mods"
    jars = sorted(jar.name for folder in folders for jar in folder.glob("*.jar"))
    return _(
        "The server: {build}. Its plugins and mods: {jars}.",
        build=build or server.kind,
        jars=", ".join(jars) or _("none"),
    )
