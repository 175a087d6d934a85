"""Erases what is kept of a player's questions, and lets the player undo that for a minute."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from bridge.commands.triggers import without_marks
from bridge.common.errors import DeniedError, StoreError
from bridge.common.player import Player
from bridge.conversations.memory import Memory, UndoSteps
from bridge.events import PlayerLeft
from bridge.host import Host

UNDO_SECONDS = 60
"""Limit: The time in which a player can `undo` a `forget` or a `clear`. After that, what was erased
cannot be restored."""


class PlayerForgotten(NamedTuple):
    """What is kept of this player's questions must be erased."""

    player: Player
    undo_steps: UndoSteps | None
    """None if an admin erases everything. If the player asked, a listener keeps what was said in
    public, and adds a step that restores what it erased."""


@dataclass
class _Offer:
    """A player's chance to undo. It holds the only copy of what was erased."""

    prefix: str = ""
    """The prefix that the player was told to type before `undo`."""
    steps: UndoSteps = field(default_factory=list)
    timer: asyncio.TimerHandle | None = None


class Forgetting:
    """Runs `forget`, `clear` and `undo`. Get it with `host.shared`, once the host is open."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._offers: dict[str, _Offer] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        host.on(PlayerLeft, self._end_visit)

    async def erase_everything(self, player: Player) -> None:
        """Erase a player's records for an admin, public questions included. Raises StoreError."""
        async with self._lock_for(player):
            self._withdraw_offer(player)
            await self._erase(player, None)

    async def erase_with_undo(self, player: Player, prefix: str) -> bool:
        """Erase a player's private records, and return whether there is anything to undo.

        The disk is erased at once. `undo` restores everything but the answers that were still
        waiting to be delivered, and keeps what was asked since. Raises StoreError.
        """
        return await self._with_undo(player, prefix, partial(self._erase, player))

    async def clear_with_undo(self, player: Player, prefix: str, key: str) -> bool:
        """Erase one conversation only, and return whether there is anything to undo.

        The player's other conversations, logged questions and reports stay. Raises StoreError.
        """
        clear = partial(self._host.shared(Memory).clear, player, key)
        return await self._with_undo(player, prefix, clear)

    def offers_undo(self, player: Player, prefix: str) -> bool:
        """Return True if the player has just been told to type `undo` after this prefix."""
        offer = self._offers.get(player.uuid, _Offer())
        return bool(offer.steps) and _word_of(offer.prefix) == _word_of(prefix)

    async def undo(self, player: Player) -> None:
        """Restore what `forget` or `clear` erased. Raises DeniedError or StoreError."""
        async with self._lock_for(player):
            steps = self._offers.get(player.uuid, _Offer()).steps
            if not steps:
                raise DeniedError(
                    "There is nothing to undo. You can undo clear or forget for one minute only."
                )
            while steps:
                restore = steps.pop()
                try:
                    await restore()
                except StoreError:
                    steps.append(restore)  # The player can try again.
                    raise

    async def _with_undo(
        self, player: Player, prefix: str, erase: Callable[[UndoSteps], Awaitable[None]]
    ) -> bool:
        """Call `erase`, offer to undo it, and return whether there is anything to undo.

        A chat line can be faked, so a copy stays in memory for a minute. A second call adds to that
        copy, or two faked lines would destroy it.
        """
        async with self._lock_for(player):
            earlier = self._withdraw_offer(player)
            offer = self._offers[player.uuid] = _Offer(prefix, earlier.steps)
            try:
                await erase(offer.steps)
            finally:
                loop = asyncio.get_running_loop()
                offer.timer = loop.call_later(UNDO_SECONDS, self._withdraw_offer, player)
            return bool(offer.steps)

    async def _erase(self, player: Player, undo_steps: UndoSteps | None) -> None:
        """Erase the conversations, the waiting messages, and what other features keep."""
        host = self._host
        host.game.outbox.take_back(player)
        await asyncio.gather(
            host.shared(Memory).forget(player, undo_steps),
            host.game.outbox.file.save(),
            host.events.emit_and_wait(PlayerForgotten(player, undo_steps)),
        )

    def _lock_for(self, player: Player) -> asyncio.Lock:
        """Return the lock that keeps one player's `forget` and `undo` in the order typed."""
        return self._locks.setdefault(player.uuid, asyncio.Lock())

    def _withdraw_offer(self, player: Player) -> _Offer:
        """Remove the player's offer to undo, and return it, or an empty one."""
        offer = self._offers.pop(player.uuid, _Offer())
        if offer.timer:
            offer.timer.cancel()
        return offer

    def _end_visit(self, event: PlayerLeft) -> None:
        """Drop a leaving player's copy, if anyone can take their name."""
        if not self._host.game.trusts_names:
            self._offers.get(event.player.uuid, _Offer()).steps.clear()


def _word_of(prefix: str) -> str:
    """Return a prefix without its marks, so that `!ai` and `/ai` are the same."""
    return without_marks(prefix).casefold()
