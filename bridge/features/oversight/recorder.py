"""Keeps what may be kept of each question, for as long as it may."""

import asyncio
import contextlib
import math
import time
from functools import cached_property, partial

from bridge.common.errors import BridgeError
from bridge.common.player import Player
from bridge.conversations.question import QuestionEnded
from bridge.events import PlayerForgotten, PlayerJoined
from bridge.features.oversight.questions import Entry, Questions
from bridge.features.oversight.search_words import SearchWords
from bridge.features.oversight.settings import QUESTION_LOG, QuestionLogSettings
from bridge.host import Host
from bridge.text.spans import Reply, safe_to_show, shorten

MAX_LOGGED_LENGTH = 500

_PRUNE_SECONDS = 3600
_REPEAT_SECONDS = 5


class Recorder:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._told_at: dict[str, float] = {}
        """When each player was first told that their private text is kept."""
        self._last_unanswered: dict[tuple[str, bool], float] = {}
        self._changing = asyncio.Lock()

    @property
    def settings(self) -> QuestionLogSettings:
        return QUESTION_LOG.of(self.host.config.settings)

    @cached_property
    def questions(self) -> Questions:
        return Questions(self.host.state)

    @cached_property
    def words(self) -> SearchWords:
        return SearchWords(self.host.state)

    def record(self, asked: QuestionEnded) -> None:
        chat, now = asked.chat, self.host.clock()
        uuid = chat.player.uuid
        if not self.settings.days or (asked.answer is None and self._is_repeat(asked, now)):
            return
        may_keep = asked.is_public or self._told_at.get(uuid, math.inf) <= chat.heard_at
        entry = Entry(
            now,
            chat.player.name,
            chat.prefix,
            asked.is_public,
            "blocked" if asked.is_blocked else "failed" if asked.answer is None else "answered",
            sum(tokens for tokens, _usd in asked.charges),
            sum(usd for _tokens, usd in asked.charges),
            *(_one_line(text) if may_keep else None for text in (chat.text, asked.answer)),
        )
        self.questions.add(uuid, entry)
        self.words.add(uuid, asked.not_found, now)

    async def forget(self, event: PlayerForgotten) -> None:
        self.words.forget(event.player.uuid)
        async with self._changing:
            await asyncio.to_thread(self.questions.forget, event.player.uuid)
            await self.host.state.purge()

    async def prune(self) -> None:
        now, settings = self.host.clock(), self.settings
        span = settings.oldest_kept(now), now + 86_400
        self.words.prune(*span)
        self._last_unanswered.clear()
        prune = partial(self.questions.prune, keeps_private_text=settings.keeps_private_text)
        async with self._changing:
            await asyncio.to_thread(prune, *span)
            with contextlib.suppress(BridgeError):  # The disk is full. Each write says that.
                await self.host.state.purge()

    async def keep_pruning(self) -> None:
        while True:
            await self.prune()
            await asyncio.sleep(_PRUNE_SECONDS)

    def follow_settings(self, event: object) -> None:
        if not self.settings.keeps_private_text:
            self._told_at.clear()
        self.tell_everyone(event)
        self.host.tasks.start(self.prune())

    def tell_everyone(self, _event: object) -> None:
        for player in self.host.game.roster.online.values():
            if player.uuid not in self._told_at:
                self._tell(player)

    def remind(self, event: PlayerJoined) -> None:
        self._tell(event.player)

    def _tell(self, player: Player) -> None:
        if self.settings.keeps_private_text:
            self._told_at.setdefault(player.uuid, time.monotonic())
            with self.host.languages.speaking_to(player.uuid):
                notice = Reply.say("Admins can read what you ask the AI here, even in private.")
            self.host.tasks.start(self.host.game.tell(player, notice.spans))

    def _is_repeat(self, asked: QuestionEnded, now: float) -> bool:
        """No cool-down slows those that get no answer, so they could flood the others out."""
        key = asked.chat.player.uuid, asked.is_blocked
        if abs(now - self._last_unanswered.get(key, -math.inf)) < _REPEAT_SECONDS:
            return True
        self._last_unanswered[key] = now
        return False


def _one_line(text: str | None) -> str | None:
    """So that no line of it can pass for another entry."""
    return text and shorten(" ".join(safe_to_show(text).split()), MAX_LOGGED_LENGTH)
