"""Answers `aidbwapi:listen`, which gives a datapack a player's next line of chat.

It uses no model, so it counts towards no limit on AI requests.
"""

import asyncio
import contextlib

from bridge.common.i18n import N_, _, duration
from bridge.common.player import Player
from bridge.events import PlayerChatted, PlayerLeft
from bridge.features.datapack.messages import (
    ErrorCode,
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

_NOTICE_WITH_NAME = N_("{name} is listening. Type your reply in chat within {time}.")
_NOTICE_WITHOUT_NAME = N_("The game is listening. Type your reply in chat within {time}.")

_Event = PlayerChatted | PlayerLeft | None
"""What a request waits for. None means that a newer request has replaced it."""


class Listening:
    """The `listen` requests that are waiting for a player to speak."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._queues: dict[str, asyncio.Queue[_Event]] = {}
        """The events for each player's request, by UUID. A player has one request at a time."""

    async def perform(self, job: Job) -> Response:
        """Tell the player that a pack is listening, and respond with their next chat line."""
        request = checked(job.request, Listen)
        uuid = job.ticket.player_uuid
        if not (job.callback and uuid):
            raise RequestError(
                "aidbwapi:listen needs a player and a callback. Run it with execute as, and set "
                "request.callback."
            )
        if older := self._queues.get(uuid):
            older.put_nowait(None)
        events = self._queues[uuid] = asyncio.Queue()

        def on_player_event(event: PlayerChatted | PlayerLeft) -> None:
            if event.player.uuid == uuid:
                events.put_nowait(event)

        def remove_queue() -> None:
            if self._queues.get(uuid) is events:  # A newer request may have replaced it.
                del self._queues[uuid]

        with contextlib.ExitStack() as stack:
            stack.enter_context(self._host.languages.speaking_to(uuid))
            stack.callback(remove_queue)
            stack.callback(self._host.on(PlayerChatted, on_player_event))
            stack.callback(self._host.on(PlayerLeft, on_player_event))
            player = await self._host.game.roster.find(uuid)
            if not player:
                return player_left()
            if events.empty():
                message = _NOTICE_WITH_NAME if request.name else _NOTICE_WITHOUT_NAME
                time = duration(request.seconds)
                await self._tell(player, Reply.say(message, name=request.name, time=time))
            try:
                return await asyncio.wait_for(self._next_line(events), request.seconds)
            except TimeoutError:
                return declined(ErrorCode.TIMED_OUT, _("You did not reply in time."))

    async def _next_line(self, events: asyncio.Queue[_Event]) -> Response:
        """Wait for a chat line with no blocked word, or until the request cannot go on."""
        while True:
            event = await events.get()
            if event is None:
                return declined(
                    ErrorCode.REPLACED, _("This conversation ended because another one started.")
                )
            if isinstance(event, PlayerLeft):
                return player_left()
            word = find_blocked_word(event.text, self._host.config.settings.blocked_words)
            if not word:
                return Response(success(), event.text)
            message = N_('"{word}" is not allowed here. Ask another way.')
            await self._tell(event.player, Reply.deny(message, word=word))

    async def _tell(self, player: Player, reply: Reply) -> None:
        """Send a reply to the player, ahead of queued chat."""
        mark, *body = reply.spans
        await self._host.game.tell(player, body, margin=mark, urgent=True)
