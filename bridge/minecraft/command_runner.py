"""Sends the commands of `server_commands`, and remembers the replies that were not understood."""

import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, TypeVar

from cachetools import FIFOCache

from bridge.common.errors import ReplyError
from bridge.minecraft.rcon import Rcon
from bridge.minecraft.server_commands import Command, Effect
from bridge.minecraft.snbt import OverLimitError
from bridge.text.spans import safe_to_show, shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

PROBLEM_SECONDS = 3600
"""Limit: How long `status` reports an RCON reply that was not understood. The problem is no longer
shown."""

# On Vanilla, Fabric and NeoForge all RCON clients share one buffer, so another can garble a reply.
READ_TRIES = 3
_PROBLEMS_KEPT = 20
_QUOTED_LENGTH = 200


class _Problem(NamedTuple):
    """A reply that was not understood, with when and on which connection it came."""

    error: ReplyError
    time: float
    connection: int


class CommandRunner:
    """Runs a command and parses its reply. Every method raises RconError if that fails.

    A reply that is not understood raises ReplyError, and is kept for `status`. So it is seen even
    if the caller carries on without the result.
    """

    def __init__(
        self, rcon: Rcon, clock: Callable[[], float], past_plugins: Callable[[str], str]
    ) -> None:
        """Create a runner.

        `past_plugins` returns a command's text in the form that reaches the game's own command,
        even if a plugin has one of the same name.
        """
        self._rcon = rcon
        self._clock = clock
        self._past_plugins = past_plugins
        self._connection_with_replaced_command: int | None = None
        self._failed_retries: dict[str, int] = {}
        """For each command, the connection on which going past plugins did not help either."""
        self._problems = FIFOCache[str, _Problem](_PROBLEMS_KEPT)

    async def run(self, command: Command[T], *, urgent: bool = False) -> T:
        """Run a command and return its parsed reply. A read is retried if its reply is garbled."""
        tries = READ_TRIES if command.effect is Effect.NONE else 1
        while True:
            try:
                return await self.probe(command, urgent=urgent)
            except ReplyError as error:
                tries -= 1
                if not tries:
                    self.report(_name_of(command), error)
                    raise

    async def probe(self, command: Command[T], *, urgent: bool = False) -> T:
        """Try a command that this server may not have. A failure is not kept as a problem."""
        may_repeat = command.effect is not Effect.ONCE
        send = partial(self._rcon.run, urgent=urgent, may_repeat=may_repeat)
        return await self._send_and_parse(command, send)

    async def run_when_idle(self, command: Command[T]) -> T:
        """Run a command once no other is waiting."""
        try:
            return await self._send_and_parse(command, self._rcon.run_when_idle)
        except ReplyError as error:
            self.report(_name_of(command), error)
            raise

    async def send(self, command: Command[T], *, urgent: bool = False) -> str:
        """Send a command, and return its reply unparsed."""
        may_repeat = command.effect is not Effect.ONCE
        return await self._rcon.run(self._text_of(command), urgent=urgent, may_repeat=may_repeat)

    def parse(self, command: Command[T], reply: str) -> T:
        """Parse a command's reply, and clear any earlier problem with that command."""
        try:
            result = command.parse(reply)
        except OverLimitError:
            raise  # The reply was understood, and the caller knows whose value it is.
        except ValueError:
            raise ReplyError(
                "The server's reply to `{command}` was not understood: {reply}. A server plugin or "
                "a mod may have changed that command. Run dbwapi doctor, and send its output in a "
                "bug report.",
                command=_name_of(command),
                reply=quoted_reply(reply, _QUOTED_LENGTH),
            ) from None
        self.resolve(_name_of(command))
        return result

    def report(self, name: str, error: ReplyError) -> None:
        """Keep a problem for an hour, or until it is resolved or RCON reconnects."""
        if name not in self._current_problems():
            log.warning("%s", error)
        self.resolve(name)  # So that the problem is added last, as the latest.
        self._problems[name] = _Problem(error, self._clock(), self._rcon.connections)

    def resolve(self, name: str) -> None:
        """Forget the problem with this name, if there is one."""
        self._problems.pop(name, None)

    def problem(self) -> ReplyError | None:
        """Return the latest reply that was cut or not understood."""
        problems = [*self._current_problems().values()]
        return problems[-1].error if problems else None

    async def _send_and_parse(
        self, command: Command[T], send: Callable[[str], Awaitable[str]]
    ) -> T:
        """Send a command and parse its reply. If a plugin may have replied, try to get past it."""
        text = self._text_of(command)
        try:
            return self.parse(command, await send(text))
        except ReplyError:
            past_plugins = self._past_plugins(command.text)
            name, connection = _name_of(command), self._rcon.connections
            # If a retry never helps, the first try may well work, and a message would show twice.
            may_help = past_plugins != text and self._failed_retries.get(name) != connection
            if may_help and command.effect is not Effect.ONCE:
                with contextlib.suppress(ReplyError):
                    result = self.parse(command, await send(past_plugins))
                    self._connection_with_replaced_command = self._rcon.connections
                    return result
                self._failed_retries[name] = connection
            raise

    def _text_of(self, command: Command[T]) -> str:
        """Return the text to send, which goes past plugins once one has replaced a command.

        The plain form comes first, because it is the only one that every server accepts.
        """
        if self._connection_with_replaced_command == self._rcon.connections:
            return self._past_plugins(command.text)
        return command.text

    def _current_problems(self) -> dict[str, _Problem]:
        """Return the problems of the last hour on the current connection, oldest first."""
        return {
            name: problem
            for name, problem in self._problems.items()
            if problem.connection == self._rcon.connections
            and abs(self._clock() - problem.time) < PROBLEM_SECONDS
        }


def quoted_reply(reply: str, length: int) -> str:
    """Quote a reply on one line. Of a long one both ends are kept, since a cut shows at the end."""
    reply = safe_to_show(reply)
    if len(reply) > length:
        reply = f"{reply[: length * 2 // 3]} […] {reply[-length // 3 :]}"
    return json.dumps(reply, ensure_ascii=False)


def _name_of(command: Command[T]) -> str:
    """Return what error messages call a command."""
    return command.label or shorten(command.text, _QUOTED_LENGTH)
