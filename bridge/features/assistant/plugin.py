"""Puts the assistant's parts together, anew at each reload."""

import asyncio
from functools import partial

from bridge import Bridge, Effect, Player, Reply, Rest, Sender, StoreError
from bridge.features.assistant.console import ask
from bridge.features.assistant.guide import welcome
from bridge.features.assistant.memory import Memory
from bridge.features.assistant.pages import Pages
from bridge.features.assistant.persona import Persona
from bridge.features.assistant.progress import Progress
from bridge.features.assistant.settings import TRIGGERS


def setup(bridge: Bridge) -> None:
    category = bridge.register_category("assistant", private=True, in_world=False)
    memory = bridge.keep("memory", lambda: Memory(bridge, category.player_db))
    pages = bridge.keep("pages", Pages)
    bridge.on_unload(memory.finish_writing)
    progress = Progress(bridge)

    async def forget(player: Player) -> None:
        pages.forget(player)
        await asyncio.gather(memory.forget(player), bridge.forget(player))
        category.take_players_from_world()  # It may have been restored while the server ran.

    @bridge.on_leave
    def end_visit(player: Player) -> None:
        if not bridge.trusts_names:
            pages.forget(player)
            memory.end_visit(player)

    for trigger in TRIGGERS.of(bridge.settings):
        persona = Persona(bridge, trigger, memory, progress, pages, forget)
        bridge.trigger(*trigger.prefixes, is_public=trigger.public)(persona.hear)
    bridge.on_join(partial(welcome, bridge))
    bridge.command("ai ask <question>", "Ask the assistant", Effect.SHOW, question=Rest())(
        partial(ask, bridge)
    )

    @bridge.command("ai forget <player>", "Erase a player's conversations", Effect.RISKY)
    async def forget_anyone(sender: Sender, name_or_uuid: str) -> Reply:
        player = await bridge.find_player(name_or_uuid)
        try:
            await forget(player)
        except StoreError as error:
            return Reply.error(str(error))
        return Reply.say("Erased the conversations of {player}.", player=player.name)
