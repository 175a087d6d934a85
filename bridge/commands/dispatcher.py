"""Runs a command line from any channel: parsing, permission, `confirm`, then the handler."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from bridge.commands.command import Channel, Command, Effect, Known, Sender, build_tree
from bridge.commands.confirmations import CODE_LIFE_SECONDS, Confirmations, Work
from bridge.commands.parser.tree import Parse
from bridge.commands.permissions import Permissions
from bridge.commands.syntax import holds_key, syntax_error, without_secrets
from bridge.common.errors import AiError, BridgeError, InvalidError
from bridge.common.i18n import N_, _, duration
from bridge.common.tasks import report
from bridge.state.audit import Audit
from bridge.text.spans import Reply, Span, Status, shorten, styled

MAX_LINE_LENGTH = 32_767
"""Limit: The length of a command, wherever it is typed. A longer command is refused."""

_KEY_IN_CHAT = N_(
    "Everyone in chat saw that key, so the bridge did not save it. Revoke it on the provider's "
    "website, and add a new key with dbwapi in a terminal."
)
_KEY_IN_LOG = N_(
    "The server has logged that key in logs/latest.log. If other people can read the log, revoke "
    "the key and set a new key with dbwapi in a terminal."
)


class CommandDispatcher:
    """Holds the command tree, runs lines against it, and audits the changes that they make."""

    def __init__(self, permissions: Permissions, audit: Audit) -> None:
        self._permissions = permissions
        self._audit = audit
        self._confirmations = Confirmations()
        self._change_lock = asyncio.Lock()
        summary = N_("Confirm a command with its one-time code")
        self._confirm = Command("confirm <code>", summary, self._run_confirmed, Effect.SHOW, {})
        self._set_commands([])

    def add(self, commands: Sequence[Command]) -> Callable[[], None]:
        """Register commands, and return a function that removes them again."""
        self._set_commands([*self._added, *commands])
        return lambda: self._set_commands(
            [command for command in self._added if command not in commands]
        )

    def ask_to_confirm(self, sender: Sender, what: str, work: Work) -> Reply:
        """Hold work until the sender confirms it, and return the reply that shows the code."""
        code = self._confirmations.hold(sender.identity, work)
        link = sender.link(f"confirm {code}")._replace(underlined=True)
        asked = Reply.say("Not done yet: {what}", what=what)
        wait = Span(duration(CODE_LIFE_SECONDS))
        return asked.line(
            styled("If that was you, send this within {wait}: {link}", wait=wait, link=link)
        )

    async def run(self, sender: Sender, line: str) -> Reply:
        """Run a line that starts with `dbwapi`. Every failure comes back as a reply."""
        if len(line) > MAX_LINE_LENGTH:
            message = _(
                "That line is too long. Keep it within {limit:,} characters.", limit=MAX_LINE_LENGTH
            )
            return Reply.error(message, status=Status.BAD_SYNTAX)
        parse = self.tree.parse(line.strip())
        exposes_key = sender.channel.is_through_log and holds_key(parse)
        if exposes_key and sender.channel is Channel.CHAT:
            return Reply.deny(_KEY_IN_CHAT)
        try:
            reply = await self._check_and_run(sender, parse, is_confirmed=False)
        except AiError as error:
            reply = Reply.error(f"{error.kind}: {error}")
        except InvalidError as error:
            reply = Reply.deny("Nothing was changed: {problem}.", problem=error)
        except BridgeError as error:
            reply = Reply.error(str(error))
        except Exception as error:
            report(error)
            reply = Reply.deny(
                "That failed because of a bug in the bridge. An admin can find the details in the "
                "bridge console."
            )
        return reply.warn(_(_KEY_IN_LOG)) if exposes_key else reply

    def _set_commands(self, commands: list[Command]) -> None:
        """Rebuild the tree from these commands and `confirm`. If two clash, nothing changes."""
        self.tree = build_tree([*commands, self._confirm])
        self._added = commands

    async def _run_confirmed(self, _context: None, sender: Sender, code: str) -> Reply:
        """Handle `confirm <code>`, by running the work that the code releases."""
        return await self._confirmations.release(sender.identity, code)()

    async def _check_and_run(
        self, sender: Sender, parse: Parse[Command], *, is_confirmed: bool
    ) -> Reply:
        """Check the permission, syntax and arguments, then ask to confirm or run the handler.

        A confirmed command comes here a second time, so every check is made again.
        """
        command = parse.command
        # Anyone may confirm, since the waiting work makes its own checks.
        if command is not self._confirm:
            await self._permissions.check_is_admin(sender)
        if parse.error:
            return syntax_error(self.tree, sender, parse, parse.error)
        assert command, "a parse ends in a command or an error"
        is_change = command.effect > Effect.SHOW
        arguments = (command.context, sender, *parse.values)
        if is_change and sender.player:
            await self._permissions.check_is_present(sender.player)
        names = [
            (step.node.type, step.value)
            for step in parse.steps
            if isinstance(step.node.type, Known)
        ]
        # Checked changes run one at a time, so that what the checks saw holds for the handler.
        needs_lock = is_change and (names or command.guard)
        async with self._change_lock if needs_lock else nullcontext():
            for kind, name in names:
                kind.check(command.context, str(name))
            if command.guard:
                command.guard(*arguments)
            shown = shorten(without_secrets(parse), 400)
            if not is_confirmed and self._permissions.needs_confirming(sender, command.effect):
                work = partial(self._check_and_run, sender, parse, is_confirmed=True)
                return self.ask_to_confirm(sender, shown, work)
            has_failed = True
            try:
                reply = await command.handler(*arguments)
                has_failed = bool(reply.status)
            finally:
                if is_change:  # A failure is logged too, since it may have changed something first.
                    ending = " (it failed)" if has_failed else ""
                    self._audit.record(f"From {sender}: {shown}{ending}")
        if command.follow_up and not has_failed:
            return await command.follow_up(reply, *arguments)
        return reply
