"""Notices when players chat and the log does not let us read it, and tells the admins."""

import contextlib
import re
from collections.abc import Callable

from bridge.common.errors import RconError
from bridge.common.i18n import _
from bridge.events import ServerPhase, Trouble
from bridge.host import Host
from bridge.minecraft import loglines
from bridge.minecraft.log_headers import CHAT_THREAD
from bridge.minecraft.loglines import SURELY_CHAT, ChatLine, PassedOver

# A few Chinese characters in GBK can be valid UTF-8 for as many Greek or Cyrillic letters.
_UTF8_BY_CHANCE = re.compile(r"[\0-\x7f]*+(?:[\x80-\u07ff][\0-\x7f]*+){1,4}")
_SIGNS_OF_CHAT = [CHAT_THREAD.casefold(), "]: <", "[not secure]"]


class Legibility:
    def __init__(self, host: Host, prefixes: Callable[[], list[str]]) -> None:
        self._host = host
        self._prefixes = prefixes
        self._start_afresh()
        host.log_reader.wanted_words.append(lambda: [] if self._has_read_chat else _SIGNS_OF_CHAT)
        host.add_check(lambda: map(_, self._problems))
        host.add_obstacle("chat", self._obstacle)
        host.on(ChatLine, self._note_chat)
        host.on(PassedOver, self._note_miss)
        host.on(
            ServerPhase,
            lambda phase: self._start_afresh() if phase is ServerPhase.STARTING else None,
        )

    def is_garbled(self, text: str) -> bool:
        """If so, the admins are told."""
        if loglines.GARBLED in text:
            self._report(loglines.NOT_UTF8)
            return True
        return loglines.NOT_UTF8 in self._problems and bool(_UTF8_BY_CHANCE.fullmatch(text))

    def _obstacle(self) -> str | None:
        return _(loglines.NOT_UNDERSTOOD) if loglines.NOT_UNDERSTOOD in self._problems else None

    def _report(self, problem: str) -> None:
        if problem not in self._problems:
            self._problems.add(problem)
            self._host.events.emit(Trouble(problem))

    def _start_afresh(self) -> None:
        self._has_read_chat, self._misses, self._problems = False, 0, set[str]()

    def _note_chat(self, _line: ChatLine) -> None:
        self._has_read_chat = True
        self._problems.discard(loglines.NOT_UNDERSTOOD)

    def _note_miss(self, line: PassedOver) -> None:
        is_in_doubt = not self._has_read_chat and self._misses < SURELY_CHAT
        if is_in_doubt and (weight := line.weight_as_chat(self._prefixes())):
            self._host.tasks.start(self._count(line, weight))

    async def _count(self, line: PassedOver, weight: int) -> None:
        with contextlib.suppress(RconError):
            await self._host.game.roster.current()
        if line.names_a_player(self._host.game.roster.online) and not self._has_read_chat:
            self._misses += weight
            if self._misses >= SURELY_CHAT:
                self._report(loglines.NOT_UNDERSTOOD)
