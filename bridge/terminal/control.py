"""Serves `dbwapi ...` typed in a shell, on a loopback port that needs the folder's token.

This uses TCP, because Python's asyncio has no Unix sockets on Windows. The token is in a file that
only its owner can read.
"""

import asyncio
import contextlib
import json
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from typing import Any

import msgspec

from bridge.commands.command import ROOT, Channel, Sender
from bridge.commands.dispatcher import CommandDispatcher
from bridge.common import hints
from bridge.common.errors import BridgeError
from bridge.common.files import cannot_write, cause, rewrite_private
from bridge.common.paths import Paths
from bridge.common.tasks import Tasks
from bridge.terminal.control_client import HOST
from bridge.terminal.output import render, render_json, with_command

log = logging.getLogger(__name__)

_MAX_SHELL_REQUEST_BYTES = 4 * 2**20
"""Limit: The size of a command that a terminal sends to the bridge. The bridge closes the
connection."""
_REQUEST_SECONDS = 5
"""Limit: The time that a terminal has to send its command. The bridge closes the connection."""


class ShellRequest(msgspec.Struct):
    """The words that were typed after `dbwapi` in a shell, and the style of output wanted."""

    words: list[str]
    style: str = "plain"
    """`plain`, `color`, `json`, or `complete` for what could finish the last word."""
    command: str = msgspec.field(default_factory=hints.command)
    """What is typed in that shell in place of `dbwapi`, for the hints in the reply."""


async def respond(commands: CommandDispatcher, request: ShellRequest) -> dict[str, Any]:
    """Run or complete a shell's command, and return its exit status and output."""
    if request.style == "complete":
        *finished, partial_word = request.words
        # Ask for all that can follow, since a shell wants a word back even if it is complete.
        following = commands.tree.suggest(f"{commands.tree.join([ROOT, *finished])} ").words
        matching = [word for word in following if word.startswith(partial_word)]
        return {"status": 0, "output": "\n".join(matching)}
    started = hints.now()
    reply = await commands.run(Sender(Channel.SHELL), commands.tree.join([ROOT, *request.words]))
    if request.style == "json":
        output = render_json(reply)
    else:
        spans = with_command(reply.spans, request.command, since=started)
        output = render(spans, in_color=request.style == "color")
    return {"status": int(reply.status), "output": output}


@contextlib.asynccontextmanager
async def serve_shells(
    paths: Paths, commands: CommandDispatcher
) -> AsyncIterator[Callable[[], None]]:
    """Serve shell commands inside the `with` block.

    The port and token are published in the control file. This yields a function that writes the
    file again, in case it has been deleted.
    """
    greeting = secrets.token_hex(16)
    token = secrets.token_hex(16)
    sessions = Tasks()
    spare = paths.control.with_suffix(".spare")  # It keeps the file's disk space between runs.

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            writer.write(f"{greeting}\n".encode())
            if request := await _read_request(reader, token):
                writer.write(json.dumps(await respond(commands, request)).encode() + b"\n")
                await writer.drain()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        sessions.start(serve(reader, writer))

    def publish() -> None:
        channel = {"port": server.sockets[0].getsockname()[1], "greeting": greeting, "token": token}
        with contextlib.suppress(OSError):
            spare.replace(paths.control)
        try:
            rewrite_private(paths.control, json.dumps(channel).encode())
        except OSError as error:
            raise BridgeError(cannot_write(paths.control, error)) from None

    try:
        server = await asyncio.start_server(accept, HOST, 0, limit=_MAX_SHELL_REQUEST_BYTES)
    except OSError as error:
        raise BridgeError(
            "The bridge cannot listen on {host} for commands from a terminal: {reason}. Check "
            "your firewall.",
            host=HOST,
            reason=cause(error),
        ) from None
    try:
        try:
            publish()
        except BridgeError as error:
            log.warning(
                "%s Until that is fixed, commands from a terminal cannot reach the bridge.", error
            )
        yield publish
    finally:
        with contextlib.suppress(OSError):
            paths.control.replace(spare)
        server.close()
        await sessions.cancel()


async def _read_request(reader: asyncio.StreamReader, token: str) -> ShellRequest | None:
    """Read one request, or return None if it is late, malformed or has the wrong token.

    Any program on this machine can connect, and may send anything.
    """
    try:
        async with asyncio.timeout(_REQUEST_SECONDS):
            received = json.loads(await reader.readline())
        if secrets.compare_digest(received["token"], token):
            return msgspec.convert(received, ShellRequest)
    except (OSError, ValueError, TypeError, LookupError, RecursionError, msgspec.MsgspecError):
        pass
    return None
