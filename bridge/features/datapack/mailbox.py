"""Reads the library pack's requests out of command storage, and writes the responses into it.

Reading is silent: the server tells neither ops nor the log of a `data get` or of a failure.
"""

import itertools
import re
import secrets
from typing import Any, TypeVar

import msgspec

from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.features.datapack.messages import RequestError, Response, Ticket
from bridge.features.datapack.writer import Writer
from bridge.minecraft import queries, server_commands, snbt
from bridge.minecraft.game import Game
from bridge.minecraft.server_commands import Command, Nbt

T = TypeVar("T")

MAX_REQUEST_BYTES = 128 * 1024
MAX_PARTS = 512
FULL_WINDOW = 127  # As many tickets as the pack shows. The rest are in its backlog.
MAX_COMMANDS = 1000  # For one response.

DELIVER, SHOW, IGNORE = "aidbwapi:bridge/deliver", "aidbwapi:show", "aidbwapi:bridge/ignore"

_STORAGE = "aidbwapi:bridge"
_FUNCTION = re.compile(r"[a-z0-9_.-]{1,64}:[a-z0-9_./-]{1,192}")
_QUEUE_FULL = N_("Too many requests are waiting. Try again in a moment.")
_WRAPPER = re.compile(r"\{request: ?")
_UNSPLIT_BYTES = 4000
_GARBLED = re.compile(r"\?\?|\ufffd{2,4}")


class Mailbox:
    """Its methods raise RconError if the server cannot be reached or is not understood."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._rcon = game.rcon

    async def tickets(self) -> list[Ticket]:
        """Return what has not been handled yet, oldest first."""
        try:
            found = await self._get("tickets")
            return msgspec.convert(found.value if found else [], list[Ticket])
        except (msgspec.ValidationError, RequestError):
            raise BridgeError(
                "The datapacks' queue is not as the library pack writes it. Run dbwapi datapack "
                "install and {reload}, then /function aidbwapi:bridge/reset.",
                reload=self._game.kind.reload_command,
            ) from None

    async def callback(self, ticket: Ticket) -> str:
        """Read apart from the request, so that even an unreadable one gets its error."""
        found = await self._get(f"{_letter(ticket)}.request.callback")
        if found is None:
            return ""
        name = found.value
        if not (isinstance(name, str) and _FUNCTION.fullmatch(name)):
            raise RequestError('The callback is no function\'s name. Write it as "mypack:answer".')
        if not await self.has_function(name):
            raise RequestError(
                "The callback {name} is not loaded. Check its name, and run {reload}.",
                name=name,
                reload=self._game.kind.reload_command,
            )
        return name

    async def request(self, ticket: Ticket) -> Any:
        text, request = await self._get(f"{_letter(ticket)}.request") or ("{}", {})
        if len(text.encode()) > _UNSPLIT_BYTES and _GARBLED.search(text):
            # Inside its wrapper the same text lies further along, so it is split elsewhere.
            shifted = await self._get(_letter(ticket), 2 * MAX_REQUEST_BYTES)
            text = repair_split(text, _WRAPPER.sub("", shifted.text, 1) if shifted else "")
            request = snbt.parse(text)
        if isinstance(request, dict) and (exact := request.keys() & {"value", "expected"}):
            typed = snbt.parse(text, keep_types=True)
            request |= {name: typed[name] for name in exact}
        return request

    async def has_function(self, name: str) -> bool:
        return await self._run(server_commands.has_function(name))

    async def has_refused(self) -> bool:
        """Whether a request to the store has found the queue full since this was last asked."""
        if was_full := await self._get("refused") is not None:
            await self._run(server_commands.remove_from_storage(_STORAGE, "refused"))
        return was_full

    async def translate_refusal(self) -> None:
        """The pack answers a full queue by itself, so it needs those words beforehand."""
        stored, wanted = await self._get("queue_full"), _(_QUEUE_FULL)
        if (stored.value if stored else _QUEUE_FULL) != wanted:
            text = msgspec.json.encode(wanted).decode()
            await self._run(server_commands.modify_storage(_STORAGE, "queue_full", "set", text))

    async def is_online(self, player_uuid: str) -> bool:
        return await self._run(server_commands.is_in_world(player_uuid))

    async def deliver(self, ticket: Ticket, response: Response, callback: str, player: str) -> None:
        """Try once. The ticket's leaving the queue is the only proof that it worked."""
        stamp = secrets.randbits(31)
        is_modern = bool(ticket.modern)
        is_at_risk = not is_modern and b"  " in msgspec.json.encode(response)
        collapses_spaces = is_at_risk and await self._run(server_commands.collapses_spaces())
        writer = Writer(is_modern, collapses_spaces)
        connections = set()
        for command in _draft(writer, response, stamp):
            if not await self._run(command):
                raise RequestError("The server did not take the response: it is not valid NBT.")
            connections.add(self._rcon.connections)
        # Else the server may have restarted midway, and lost the draft's beginning.
        if len(connections) == 1:
            arguments = f'{{id:{ticket.key},stamp:{stamp},callback:"{callback}"}}'
            await self._run(server_commands.run_function(DELIVER, arguments, player))

    async def _get(self, path: str, max_bytes: int = MAX_REQUEST_BYTES) -> Nbt | None:
        holder = server_commands.storage(_STORAGE)
        try:
            return await queries.read_nbt(self._game.runner, holder, path, max_bytes)
        except snbt.TooLargeError as error:
            message = N_("The request is {size:,} bytes, and the limit is {limit:,}. Shorten it.")
            raise RequestError(message, size=error.size, limit=MAX_REQUEST_BYTES) from None
        except snbt.OverLimitError:
            message = N_("The request is nested over {limit} deep. Split it up.")
            raise RequestError(message, limit=snbt.MAX_SNBT_DEPTH) from None

    async def _run(self, command: Command[T]) -> T:
        # One request takes many commands, and each would else wait behind a whole crowd's chat.
        return await self._game.runner.run(command, urgent=True)


