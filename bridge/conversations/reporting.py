"""Remembers the answers that were just shown, in memory only, so that a player can report one.

A private answer therefore reaches the question log only if it is reported. Anyone may report a
public answer, once, and the report then names both players.
"""

import secrets
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from cachetools import TTLCache

from bridge.common.errors import DeniedError
from bridge.common.i18n import N_
from bridge.common.player import Player
from bridge.conversations.answer import Answer
from bridge.conversations.forgetting import PlayerForgotten
from bridge.conversations.keywords import CODE_LENGTH
from bridge.conversations.question import ChatMessage, Origin
from bridge.events import PlayerLeft
from bridge.host import Host
from bridge.knowledge.passages import Passage

MAX_REPORT_DELAY_MINUTES = 30
"""Limit: The time in which a player can report an answer. A later report is refused, and so is a
report after a restart of the bridge."""
MAX_REPORTABLE_PLAYERS = 500
"""Limit: The players whose recent answers can be reported. The answers of the player who asked
longest ago can no longer be reported."""
MAX_REPORTABLE_ANSWERS = 10
"""Limit: The recent answers to one player that can be reported. An older answer can no longer be
reported."""

_NO_REPORTS = N_("Reports are turned off on this server. Tell an admin what was wrong.")


@dataclass(eq=False)
class ShownAnswer:
    """An answer that is in someone's chat window."""

    chat: ChatMessage
    topic: str
    """What was asked, such as a persona's trigger."""
    text: str
    origin: Origin
    passages: list[Passage]
    is_public: bool
    time: float
    code: str = field(default_factory=lambda: secrets.token_hex(CODE_LENGTH // 2))
    """Only those who were shown the answer have this, so a faked chat line cannot."""
    is_reported: bool = False


class Inbox(Protocol):
    """Where reports are kept for staff."""

    @property
    def is_open(self) -> bool:
        """Whether reports are taken."""
        ...

    def add(self, answer: ShownAnswer, reporter: Player, *, is_proven: bool) -> None:
        """Keep a report, or raise DeniedError. Unless `is_proven`, the line may be faked."""
        ...

    async def withdraw(self, code: str, reporter: Player) -> None:
        """Erase one of a player's reports, or raise DeniedError."""
        ...


class Reporting:
    """Finds the answer that a player means, and reports it. Get it with `host.shared`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.inbox: Inbox | None = None
        """This is set by the feature that shows reports to staff."""
        self._by_asker = TTLCache[str, deque[ShownAnswer]](
            MAX_REPORTABLE_PLAYERS, MAX_REPORT_DELAY_MINUTES * 60, timer=host.clock
        )
        host.on(PlayerForgotten, self._forget)
        host.on(PlayerLeft, self._end_visit)

    def remember(self, chat: ChatMessage, topic: str, answer: Answer, *, is_public: bool) -> str:
        """Remember an answer, and return the code that reports it, or "" if reports are off."""
        if not (self.inbox and self.inbox.is_open):
            return ""
        text = answer.closest.text if answer.closest else answer.text
        origin, now = Origin.of(answer), self._host.clock()
        shown = ShownAnswer(chat, topic, text, origin, answer.facts.passages, is_public, now)
        answers = self._by_asker.get(chat.player.uuid, deque(maxlen=MAX_REPORTABLE_ANSWERS))
        answers.append(shown)
        self._by_asker[chat.player.uuid] = answers
        return shown.code

    def report(self, reporter: Player, topic: str, code: str = "") -> ShownAnswer:
        """Report the answer with this code, or else the topic's latest, and return it.

        Raises DeniedError, or AiError for a muted player. A pause does not stop a report, since a
        wrong answer may be the reason for it.
        """
        gate = self._host.ai.gate
        if reporter.uuid in gate.muted():
            gate.check(reporter.uuid)
        inbox = self._open_inbox()
        answer = self._find(reporter, topic, code)
        if answer.is_reported:
            raise DeniedError("That answer has been reported already.")
        inbox.add(answer, reporter, is_proven=bool(code))
        answer.is_reported = True
        return answer

    async def withdraw(self, reporter: Player, code: str) -> None:
        """Take back a player's report. Raises DeniedError.

        The answer is dropped too, so that a second faked line cannot report it again.
        """
        await self._open_inbox().withdraw(code, reporter)
        for answer in [*self._seen_by(reporter)]:
            if answer.code == code:
                answer.is_reported = False
                if not answer.is_public:
                    self._by_asker[reporter.uuid].remove(answer)

    def _open_inbox(self) -> Inbox:
        """Return the inbox, or raise DeniedError if no reports are taken."""
        if not (self.inbox and self.inbox.is_open):
            raise DeniedError(_NO_REPORTS)
        return self.inbox

    def _find(self, reporter: Player, topic: str, code: str) -> ShownAnswer:
        """Return the answer that a report is about, or raise DeniedError.

        With no code, the player's own latest answer comes before anyone's public one.
        """
        seen = self._seen_by(reporter)
        if code:
            if found := next((answer for answer in seen if answer.code == code), None):
                return found
            raise DeniedError(
                "That answer is too old to report. Ask again, and report the new one."
            )
        on_topic = [answer for answer in seen if answer.topic == topic]
        own = [answer for answer in on_topic if answer.chat.player.uuid == reporter.uuid]
        if not on_topic:
            raise DeniedError("There is no recent answer to report. Ask a question first.")
        return own[-1] if own else max(on_topic, key=lambda answer: answer.time)

    def _seen_by(self, player: Player) -> Iterator[ShownAnswer]:
        """Yield the recent answers that are public or are the player's own."""
        oldest = self._host.clock() - MAX_REPORT_DELAY_MINUTES * 60
        for asker_uuid in [*self._by_asker]:
            for answer in self._by_asker.get(asker_uuid, ()):
                if answer.time > oldest and (answer.is_public or asker_uuid == player.uuid):
                    yield answer

    def _forget(self, event: PlayerForgotten) -> None:
        """Drop a player's answers. Only an admin can keep a public one from being reported."""
        self._drop_answers(event.player, keeps_public=event.undo_steps is not None)

    def _end_visit(self, event: PlayerLeft) -> None:
        """Drop a leaving player's private answers, if anyone can take their name."""
        if not self._host.game.trusts_names:
            self._drop_answers(event.player, keeps_public=True)

    def _drop_answers(self, player: Player, *, keeps_public: bool) -> None:
        """Drop the answers to a player, or only the private ones, so that none can be reported."""
        answers = self._by_asker.get(player.uuid, deque())
        for answer in [*answers]:
            if not (keeps_public and answer.is_public):
                answers.remove(answer)
