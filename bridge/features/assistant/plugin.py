"""Puts the assistant's parts together, anew at each reload."""

from bridge import Bridge, Effect, Reply, Sender, StoreError
from bridge.features.assistant.knowledge import Knowledge
from bridge.features.assistant.memory import Memory
from bridge.features.assistant.persona import Persona
from bridge.features.assistant.progress import Progress
from bridge.features.assistant.settings import TRIGGERS


def setup(bridge: Bridge) -> None:
    category = bridge.register_category("assistant", private=True)
    memory = bridge.keep("memory", lambda: Memory(category.player_db, bridge.log))
    bridge.on_unload(memory.finish_writing)
    knowledge = Knowledge(bridge)
    bridge.on_unload(knowledge.close)
    progress = Progress(bridge)
    for trigger in TRIGGERS.of(bridge.settings):
        bridge.trigger(trigger.prefix)(Persona(bridge, trigger, memory, knowledge, progress).hear)

    bridge.command("knowledge list", "List the assistant's notes", Effect.SHOW)(
        knowledge.list_files
    )

    @bridge.command("ai forget <player>", "Erase a player's conversations", Effect.RISKY)
    async def forget(sender: Sender, name_or_uuid: str) -> Reply:
        player = await bridge.find_player(name_or_uuid)
        try:
            await memory.forget(player)
        except StoreError as error:
            return Reply.error(str(error))
        return Reply.say("Erased the conversations of {player}.", player=player.name)
