"""`!quest` has the AI invent a quest, and an admin pays for it with `/dbwapi quest pay`."""

import asyncio
from dataclasses import asdict, dataclass
from typing import Literal

from bridge import Bridge, Chat, DeniedError, Effect, Integer, Player, Sender, Span


@dataclass
class Quest:
    title: str
    reward: Literal["bread", "arrow", "emerald"]


def setup(bridge: Bridge) -> None:
    quests = bridge.register_category("quests").player_db

    @bridge.trigger("!quest")
    async def invent(chat: Chat) -> None:
        quest = await bridge.request_ai("Invent a small Minecraft quest.", shape=Quest)
        await asyncio.to_thread(quests.set, chat.player.uuid, "open", asdict(quest))
        await chat.reply("Your quest: ", Span(quest.title, "gold"))

    @bridge.on_join
    async def remind(player: Player) -> None:
        if quest := quests.get(player.uuid, "open"):
            await bridge.tell(player, "Still to do: ", Span(quest["title"], "gold"))

    @bridge.command(
        "quest pay <player> [count]", "Pay a reward", Effect.RISKY, count=Integer(1, 64)
    )
    async def pay(sender: Sender, name: str, count: int = 1) -> str:
        player = await bridge.find_player(name)
        quest = quests.get(player.uuid, "open")
        if not quest or player not in await bridge.online_players():
            raise DeniedError(f"{player.name} must be online, with an open quest.")
        await asyncio.to_thread(quests.delete, player.uuid, "open")
        # The reward was checked against a fixed list, so it is safe in a command.
        return await bridge.run_command(
            f"execute as {player.uuid} run give @s {quest['reward']} {count}"
        )
