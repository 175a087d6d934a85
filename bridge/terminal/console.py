"""The bridge's own console: whose each line is, and what it does."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import Any

from bridge.commands.command import CONSOLE_WORD, ROOT, Channel, Effect, Sender
from bridge.commands.dispatcher import CommandDispatcher
from bridge.commands.parser.tree import Suggestions
from bridge.commands.syntax import holds_key, without_secrets
from bridge.common.i18n import _
from bridge.common.secrets import mask_possible_keys, scrub
from bridge.common.tasks import Tasks
from bridge.terminal.output import show_reply
from bridge.text.spans import Reply

MAX_WAITING_LINES = 10_000

_OUR_WORD = re.compile(rf"\s*[/!]?(?:{ROOT}|{CONSOLE_WORD})(?:\s+|$)", re.IGNORECASE)
_OPTIONAL_SLASH = re.compile(r"\s*/?")
_SETS_KEY = re.compile(r"(?i)^\s*(\S+\s+)?/?(key_?names?\s+(add|set_?key)|webhook\s+set)\s")
_WAYS_OUT = ("stop", "exit", "quit")
_PROGRAM_WORDS = ("doctor", "init")


class Console:
    def __init__(
        self,
        to_server: Callable[[str], object] | None,
        run_program: Callable[[list[str]], Coroutine[Any, Any, object]],
    ) -> None:
        """With no server to pass lines to, all are ours, and `dbwapi` may be left off."""
        self._to_server = to_server
        self._run_program = run_program
        self._waiting: asyncio.Queue[str] = asyncio.Queue()
        self._tasks = Tasks()
        self._commands: CommandDispatcher | None = None
        self.is_wanted = asyncio.Event()
        """Set when a command is waiting for a bridge that has not started."""

    def connect(self, commands: CommandDispatcher) -> None:
        self._commands = commands
        self._tasks.start(self._run_in_order(commands))

    def drop_waiting(self) -> None:
        while not self._waiting.empty():
            self._waiting.get_nowait()
        self.is_wanted.clear()

    async def aclose(self) -> None:
        await self._tasks.cancel()

    def take(self, line: str) -> None:
        """Returns at once, however long the command takes."""
        start = self._start_of_words(line)
        if start is None and _SETS_KEY.search(line):
            message = _(
                "The server would log that key, so it was not sent. Start the line with dbwapi."
            )
            show_reply(Reply.error(message))
        elif start is None:
            if self._to_server and line.strip():
                self._to_server(line.rstrip("\r\n"))
        elif line[start:].strip().lower() in _WAYS_OUT:
            show_reply(Reply.say("To stop, press Ctrl-C."))
        elif (words := line[start:].split()) and words[0] in _PROGRAM_WORDS:
            self._tasks.start(self._run_program(words))
        elif self._waiting.qsize() >= MAX_WAITING_LINES:
            message = _("Too many commands are waiting, so that one was not run. Send it again.")
            show_reply(Reply.error(message))
        elif line.strip():
            self._waiting.put_nowait(f"{ROOT} {line[start:]}".strip())
            self.is_wanted.set()

    def suggest(self, typed: str) -> Suggestions:
        start = self._start_of_words(typed)
        if typed.strip() and ROOT.startswith(typed) and (self._to_server or len(typed) > 2):
            return Suggestions(0, [f"{ROOT} "])
        if start is None or not self._commands:
            return Suggestions(0, [] if typed else [f"{ROOT} "])
        head = f"{ROOT} "
        at, words = self._commands.tree.suggest(head + typed[start:])
        own = [word for word in _PROGRAM_WORDS if word.startswith(typed[start:])]
        return Suggestions(start + max(0, at - len(head)), sorted(words + own))

    def masked(self, line: str) -> str:
        """Return the line as it may stay on the screen."""
        start = self._start_of_words(line)
        if start is None or not self._commands:
            return scrub(
                mask_possible_keys(line) if start is not None or _SETS_KEY.search(line) else line
            )
        parse = self._commands.tree.parse(f"{ROOT} {line[start:]}".strip())
        return scrub(line[:start] + without_secrets(parse).removeprefix(ROOT).lstrip())

    def may_hold_key(self, line: str) -> bool:
        """Errs towards yes: a key may be in the wrong place, or on a line by itself."""
        words = line[self._start_of_words(line) or 0 :].strip()
        if self._commands and holds_key(self._commands.tree.parse(f"{ROOT} {words}")):
            return True
        return scrub(mask_possible_keys(words)) != words

    def _start_of_words(self, line: str) -> int | None:
        """Return where the words after `dbwapi` begin, or None if the line is the server's."""
        found = _OUR_WORD.match(line) or (None if self._to_server else _OPTIONAL_SLASH.match(line))
        return found.end() if found else None

    async def _run_in_order(self, commands: CommandDispatcher) -> None:
        """A change is finished before the next line begins. A look, such as `ai test`, is not."""
        while True:
            line = await self._waiting.get()
            running = self._tasks.start(_run(commands, line))
            command = commands.tree.parse(line).command
            is_change = command and command.effect is not Effect.SHOW
            await asyncio.wait([running], timeout=None if is_change else 0)


async def _run(commands: CommandDispatcher, line: str) -> None:
    show_reply(await commands.run(Sender(Channel.CONSOLE), line))
