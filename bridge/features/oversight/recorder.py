"""Records each question as far as the settings allow, and deletes it when it expires."""

import asyncio
import contextlib
import math
import time
from functools import cached_property, partial

from bridge.common.errors import BridgeError
from bridge.common.player import Player
from bridge.conversations.expiry import cut_off_time
from bridge.conversations.forgetting import PlayerForgotten
from bridge.conversations.question import QuestionEnded
from bridge.events import PlayerJoined
from bridge.features.oversight.period import Period
from bridge.features.oversight.questions import Entry, Questions
from bridge.features.oversight.reports import Reports
from bridge.features.oversight.search_words import SearchWords
from bridge.features.oversight.settings import QUESTION_LOG, QuestionLogSettings
from bridge.host import Host
from bridge.ledger.records import TokenUsage
from bridge.text.spans import Reply, safe_to_show, shorten

MAX_LOGGED_LENGTH = 500
"""Limit: The length of a question or an answer in `ai log`. A longer text is shortened."""

_DAY = 86_400
_ALL_TIME = Period(-math.inf, math.inf)
_NO_TIME = Period(0, 0)
_REPEAT_SECONDS = 5
"""Limit: The time between two of a player's failed or blocked questions in `ai log`. A question
that fails sooner is not logged."""


class Recorder:
    """Maintains the question log, search words and reports, and tells players what is kept."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._notified_at: dict[str, float] = {}
        """When each player was first told that their private text is kept."""
        self._last_unanswered: dict[tuple[str, bool], float] = {}
        """When a question with no answer was last logged, by UUID and whether it was blocked."""
        self._deleting = asyncio.Lock()
        self._pruned_for: QuestionLogSettings | None = None
        """The settings as they were at the last pruning."""

    @property
    def settings(self) -> QuestionLogSettings:
        """The current `[questionLog]` settings."""
        return QUESTION_LOG.of(self.host.config.settings)

    @cached_property
    def questions(self) -> Questions:
        """The question log, created on first use."""
        return Questions(self.host.state)

    @cached_property
    def words(self) -> SearchWords:
        """The words that were searched for with no result, loaded on first use."""
        return SearchWords(self.host.state)

    @cached_property
    def reports(self) -> Reports:
        """The answers that players have reported, loaded on first use."""
        return Reports(self.host.state)

    def record(self, asked: QuestionEnded) -> None:
        """Log a finished question, and the words that it searched for with no result.

        Private text is kept only if the player had been notified before they asked.
        """
        chat = asked.chat
        now = self.host.clock()
        uuid = chat.player.uuid
        if not self.settings.days:
            return
        if asked.answer is None and self._is_repeat(asked, now):
            return
        was_notified = self._notified_at.get(uuid, math.inf) <= chat.heard_at
        may_keep_text = asked.is_public or was_notified
        usage = TokenUsage.total_of(asked.charges)
        entry = Entry(
            time=now,
            player=chat.player.name,
            trigger=chat.prefix,
            is_public=asked.is_public,
            outcome=_outcome_of(asked),
            tokens=usage.tokens,
            usd=usage.usd,
            question=one_line(chat.text) if may_keep_text else None,
            answer=one_line(asked.answer) if may_keep_text and asked.answer else None,
            model=asked.origin.model,
            kind=asked.origin.kind,
        )
        self.questions.add(uuid, entry)
        self.words.add(uuid, asked.not_found, now)

    async def forget(self, event: PlayerForgotten) -> None:
        """Erase a player's questions, search words and reports, from the database's journal too.

        Only an admin can erase what was asked in public, or a player could hide their abuse.
        """
        uuid, undo_steps = event.player.uuid, event.undo_steps
        words = self.words.forget(uuid)
        reports = self.reports.forget(uuid, keeps_public=undo_steps is not None)

        async def restore() -> None:
            self.words.restore(words)
            self.questions.restore(entries)
            for report in reports:
                self.reports.add(report)
            await self.prune()  # The settings may have changed meanwhile.

        async with self._deleting:
            entries = await asyncio.to_thread(
                self.questions.forget, uuid, keeps_public=undo_steps is not None
            )
            if undo_steps is not None and (words or entries or reports):
                undo_steps.append(restore)
            await self.host.state.purge()

    def shown_period(self) -> Period:
        """Return the period whose questions the commands show. Older ones wait for `expire`."""
        if not self.settings.days:
            return _NO_TIME
        now = self.host.clock()
        return Period(now - self.settings.days * _DAY, now + _DAY)

    async def catch_up(self) -> None:
        """Wait until nothing is kept that the settings forbid. It prunes only if they changed."""
        if self._pruned_for != self.settings:
            await self.prune()
        async with self._deleting:
            pass

    async def prune(self, period: Period = _ALL_TIME) -> None:
        """Erase what the settings do not allow to be kept, and all that is outside the period."""
        settings = self._pruned_for = self.settings
        if not settings.days:
            period = _NO_TIME
        self.words.prune(period)
        self.reports.delete(lambda report: not period.holds(report.time))
        self._last_unanswered.clear()
        prune = partial(self.questions.prune, keeps_private_text=settings.keeps_private_text)
        async with self._deleting:
            await asyncio.to_thread(prune, period)
            with contextlib.suppress(BridgeError):  # Every write already reports a full disk.
                await self.host.state.purge()

    async def expire(self) -> None:
        """Erase the records that are too old, and those written while the clock was ahead."""
        oldest = cut_off_time(self.host, self.settings.days)
        newest = self.host.state.clock_log.latest(self.host.clock())
        await self.prune(Period(oldest, newest + _DAY))

    def apply_settings(self, event: object) -> None:
        """Notify players and prune the log, as the changed settings require."""
        if not self.settings.keeps_private_text:
            self._notified_at.clear()
        self.notify_online_players(event)
        self.host.tasks.start(self.prune())

    def notify_online_players(self, _event: object) -> None:
        """Send the privacy notice to each online player who has not had it."""
        for player in self.host.game.roster.online.values():
            if player.uuid not in self._notified_at:
                self._send_privacy_notice(player)

    def notify_on_join(self, event: PlayerJoined) -> None:
        """Send the privacy notice to a player each time they join."""
        self._send_privacy_notice(event.player)

    def _send_privacy_notice(self, player: Player) -> None:
        """Tell a player that admins can read private questions, if the settings allow that."""
        if self.settings.keeps_private_text:
            self._notified_at.setdefault(player.uuid, time.monotonic())
            with self.host.languages.speaking_to(player.uuid):
                notice = Reply.say("Admins can read what you ask the AI here, even in private.")
            self.host.tasks.start(self.host.game.tell(player, notice.spans))

    def _is_repeat(self, asked: QuestionEnded, now: float) -> bool:
        """Return True if this player just had the same kind of failure, or else record this one.

        No cool-down slows questions that get no answer, so they could push the others out of the
        log.
        """
        key = asked.chat.player.uuid, asked.is_blocked
        if abs(now - self._last_unanswered.get(key, -math.inf)) < _REPEAT_SECONDS:
            return True
        self._last_unanswered[key] = now
        return False


def _outcome_of(asked: QuestionEnded) -> str:
    """Return how a question ended, as the log names it."""
    if asked.is_blocked:
        return "blocked"
    return "failed" if asked.answer is None else "answered"


def one_line(text: str, limit: int = MAX_LOGGED_LENGTH) -> str:
    """Shorten text to a single line, so that no part of it can pass for another entry."""
    return shorten(" ".join(safe_to_show(text).split()), limit)
