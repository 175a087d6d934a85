"""Reads the library pack's requests out of command storage, and writes the responses into it.

Reading is silent: the server reports neither a `data get` nor a failure to ops or to the log.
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
"""Limit: The size of a request as SNBT, without its `context`. The request fails with
`BAD_REQUEST`."""
MAX_PARTS = 512
"""Limit: The number of `parts` in a response. The rest of the text is left out, and the response
has `cut_short`."""
VISIBLE_TICKETS = 127  # The pack shows this many tickets at most. The rest are in its backlog.
MAX_COMMANDS = 1000
"""Limit: The number of commands that it takes to write one response into the world. The request
fails with `BAD_REQUEST`."""

DELIVER = "aidbwapi:bridge/deliver"
SHOW = "aidbwapi:show"
IGNORE = "aidbwapi:bridge/ignore"

_STORAGE = "aidbwapi:bridge"
_FUNCTION_NAME = re.compile(r"[a-z0-9_.-]{1,64}:[a-z0-9_./-]{1,192}")
_QUEUE_FULL = N_("Too many requests are waiting. Try again in a moment.")
_WRAPPER = re.compile(r"\{request: ?")
_UNSPLIT_BYTES = 4000  # The server sends a reply up to this size in one packet.
_GARBLED = re.compile(r"\?\?|\ufffd{2,4}")


class Mailbox:
    """The library pack's queue in command storage, reached over RCON.

    Its methods raise RconError if the server cannot be reached or is not understood.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._rcon = game.rcon

    async def read_tickets(self) -> list[Ticket]:
        """Return the tickets of the requests that are still pending, oldest first."""
        try:
            found = await self._read_storage("tickets")
            return msgspec.convert(found.value if found else [], list[Ticket])
        except (msgspec.ValidationError, RequestError):
            raise BridgeError(
                "The queue of datapack requests is damaged. Run dbwapi datapack install. Then, in "
                "the game, run {reload} and /function aidbwapi:bridge/reset, which deletes the "
                "waiting requests.",
                reload=self._game.kind.reload_command,
            ) from None

    async def read_callback(self, ticket: Ticket) -> str:
        """Return the name of a request's callback, or an empty string if it has none.

        It is read apart from the request, so that even an unreadable request gets its error.
        Raises RequestError if it does not name a loaded function.
        """
        found = await self._read_storage(f"{_wrapper_path(ticket)}.request.callback")
        if found is None:
            return ""
        name = found.value
        if not (isinstance(name, str) and _FUNCTION_NAME.fullmatch(name)):
            raise RequestError(
                'The callback must be the full name of a function, such as "mypack:answer".'
            )
        if not await self.has_function(name):
            raise RequestError(
                "The callback {name} is not loaded. Check its name, and run {reload}.",
                name=name,
                reload=self._game.kind.reload_command,
            )
        return name

    async def read_request(self, ticket: Ticket) -> Any:
        """Return a request's arguments. `value` and `expected` keep their exact NBT types."""
        found = await self._read_storage(f"{_wrapper_path(ticket)}.request")
        if found is None:
            return {}
        text, request = found
        if len(text.encode()) > _UNSPLIT_BYTES and _GARBLED.search(text):
            # Inside its wrapper the same text lies further along, so it is split elsewhere.
            shifted = await self._read_storage(_wrapper_path(ticket), 2 * MAX_REQUEST_BYTES)
            second_reading = _WRAPPER.sub("", shifted.text, 1) if shifted else ""
            text = repair_split(text, second_reading)
            request = snbt.parse(text)
        typed_fields = request.keys() & {"value", "expected"} if isinstance(request, dict) else ()
        if typed_fields:
            typed = snbt.parse(text, keep_types=True)
            request |= {name: typed[name] for name in typed_fields}
        return request

    async def has_function(self, name: str) -> bool:
        """Return True if the server has loaded a function with this name."""
        return await self._run(server_commands.has_function(name))

    async def take_refused_flag(self) -> bool:
        """Return True if a store request has found the queue full, and clear that flag."""
        was_full = await self._read_storage("refused") is not None
        if was_full:
            await self._run(server_commands.remove_from_storage(_STORAGE, "refused"))
        return was_full

    async def translate_refusal(self) -> None:
        """Store the message for a full queue in the server's language.

        The pack refuses those requests by itself, so it needs the message beforehand.
        """
        stored = await self._read_storage("queue_full")
        current = stored.value if stored else _QUEUE_FULL
        wanted = _(_QUEUE_FULL)
        if current != wanted:
            text = msgspec.json.encode(wanted).decode()
            await self._run(server_commands.modify_storage(_STORAGE, "queue_full", "set", text))

    async def is_online(self, player_uuid: str) -> bool:
        return await self._run(server_commands.is_in_world(player_uuid))

    async def deliver(self, ticket: Ticket, response: Response, callback: str, player: str) -> None:
        """Write a response into storage and run its callback, as the player if one is given.

        It tries once. The only proof that it worked is that the ticket leaves the queue.
        """
        stamp = secrets.randbits(31)
        is_modern = bool(ticket.modern)
        may_lose_spaces = not is_modern and b"  " in msgspec.json.encode(response)
        collapses_spaces = may_lose_spaces and await self._run(server_commands.collapses_spaces())
        writer = Writer(is_modern, collapses_spaces)
        connections = set()
        for command in _draft_commands(writer, response, stamp):
            if not await self._run(command):
                raise RequestError("The server rejected the response because it is not valid NBT.")
            connections.add(self._rcon.connections)
        # After a reconnection, the server may have restarted and lost the draft's beginning.
        if len(connections) == 1:
            arguments = f'{{id:{ticket.key},stamp:{stamp},callback:"{callback}"}}'
            await self._run(server_commands.run_function(DELIVER, arguments, player))

    async def _read_storage(self, path: str, max_bytes: int = MAX_REQUEST_BYTES) -> Nbt | None:
        """Return the NBT at a path of the pack's storage, or None if there is nothing there.

        Raises RequestError if it is too large or nested too deep.
        """
        holder = server_commands.storage(_STORAGE)
        try:
            return await queries.read_nbt(self._game.runner, holder, path, max_bytes)
        except snbt.TooLargeError as error:
            message = N_("The request is {size:,} bytes, and the limit is {limit:,}. Shorten it.")
            raise RequestError(message, size=error.size, limit=MAX_REQUEST_BYTES) from None
        except snbt.OverLimitError:
            message = N_(
                "The request has more than {limit} levels of nested lists and compounds. Use fewer "
                "levels."
            )
            raise RequestError(message, limit=snbt.MAX_SNBT_DEPTH) from None

    async def _run(self, command: Command[T]) -> T:
        """Run a command ahead of those that are queued.

        One request takes many commands, and each would otherwise wait behind a whole crowd's chat.
        """
        return await self._game.runner.run(command, urgent=True)


