"""Answers `aidbwapi:listen`."""

import asyncio
import contextlib

from bridge.common.i18n import N_, _, duration
from bridge.common.player import Player
from bridge.events import PlayerChatted, PlayerLeft
from bridge.features.datapack.messages import (
    Job,
    Listen,
    RequestError,
    Response,
    checked,
    declined,
    player_left,
    success,
)
from bridge.host import Host
from bridge.text.spans import Reply
from bridge.text.word_filter import find_blocked_word

_BY_NAME = N_("{name} is listening. Your next line in chat goes to them, within {time}.")
_NAMELESS = N_("The game is listening. Your next line in chat goes to it, within {time}.")

_News = PlayerChatted | PlayerLeft | None
"""None says that a newer request has taken over."""


class Listening:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._news: dict[str, asyncio.Queue[_News]] = {}
        """By player: only one request at a time listens to each."""

    async def perform(self, job: Job) -> Response:
        request, uuid = checked(job.request, Listen), job.ticket.player_uuid
        if not (job.callback and uuid):
            raise RequestError("Run aidbwapi:listen as a player, and give it a callback.")
        if older := self._news.get(uuid):
            older.put_nowait(None)
        news = self._news[uuid] = asyncio.Queue()

        def hear(event: PlayerChatted | PlayerLeft) -> None:
            if event.player.uuid == uuid:
                news.put_nowait(event)

        with contextlib.ExitStack() as stack:
            stack.enter_context(self._host.languages.speaking_to(uuid))
            stack.callback(lambda: self._news.get(uuid) is news and self._news.pop(uuid))
            stack.callback(self._host.on(PlayerChatted, hear))
            stack.callback(self._host.on(PlayerLeft, hear))
            if not (player := await self._host.game.roster.find(uuid)):
                return player_left()
            if news.empty():
                message, time = _BY_NAME if request.name else _NAMELESS, duration(request.seconds)
                await self._tell(player, Reply.say(message, name=request.name, time=time))
            try:
                return await asyncio.wait_for(self._next_line(news), request.seconds)
            except TimeoutError:
                return declined("TIMED_OUT", _("Nothing was said in time."))

    async def _next_line(self, news: asyncio.Queue[_News]) -> Response:
        while isinstance(event := await news.get(), PlayerChatted):
            if not (
                word := find_blocked_word(event.text, self._host.config.settings.blocked_words)
            ):
                return Response(success(), event.text)
            message = N_('"{word}" is not allowed here. Ask another way.')
            await self._tell(event.player, Reply.deny(message, word=word))
        return (
            player_left() if event else declined("REPLACED", _("Something else is listening now."))
        )

    async def _tell(self, player: Player, reply: Reply) -> None:
        mark, *body = reply.spans
        await self._host.game.tell(player, body, margin=mark, urgent=True)
