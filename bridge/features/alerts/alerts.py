"""Sends each alert once, however often its cause is seen and the bridge restarts."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from bridge.common.errors import RconError
from bridge.common.i18n import _
from bridge.events import PlayerJoined, Trouble
from bridge.features.alerts.webhook import Webhook
from bridge.host import Host
from bridge.text.spans import Reply

log = logging.getLogger(__name__)

_SECTION = "alerts"
_AFTER_REPLY_SECONDS = 0.25  # An admin whose own question set it off gets their reply first.

Words = Callable[[], Reply]
"""Called for each reader, since each may have a language of their own."""


@dataclass
class _Notice:
    words: Words
    heard_by: set[str] = field(default_factory=set)


class Alerts:
    def __init__(self, host: Host, webhook: Webhook) -> None:
        self._host = host
        self._webhook = webhook
        self._for_latecomers: dict[str, tuple[_Notice, Callable[[], bool]]] = {}

    @cached_property
    def _standing(self) -> dict[str, float]:
        """The causes that have been told of, each with when it ends by itself, or 0."""
        return self._host.state.load(_SECTION, float)

    def is_standing(self, cause: str) -> bool:
        return cause in self._standing

    def standing(self, start: str) -> list[str]:
        return [cause for cause in self._standing if cause.startswith(start)]

    def open(self, cause: str, until: float = 0) -> bool:
        """Return whether that is news."""
        if cause in self._standing:
            return False
        now = self._host.clock()
        for old in [old for old, end in self._standing.items() if (end or math.inf) < now]:
            self.close(old)
        self._standing[cause] = until
        self._host.state.put(_SECTION, cause, until)
        return True

    def close(self, cause: str) -> None:
        if self._standing.pop(cause, None) is not None:
            self._host.state.delete(_SECTION, cause)

    def send(self, event: str, words: Words, is_news: Callable[[], bool] = lambda: False) -> None:
        """An admin who joins later hears of the last of each event too, while it `is_news`."""
        self._webhook.add(event, words().text)
        self._for_latecomers[event] = self._announce(words), is_news

    def pass_on(self, trouble: Trouble) -> None:
        """Not to the webhook: players can bring these about."""
        self._announce(lambda: Reply.error(_(trouble.message)))

    async def catch_up(self, event: PlayerJoined) -> None:
        for notice, is_news in [*self._for_latecomers.values()]:
            if is_news() and await self._host.permissions.is_admin(event.player):
                await self._tell_admins(notice)

    def _announce(self, words: Words) -> _Notice:
        reply = words()
        log.log(logging.WARNING if reply.status else logging.INFO, "%s", reply.text)
        self._host.tasks.start(self._tell_admins(notice := _Notice(words)))
        return notice

    async def _tell_admins(self, notice: _Notice) -> None:
        host = self._host
        await asyncio.sleep(_AFTER_REPLY_SECONDS)
        with contextlib.suppress(RconError):  # The game says what is wrong.
            for player in [*(await host.game.roster.refresh()).values()]:
                if await host.permissions.is_admin(player) and player.uuid not in notice.heard_by:
                    notice.heard_by.add(player.uuid)
                    with host.languages.speaking_to(player.uuid):
                        await host.game.tell(player, notice.words().spans)