def check_sendable(ticket: Ticket, response: Response) -> None:
    """Raise RequestError if the response could not be written to the ticket's server."""
    _draft_commands(Writer(bool(ticket.modern)), response, stamp=0)


def repair_split(text: str, second_reading: str) -> str:
    """Restore the characters that a server garbled where it split a long reply into packets.

    They are taken from a second reading of the same text, which was split in other places.
    """
    repaired = []
    at = second_at = 0
    while at < len(text) and second_at < len(second_reading):
        if text[at] == second_reading[second_at]:
            repaired.append(text[at])
            at += 1
            second_at += 1
        elif garbled := _GARBLED.match(text, at):
            repaired.append(second_reading[second_at])
            at = garbled.end()
            second_at += 1
        elif garbled := _GARBLED.match(second_reading, second_at):
            repaired.append(text[at])
            at += 1
            second_at = garbled.end()
        else:
            break
    return "".join(repaired) + text[at:]


def _wrapper_path(ticket: Ticket) -> str:
    """Return the storage path of the compound that wraps a ticket's request."""
    return f"letters[{{id:{ticket.key}}}].wrapped"


def _with_text_in_parts(writer: Writer, response: Response) -> dict[str, Any]:
    """Return a response's data, with its strings cut into parts that each fit one command.

    The pack cannot join them again: that takes a macro, which could run the text as a command.
    """
    data = dict(response.data)
    if "value" in data:
        split_value = writer.split_long(data["value"])
        if split_value != data["value"]:
            data |= {"value": split_value, "split": True}
    fields = data.get("fields", {})
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    if texts:
        first_parts = {name: writer.first_part(text) for name, text in texts.items()}
        data["fields"] = fields | first_parts
        data["field_parts"] = {name: list(writer.parts(text)) for name, text in texts.items()}
        if first_parts != texts:
            data["cut_short"] = True
    if response.text is not None:
        parts = list(itertools.islice(writer.parts(response.text), MAX_PARTS + 1))
        data["parts"] = parts[:MAX_PARTS]
        if len(parts) == 1:
            data |= dict.fromkeys(response.text_keys, response.text)
        elif len(parts) > MAX_PARTS:
            data["cut_short"] = True
    return data


def _draft_commands(writer: Writer, response: Response, stamp: int) -> list[Command[bool]]:
    """Return the commands that write a response into the pack's draft, or raise RequestError."""
    data = _with_text_in_parts(writer, response)
    # The stamp is written last, and the pack accepts no draft without it.
    steps = writer.commands(_STORAGE, "draft", {"response": data, "stamp": stamp})
    try:
        commands = list(itertools.islice(steps, MAX_COMMANDS + 1))
    except ValueError as error:
        raise RequestError(
            "The value cannot be sent to a datapack: {error}.", error=error
        ) from None
    if len(commands) > MAX_COMMANDS:
        raise RequestError(
            "The value is too large to send to a datapack. Store it in parts, under several keys."
        )
    return commands
