"""`!quest` has the AI send a player for an item, and pays them when they come back with it."""

import asyncio
from dataclasses import asdict, dataclass
from typing import Literal

from bridge import Account, Bridge, Chat, DeniedError, Limit, Player, Sender, Span


@dataclass
class Quest:
    title: str
    item: Literal["cod", "pumpkin", "bone"]  # Checked against this list, so safe in a command.


@dataclass
class Settings:
    emeralds: int = 3
    daily_limit: int = 5


def setup(bridge: Bridge) -> None:
    settings, db = bridge.own_settings(Settings), bridge.register_category("quests").player_db

    @bridge.trigger("!quest")
    async def quest(chat: Chat) -> None:
        uuid = chat.player.uuid
        if not (open_quest := db.get(uuid, "errand")):
            with bridge.reserve(Limit(Account("!quest", uuid), settings.daily_limit)) as place:
                new = await bridge.request_ai("Invent a quest.", shape=Quest, reservation=place)
            db.set(uuid, "errand", asdict(new))
            await chat.reply(Span(new.title, "gold"), f": bring one {new.item}.")
            return
        await bridge.spend(Limit(Account("quests:hand in", uuid), 1, seconds=1))
        clear = f"execute as {uuid} run clear @s {open_quest['item']} 1"
        if "Removed" not in await bridge.run_command(clear, vanilla=True):  # Not EssentialsX's.
            raise DeniedError(f"Come back with one {open_quest['item']}.")
        if db.delete(uuid, "errand"):  # True only once, so nothing is paid twice.
            give = f"execute as {uuid} run give @s emerald {settings.emeralds}"
            await bridge.run_command(give, vanilla=True)
            done = db.update(uuid, "done", lambda count: count + 1, 0)
            await chat.reply(f"Well done! Quests finished: {done}.")

    @bridge.on_join(already_online=True)
    async def remind(player: Player) -> None:
        if open_quest := db.get(player.uuid, "errand"):
            await bridge.tell(player, "Still to do: ", Span(open_quest["title"], "gold"))

    @bridge.tool
    def get_my_quest(asker: Player) -> object:
        """Get the asking player's open quest. They hand its item in with !quest."""
        return db.get(asker.uuid, "errand", "They have none. !quest gives them one.")

    @bridge.command("quest top", "Show who has finished the most quests")
    async def top(sender: Sender) -> str:
        best = await asyncio.to_thread(db.ranking, "done", 5)
        return (
            ", ".join([f"{(await bridge.find_player(u)).name}: {n}" for u, n in best]) or "Nobody."
        )
