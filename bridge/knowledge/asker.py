"""Finds out what a question needs to know of the player who asks it."""

import asyncio
import contextlib
from dataclasses import dataclass

from bridge.common.errors import BridgeError
from bridge.common.player import Player
from bridge.host import Host
from bridge.knowledge.intent import intent_of
from bridge.knowledge.quests.search import find_progress
from bridge.minecraft.content.quests.model import Progress

_TIMEOUT_SECONDS = 2


@dataclass
class Asker:
    """What is known of the player who asks. Each part is found only if the question needs it."""

    held: str | None = None
    """The id of the item in their hand."""
    progress: Progress | None = None
    """What their own team has done in the quest book."""


async def find_asker(host: Host, question: str, player: Player | None) -> Asker:
    """Return what the question needs to know of the player, as far as the server tells it."""
    asker = Asker()
    if player and intent_of(question).hand:
        with contextlib.suppress(BridgeError, TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                asker.held = await host.game.player_data(player, "SelectedItem.id")
    if player:
        asker.progress = await find_progress(host, question, player)
    return asker
