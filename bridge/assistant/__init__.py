"""The assistant behind `[[triggers]]`: a built-in plugin, on the public API alone."""

from bridge import Bridge, Effect, Reply, Sender, Span, StoreError
from bridge.assistant.actions import Actions
from bridge.assistant.knowledge import Knowledge
from bridge.assistant.memory import Memory
from bridge.assistant.persona import Persona
from bridge.assistant.progress import Progress


def setup(bridge: Bridge) -> None:
    category = bridge.register_category("assistant", private=True)
    memory = bridge.keep("memory", lambda: Memory(category.player_db, bridge.log))
    bridge.on_unload(memory.finish_writing)
    knowledge = Knowledge(bridge)
    bridge.on_unload(knowledge.close)
    shared = memory, knowledge, Actions(bridge, category.global_db), Progress(bridge)
    for trigger in bridge.settings.triggers:
        bridge.trigger(trigger.prefix)(Persona(bridge, trigger, *shared).hear)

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
        return Reply.ok("Erased the conversations of ", Span(player.name, "yellow"), ".")
