"""An admin's pause, and the players who are muted. Both act on requests that are out, too."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_, _
from bridge.common.player import Player
from bridge.state.database import State

PAUSED = N_("The AI is paused. To go on: dbwapi ai resume")

_PAUSE, _MUTES = "pause", "mutes"


class Mute(NamedTuple):
    name: str
    until: float | None


class Gate:
    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self.is_paused = bool(state.get(_PAUSE, "ai", bool))
        self._mutes = state.load(_MUTES, Mute)
        self._passed: dict[asyncio.Timeout, str] = {}
        self._stopped: dict[asyncio.Timeout, AiError] = {}

    def set_paused(self, is_paused: bool) -> None:
        self.is_paused = is_paused
        self._state.put(_PAUSE, "ai", is_paused)
        self._stop_refused()

    def mute(self, player: Player, seconds: float | None) -> None:
        self._mutes[player.uuid] = Mute(player.name, seconds and self._clock() + seconds)
        self._state.put(_MUTES, player.uuid, self._mutes[player.uuid])
        self._stop_refused()

    def unmute(self, player_uuid: str) -> None:
        del self._mutes[player_uuid]
        self._state.delete(_MUTES, player_uuid)

    def muted(self) -> dict[str, Mute]:
        """By UUID."""
        for uuid, mute in [*self._mutes.items()]:
            if (mute.until or math.inf) <= self._clock():
                self.unmute(uuid)
        return self._mutes

    def refusal(self, player_uuid: str) -> AiError | None:
        if player_uuid in self._mutes and (mute := self.muted().get(player_uuid)):
            message = _("{name} is muted. To lift that: dbwapi ai unmute {name}", name=mute.name)
            return AiError(AiErrorKind.MUTED, message, mute.until and mute.until - self._clock())
        return AiError(AiErrorKind.PAUSED, _(PAUSED)) if self.is_paused else None

    @contextlib.asynccontextmanager
    async def passing(self, player_uuid: str) -> AsyncIterator[None]:
        """Raises AiError, at the start or at any moment after."""
        if refusal := self.refusal(player_uuid):
            raise refusal
        self._passed[passage := asyncio.timeout(None)] = player_uuid
        try:
            async with passage:
                yield
        except TimeoutError as error:
            raise self._stopped.get(passage, error) from None
        finally:
            self._passed.pop(passage, None)
            self._stopped.pop(passage, None)

    def _stop_refused(self) -> None:
        for passage, player_uuid in [*self._passed.items()]:
            if refusal := self.refusal(player_uuid):
                self._stopped[passage] = refusal
                del self._passed[passage]
                passage.reschedule(0)
