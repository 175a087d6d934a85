"""Takes a line from any way in through parsing, permission and `confirm`, to its reply."""

import asyncio
import contextlib
from collections.abc import Callable

from bridge.commands import access, ai, config, db, general, keyname, model
from bridge.commands.call import Call, Command, Effect, Sender, Way
from bridge.commands.confirmations import Confirmations
from bridge.commands.syntax import holds_key, syntax_error, without_secrets
from bridge.common.errors import AiError, BridgeError
from bridge.common.tasks import report
from bridge.common.text import Reply, Status
from bridge.common.wording import shorten
from bridge.core import Core
from bridge.parser.tree import Parse, Suggestions, Tree

MAX_LINE_LENGTH = 32_767

CORE_COMMANDS = [
    command for group in (general, config, keyname, model, ai, db) for command in group.COMMANDS
]

_KEY_IN_CHAT = (
    "Everyone in chat saw that key, so it was not taken. Revoke it at the provider, and add a "
    "new one with dbwapi in a shell."
)
_KEY_IN_LOG = (
    "The server has logged that key in logs/latest.log. If others can read the log, revoke the "
    "key and set a new one with dbwapi in a shell."
)


class Runner:
    def __init__(
        self, core: Core, current_tree: Callable[[], Tree[Command]], confirmations: Confirmations
    ) -> None:
        """The tree changes as plugins come and go."""
        self._core = core
        self._current_tree = current_tree
        self._confirmations = confirmations
        self._changing = asyncio.Lock()

    @property
    def tree(self) -> Tree[Command]:
        return self._current_tree()

    async def run(self, sender: Sender, line: str) -> Reply:
        """Run a line that starts with `dbwapi`. Every failure comes back as a reply."""
        if len(line) > MAX_LINE_LENGTH:
            message = f"That line is too long. Keep it within {MAX_LINE_LENGTH:,} characters."
            return Reply.error(message, status=Status.BAD_SYNTAX)
        parse = self.tree.parse(line.strip())
        exposes_key = sender.way.is_through_log and holds_key(parse)
        if exposes_key and sender.way is Way.CHAT:
            return Reply.error(_KEY_IN_CHAT)
        try:
            reply = await self._check_and_run(self._call(sender), parse)
        except AiError as error:
            reply = Reply.error(f"{error.kind}: {error}")
        except BridgeError as error:
            reply = Reply.error(str(error))
        except Exception as error:
            report(error)
            reply = Reply.error(
                "That failed because of a bug. The bridge's output has the details."
            )
        return reply.warn(_KEY_IN_LOG) if exposes_key else reply

    def suggest(self, text: str) -> Suggestions:
        return self.tree.suggest(text, self._call(Sender(Way.CONSOLE)))

    def _call(self, sender: Sender) -> Call:
        return Call(sender, self._core, self.tree, self._confirmations)

    async def _check_and_run(self, call: Call, parse: Parse[Command]) -> Reply:
        command, sender = parse.command, call.sender
        # Anyone may confirm: what waits for them makes its own checks.
        if command and command.usage == general.CONFIRM:
            return await command.handler(call, *parse.values)
        if command and command.effect is not Effect.SHOW:
            return await self._change(call, parse, command, is_confirmed=False)
        await access.check_is_admin(self._core, sender)
        if parse.error:
            return syntax_error(call, parse, parse.error)
        assert command, "a parse ends in a command or an error"
        return await command.handler(call, *parse.values)

    async def _change(
        self, call: Call, parse: Parse[Command], command: Command, *, is_confirmed: bool
    ) -> Reply:
        sender, shown = call.sender, shorten(without_secrets(parse), 400)
        # One guarded change at a time, so that what the guard saw holds when the handler runs.
        async with self._changing if command.guard else contextlib.nullcontext():
            await access.check_is_admin(self._core, sender)
            if sender.player:
                await access.check_is_really_there(self._core, sender.player)
            if command.guard:
                command.guard(call, *parse.values)
            if not is_confirmed and access.needs_confirming(self._core, sender, command.effect):
                code = self._confirmations.hold(
                    sender.identity, lambda: self._change(call, parse, command, is_confirmed=True)
                )
                return access.ask_to_confirm(sender, shown, code)
            ending = " (it failed)"  # Logged all the same: it may have changed something first.
            try:
                reply = await command.handler(call, *parse.values)
                ending = ending if reply.status else ""
            finally:
                self._core.audit.record(f"From {sender}: {shown}{ending}")
            return reply
