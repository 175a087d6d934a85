"""The tables about servers: log formats, the SFTP login, and the commands that the bridge sends."""

import inspect
from collections.abc import Callable
from typing import Any

from bridge.minecraft import server_commands
from bridge.minecraft.log_headers import CUSTOM_LAYOUTS
from bridge.minecraft.server_commands import Command, Effect
from bridge.remote.login import Login
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import struct_table

COMMAND_MAKERS: dict[str, Callable[..., Command[Any]]] = {
    name: function
    for name, function in vars(server_commands).items()
    if inspect.isfunction(function)
    and "Command[" in str(function.__annotations__.get("return"))
    and function is not server_commands.refusable  # It wraps another command.
}

_SOURCES_MARK = "Checked against: "
_REPEATS = {Effect.NONE: "Yes, it only reads", Effect.REPEATABLE: "Yes", Effect.ONCE: "Never"}
_SAMPLE_ARGUMENTS = {
    "namespace": "",
    "names": ["A", "B"],
    "player_uuid": "UUID",
    "group": "team",
    "kind": "raining",
    "state": "enabled",
    "verb": "set",
    "max_bytes": 1000,
}
_SAMPLE_LOG_FIELDS = {
    "%d": "2026-03-01 12:00:00",
    "%-5level": "INFO ",
    "%level": "INFO",
    "%logger": "net.minecraft.server.MinecraftServer",
    "%t": "Server thread",
    "%msg%n": "<Steve> hi",
}


def render(name: str) -> str:
    return {"log_formats": _log_formats, "login": _login, "commands": _commands}[name]()


def sample_command(name: str) -> Command[Any]:
    """Make one of the commands. An argument that has no sample gets its own name, in capitals."""
    parameters = inspect.signature(COMMAND_MAKERS[name]).parameters
    return COMMAND_MAKERS[name](*(_SAMPLE_ARGUMENTS.get(one, one.upper()) for one in parameters))


def sample_log_line(pattern: str) -> str:
    """Return a line of chat, as Log4j would write it with this pattern."""
    for field, text in _SAMPLE_LOG_FIELDS.items():
        pattern = pattern.replace(field, text)
    return pattern


def _log_formats() -> str:
    rows = [(f"`{pattern}`", f"`{sample_log_line(pattern)}`") for pattern in CUSTOM_LAYOUTS]
    return table(("Pattern", "Example"), rows)


def _login() -> str:
    return struct_table(Login, "Key")


def _commands() -> str:
    rows = []
    for name, make in COMMAND_MAKERS.items():
        purpose, *_details, sources = inspect.cleandoc(make.__doc__ or "").split("\n\n")
        assert sources.startswith(_SOURCES_MARK), f"{name} does not say what it was checked against"
        command = sample_command(name)
        sources = sources.removeprefix(_SOURCES_MARK).removesuffix(".")
        rows.append((f"`{command.text}`", purpose, _REPEATS[command.effect], sources))
    return table(("Command", "Purpose", "May be sent again", "Source code that was read"), rows)
