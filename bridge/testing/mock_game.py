"""Answers RCON as a server would, as far as a plugin's test needs."""

import asyncio
import contextlib
import json
import re
import struct
from typing import Any

from bridge.common.player import Player
from bridge.minecraft import server_commands

_PACKET_HEADER = struct.Struct("<iii")
_LOGIN = 3
_COMMAND = 2
_TELLRAW = re.compile(r'(?:execute as (\S+) run )?tellraw (\S+) (\[""[],].*)', re.DOTALL)
_TAG = re.compile(r"(?m)^\[AiDb] ")
_USUAL_REPLIES = {
    "data get ": "Found no elements matching that path",
    "time query ": "The time is 6000",
    "weather_check": "Test failed",
}


class MockGame:
    """A mock RCON server that records the commands and messages which it is sent."""

    def __init__(self) -> None:
        self.online: dict[str, Player] = {}
        self.commands: list[str] = []
        self.replies: dict[str, str] = {}
        self.messages: list[tuple[str, str]] = []
        self.links: list[str] = []

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer the packets of one RCON connection, accepting any password."""
        # Python 3.11 prints a traceback for a handler that ends cancelled.
        endings = EOFError, ConnectionError, asyncio.CancelledError
        with contextlib.closing(writer), contextlib.suppress(*endings):
            while True:
                length, number, kind = _PACKET_HEADER.unpack(
                    await reader.readexactly(_PACKET_HEADER.size)
                )
                text = (await reader.readexactly(length - 8))[:-2].decode()
                reply = self._run(text).encode() if kind == _COMMAND else b""
                reply_kind = _COMMAND if kind == _LOGIN else 0
                head = _PACKET_HEADER.pack(len(reply) + 10, number, reply_kind)
                writer.write(head + reply + b"\0\0")

    def _run(self, command: str) -> str:
        """Return the reply to a command, and record it as a message or as the plugin's command."""
        if command in ("list", "list uuids"):
            shown = "{0.name} ({0.uuid})" if command == "list uuids" else "{0.name}"
            names = ", ".join(map(shown.format, self.online.values()))
            return f"There are {len(self.online)} of a max of 20 players online: {names}"
        if command == server_commands.reads_old_event_keys().text:
            return "Invalid chat component"  # As a server of 1.21.5 or later answers.
        if found := _TELLRAW.fullmatch(command):
            # A tellraw that does not parse as the bridge's is the plugin's own command.
            with contextlib.suppress(ValueError, KeyError, TypeError):
                self._record_message(found[1] or found[2], json.loads(found[3]))
                return ""
        self.commands.append(command)
        replies = [*self.replies.items(), *_USUAL_REPLIES.items()]
        return next((reply for part, reply in replies if part in command), "")

    def _record_message(self, target: str, component: list[str | dict[str, Any]]) -> None:
        """Record a tellraw's reader, its text without the `[AiDb]` tag, and its links."""
        parts: list[dict[str, Any]] = [
            {"text": part} if isinstance(part, str) else part for part in component
        ]
        text = _TAG.sub("", "".join(map(_text_of, parts)))
        names = {player.uuid: player.name for player in self.online.values()}
        self.messages.append((names.get(target, target), text))
        self.links += [part["click_event"]["command"] for part in parts if "click_event" in part]


def _text_of(part: dict[str, Any]) -> str:
    """Return the text of one part of a component, as a game with no translations shows it."""
    return str(part["fallback"].replace("%%", "%") if "translate" in part else part["text"])
