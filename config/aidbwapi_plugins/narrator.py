"""Has the AI say a few words on each death and each advancement."""

from dataclasses import dataclass

from bridge import Account, Advancement, Bridge, Death, Limit, Markdown, Player


@dataclass
class Settings:
    style: str = "a weary nature documentary"
    cooldown_seconds: float = 60


def setup(bridge: Bridge) -> None:
    settings = bridge.own_settings(Settings)
    deaths = bridge.register_category("narrator").player_db

    async def narrate(player: Player, news: str) -> None:
        # Past this limit the handler just ends, so a player in a death loop costs nothing.
        own = Limit(
            Account("narrator:cool-down", player.uuid), 1, seconds=settings.cooldown_seconds
        )
        with bridge.reserve(own) as reservation:
            line = await bridge.request_ai(
                news,
                system=f"Narrate each event in one sentence, in the style of {settings.style}.",
                conversation="story",  # One for each player, so that it can look back.
                temperature=1.1,
                reservation=reservation,
            )
        await bridge.broadcast(Markdown(line))

    @bridge.on_death
    async def mourn(death: Death) -> None:
        count = deaths.update(death.player.uuid, death.cause, lambda count: count + 1, 0)
        await narrate(death.player, f"{death.message}. Deaths of this kind so far: {count}.")

    @bridge.on_advancement
    async def cheer(advancement: Advancement) -> None:
        name = advancement.player.name
        await narrate(advancement.player, f"{name} has achieved {advancement.title}.")
