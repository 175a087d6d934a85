"""The bridge's console, which sends each typed line to the bridge or to the server."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import Any

from bridge.commands.command import CONSOLE_WORD, ROOT, Channel, Effect, Sender
from bridge.commands.dispatcher import CommandDispatcher
from bridge.commands.parser.tree import Suggestions
from bridge.commands.syntax import holds_key, without_secrets
from bridge.common import hints
from bridge.common.i18n import _
from bridge.common.secrets import mask_possible_keys, scrub
from bridge.common.tasks import Tasks
from bridge.terminal.output import show_reply
from bridge.text.spans import Reply

MAX_WAITING_LINES = 10_000
"""Limit: The commands that wait to be run in the bridge console. Another command is refused."""

_ROOT_WORD = re.compile(rf"\s*[/!]?(?:{ROOT}|{CONSOLE_WORD})(?:\s+|$)", re.IGNORECASE)
_START_SCRIPT = re.compile(r"""\s*py(?:thon[\d.]*)?\s.*?start\.py["']?(?:\s+|$)""")
_OPTIONAL_SLASH = re.compile(r"\s*/?")
_SETS_KEY = re.compile(r"(?i)^\s*(\S+\s+)?/?(key_?names?\s+(add|set_?key)|webhook\s+set)\s")
_EXIT_WORDS = ("stop", "exit", "quit")
_PROGRAM_WORDS = ("doctor", "init")


class Console:
    """Routes typed lines, runs the bridge's commands in order, and completes and masks them."""

    def __init__(
        self,
        to_server: Callable[[str], object] | None,
        run_program: Callable[[list[str]], Coroutine[Any, Any, object]],
    ) -> None:
        """Take the functions that send a line to the server, and that run `init` or `doctor`.

        With no `to_server`, every line is the bridge's, and `dbwapi` may be left off.
        """
        self._to_server = to_server
        self._run_program = run_program
        self._waiting: asyncio.Queue[str] = asyncio.Queue()
        self._tasks = Tasks()
        self._commands: CommandDispatcher | None = None
        self.has_waiting_command = asyncio.Event()
        """Set when a command is waiting for a bridge that has not started."""

    def connect(self, commands: CommandDispatcher) -> None:
        """Start running commands, beginning with those typed before the bridge was up."""
        self._commands = commands
        self._tasks.start(self._run_in_order(commands))

    def drop_waiting(self) -> None:
        """Discard the commands that are waiting to be run."""
        while not self._waiting.empty():
            self._waiting.get_nowait()
        self.has_waiting_command.clear()

    async def aclose(self) -> None:
        await self._tasks.cancel()

    def handle_line(self, line: str) -> None:
        """Send a typed line to the server, or queue it as a command, and return at once."""
        start = self._command_start(line)
        if start is None:
            self._send_to_server(line)
            return
        words = line[start:].split()
        if line[start:].strip().lower() in _EXIT_WORDS:
            show_reply(Reply.say("To stop, press Ctrl-C."))
        elif words[:1] == ["run"]:
            show_reply(Reply.say("The bridge is already running in this window."))
        elif words[:1] == ["uninstall"]:
            show_reply(Reply.error("Stop the bridge first. Then run this command in a terminal."))
        elif words and words[0] in _PROGRAM_WORDS:
            self._tasks.start(self._run_program(words))
        elif self._waiting.qsize() >= MAX_WAITING_LINES:
            message = _(
                "Too many commands are waiting, so your command was not run. Send it again later."
            )
            show_reply(Reply.error(message))
        elif line.strip():
            self._waiting.put_nowait(f"{ROOT} {line[start:]}".strip())
            self.has_waiting_command.set()

    def suggest(self, typed: str) -> Suggestions:
        """Return the Tab completions for what has been typed so far."""
        start = self._command_start(typed)
        if typed.strip() and ROOT.startswith(typed) and (self._to_server or len(typed) > 2):
            return Suggestions(0, [f"{ROOT} "])
        if start is None or not self._commands:
            return Suggestions(0, [] if typed else [f"{ROOT} "])
        head = f"{ROOT} "
        at, words = self._commands.tree.suggest(head + typed[start:])
        own = [word for word in _PROGRAM_WORDS if word.startswith(typed[start:])]
        return Suggestions(start + max(0, at - len(head)), sorted(words + own))

    def masked(self, line: str) -> str:
        """Return the line with any key masked, so that it may stay on the screen."""
        start = self._command_start(line)
        if start is None or not self._commands:
            may_have_key = start is not None or _SETS_KEY.search(line)
            return scrub(mask_possible_keys(line) if may_have_key else line)
        parse = self._commands.tree.parse(f"{ROOT} {line[start:]}".strip())
        return scrub(line[:start] + without_secrets(parse).removeprefix(ROOT).lstrip())

    def may_hold_key(self, line: str) -> bool:
        """Return True if the line may contain a key.

        This errs towards True, since a key may be in the wrong place, or on a line by itself.
        """
        start = self._command_start(line) or 0
        words = line[start:].strip()
        if self._commands and holds_key(self._commands.tree.parse(f"{ROOT} {words}")):
            return True
        return scrub(mask_possible_keys(words)) != words

    def _send_to_server(self, line: str) -> None:
        """Pass a line to the server, unless it sets a key, which the server would log."""
        if _SETS_KEY.search(line):
            message = _(
                "That line was not sent, because the server would write the key to its log. Start "
                "the line with dbwapi."
            )
            show_reply(Reply.error(message))
        elif self._to_server and line.strip():
            self._to_server(line.rstrip("\r\n"))

    def _command_start(self, line: str) -> int | None:
        """Return where the words after `dbwapi` begin, or None if the line is the server's."""
        # Commands for a terminal are pasted here too, from the bridge's hints and from the guide.
        as_hinted = re.match(rf"\s*{re.escape(hints.command())}\s+", line)
        found = as_hinted or _ROOT_WORD.match(line) or _START_SCRIPT.match(line)
        if not found and not self._to_server:
            found = _OPTIONAL_SLASH.match(line)
        return found.end() if found else None

    async def _run_in_order(self, commands: CommandDispatcher) -> None:
        """Run the queued commands in the order that they were typed.

        A command that changes something ends before the next one begins. One that only shows
        something, such as `ai test`, is not waited for.
        """
        while True:
            line = await self._waiting.get()
            running = self._tasks.start(_run_and_show(commands, line))
            command = commands.tree.parse(line).command
            is_change = command and command.effect is not Effect.SHOW
            await asyncio.wait([running], timeout=None if is_change else 0)


async def _run_and_show(commands: CommandDispatcher, line: str) -> None:
    """Run one command as the console, and print its reply."""
    show_reply(await commands.run(Sender(Channel.CONSOLE), line))