def check_sendable(ticket: Ticket, response: Response) -> None:
    _draft(Writer(bool(ticket.modern)), response, stamp=0)


def repair_split(text: str, again: str) -> str:
    """Restore the characters that a server garbled where it split a long reply, from a second
    reading that it split elsewhere."""
    mended, at, at_again = [], 0, 0
    while at < len(text) and at_again < len(again):
        if text[at] == again[at_again]:
            mended.append(text[at])
            at, at_again = at + 1, at_again + 1
        elif garbled := _GARBLED.match(text, at):
            mended.append(again[at_again])
            at, at_again = garbled.end(), at_again + 1
        elif garbled := _GARBLED.match(again, at_again):
            mended.append(text[at])
            at, at_again = at + 1, garbled.end()
        else:
            break
    return "".join(mended) + text[at:]


def _letter(ticket: Ticket) -> str:
    return f"letters[{{id:{ticket.key}}}].wrapped"


def _draft(writer: Writer, response: Response, stamp: int) -> list[Command[bool]]:
    data = dict(response.data)
    if "value" in data and (fitted := writer.split_long(data["value"])) != data["value"]:
        data |= {"value": fitted, "split": True}
    if texts := {name: v for name, v in data.get("fields", {}).items() if isinstance(v, str)}:
        starts = {name: writer.first_part(text) for name, text in texts.items()}
        data["fields"] = data["fields"] | starts
        data["field_parts"] = {name: [*writer.parts(text)] for name, text in texts.items()}
        data |= {"cut_short": True} if starts != texts else {}
    if response.text is not None:
        parts = list(itertools.islice(writer.parts(response.text), MAX_PARTS + 1))
        data["parts"] = parts[:MAX_PARTS]
        if len(parts) == 1:
            data |= dict.fromkeys(response.text_keys, response.text)
        elif len(parts) > MAX_PARTS:
            data["cut_short"] = True
    # The stamp goes last, and the pack takes no draft without it.
    steps = writer.commands(_STORAGE, "draft", {"response": data, "stamp": stamp})
    try:
        commands = list(itertools.islice(steps, MAX_COMMANDS + 1))
    except ValueError as error:
        raise RequestError(
            "That value cannot be sent to a datapack: {error}.", error=error
        ) from None
    if len(commands) > MAX_COMMANDS:
        raise RequestError("That value is too large to send to a datapack. Split it among keys.")
    return commands
