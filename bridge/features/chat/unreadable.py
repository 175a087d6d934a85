"""Detects chat that the bridge cannot read from the log, and tells the admins."""

import contextlib
import re
from collections.abc import Callable

from bridge.common.errors import RconError
from bridge.common.i18n import _
from bridge.common.problems import Problem
from bridge.events import ServerPhase, Trouble
from bridge.host import Host
from bridge.minecraft import loglines
from bridge.minecraft.log_headers import CHAT_THREAD
from bridge.minecraft.loglines import SURELY_CHAT, ChatLine, SkippedLine

# A few Chinese characters in GBK can be valid UTF-8 for as many Greek or Cyrillic letters.
_UTF8_BY_CHANCE = re.compile(r"[\0-\x7f]*+(?:[\x80-\u07ff][\0-\x7f]*+){1,4}")
_SIGNS_OF_CHAT = [CHAT_THREAD.casefold(), "]: <", "[not secure]"]


class UnreadableChat:
    """Watches for a log that is not in UTF-8, and for chat in an unknown format."""

    def __init__(self, host: Host, prefixes: Callable[[], list[str]]) -> None:
        self._host = host
        self._prefixes = prefixes
        """Returns the prefixes of the commands and triggers."""
        self._reset()
        host.log_reader.wanted_words.append(lambda: [] if self._has_read_chat else _SIGNS_OF_CHAT)
        host.add_check(lambda: map(_, self._problems))
        host.add_obstacle(Problem.CHAT, self._obstacle)
        host.on(ChatLine, self._on_chat)
        host.on(SkippedLine, self._on_skipped_line)
        host.on(ServerPhase, self._on_phase)

    def is_garbled(self, text: str) -> bool:
        """Return True if the log's encoding has damaged the text, and tell the admins once."""
        if loglines.GARBLED in text:
            self._report(loglines.NOT_UTF8)
            return True
        return loglines.NOT_UTF8 in self._problems and bool(_UTF8_BY_CHANCE.fullmatch(text))

    def _obstacle(self) -> str | None:
        """Return the message for `status` if the chat format is unknown, or else None."""
        return _(loglines.NOT_UNDERSTOOD) if loglines.NOT_UNDERSTOOD in self._problems else None

    def _report(self, problem: str) -> None:
        """Emit a `Trouble` event for a problem, unless it has been reported already."""
        if problem not in self._problems:
            self._problems.add(problem)
            self._host.events.emit(Trouble(problem))

    def _reset(self) -> None:
        """Forget the problems and the evidence found so far."""
        self._has_read_chat = False
        self._evidence = 0
        self._problems: set[str] = set()

    def _on_phase(self, phase: ServerPhase) -> None:
        """Reset when the server starts, since its format or encoding may have changed."""
        if phase is ServerPhase.STARTING:
            self._reset()

    def _on_chat(self, _line: ChatLine) -> None:
        """Record that a chat line was parsed, which shows that the format is known."""
        self._has_read_chat = True
        self._problems.discard(loglines.NOT_UNDERSTOOD)

    def _on_skipped_line(self, line: SkippedLine) -> None:
        """Examine a skipped line that looks like chat, while the format is still in doubt."""
        if self._has_read_chat or self._evidence >= SURELY_CHAT:
            return
        if weight := line.weight_as_chat(self._prefixes()):
            self._host.tasks.start(self._add_evidence(line, weight))

    async def _add_evidence(self, line: SkippedLine, weight: int) -> None:
        """Count a skipped line if it names an online player, and report once there are enough."""
        with contextlib.suppress(RconError):
            await self._host.game.roster.current()
        if line.names_a_player(self._host.game.roster.online) and not self._has_read_chat:
            self._evidence += weight
            if self._evidence >= SURELY_CHAT:
                self._report(loglines.NOT_UNDERSTOOD)
