"""Refuses AI requests while an admin has paused the AI or muted the player."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_, _
from bridge.common.player import Player
from bridge.state.database import State

PAUSED = N_("The AI is paused. To resume it, run: dbwapi ai resume")

_PAUSE = "pause"
_MUTES = "mutes"


class Mute(NamedTuple):
    """A muted player's name, when the mute ends, and when it began. An end of None is never."""

    name: str
    until: float | None
    since: float = 0
    set_back_to: float | None = None
    """The time at which the clock was found to be before `since`, for as long as it is."""

    def by_the_clock(self) -> "Mute":
        """Return the mute as it runs now. It starts again if the clock was set back before it."""
        if self.until is None or self.set_back_to is None:
            return self
        return Mute(self.name, self.set_back_to + self.until - self.since, self.set_back_to)


class Gate:
    """Stores the pause and the mutes. Both also interrupt the requests in progress."""

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self.is_paused = bool(state.get(_PAUSE, "ai", bool))
        self._mutes = state.load(_MUTES, Mute)
        self._in_progress: dict[asyncio.Timeout, str] = {}
        """The player of each request in progress, by the time-out that can interrupt it."""
        self._refusals: dict[asyncio.Timeout, AiError] = {}

    def set_paused(self, is_paused: bool) -> None:
        """Pause or resume the AI. A pause interrupts the requests in progress."""
        self.is_paused = is_paused
        self._state.put(_PAUSE, "ai", is_paused)
        self._interrupt_refused()

    def mute(self, player: Player, seconds: float | None) -> None:
        """Mute a player for this long, or with no end, and interrupt their requests."""
        now = self._clock()
        self._save(player.uuid, Mute(player.name, now + seconds if seconds else None, now))
        self._interrupt_refused()

    def unmute(self, player_uuid: str) -> None:
        del self._mutes[player_uuid]
        self._state.delete(_MUTES, player_uuid)

    def muted(self) -> dict[str, Mute]:
        """Return the mutes in force by player UUID.

        One that has ended is deleted only once the clock can be trusted on that.
        """
        now = self._clock()
        clock_log = self._state.clock_log
        earliest, latest = clock_log.earliest(now), clock_log.latest(now)
        for uuid, mute in [*self._mutes.items()]:
            if not mute.until:
                continue
            if mute.until <= earliest:
                self.unmute(uuid)
                continue
            # The old dates are kept until it is sure that they were wrong, and not the new ones.
            set_back_to = min(now, mute.set_back_to or now) if now < mute.since else None
            updated = mute._replace(set_back_to=set_back_to)
            if mute.since > latest:
                updated = updated.by_the_clock()
            if updated != mute:
                self._save(uuid, updated)
        mutes = {uuid: mute.by_the_clock() for uuid, mute in self._mutes.items()}
        return {uuid: mute for uuid, mute in mutes.items() if now < (mute.until or math.inf)}

    def refusal(self, player_uuid: str) -> AiError | None:
        """Return the error for a player who may not ask now, or None if they may."""
        mute = self.muted().get(player_uuid) if player_uuid in self._mutes else None
        if mute:
            message = _(
                "{name} is muted. To unmute this player, run: dbwapi ai unmute {name}",
                name=mute.name,
            )
            seconds_left = mute.until - self._clock() if mute.until else mute.until
            return AiError(AiErrorKind.MUTED, message, seconds_left)
        return AiError(AiErrorKind.PAUSED, _(PAUSED)) if self.is_paused else None

    def check(self, player_uuid: str) -> None:
        """Raise AiError if the AI is paused or the player is muted."""
        if refusal := self.refusal(player_uuid):
            raise refusal

    @contextlib.asynccontextmanager
    async def guard(self, player_uuid: str) -> AsyncIterator[None]:
        """Raise AiError if the player is refused, on entry or at any moment during the block."""
        self.check(player_uuid)
        scope = asyncio.timeout(None)
        self._in_progress[scope] = player_uuid
        try:
            async with scope:
                yield
        except TimeoutError as error:
            raise self._refusals.get(scope, error) from None
        finally:
            self._in_progress.pop(scope, None)
            self._refusals.pop(scope, None)

    def _save(self, player_uuid: str, mute: Mute) -> None:
        self._mutes[player_uuid] = mute
        self._state.put(_MUTES, player_uuid, mute)

    def _interrupt_refused(self) -> None:
        """Interrupt each request in progress whose player is now refused."""
        for scope, player_uuid in [*self._in_progress.items()]:
            if refusal := self.refusal(player_uuid):
                self._refusals[scope] = refusal
                del self._in_progress[scope]
                scope.reschedule(0)
