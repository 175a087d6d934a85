"""The assistant as a plugin. It is set up again at each reload."""

from functools import partial

from bridge import Bridge, Effect, Reply, Rest, Sender, StoreError
from bridge.features.assistant.action_bar import ActionBars
from bridge.features.assistant.console import ask
from bridge.features.assistant.guide import welcome
from bridge.features.assistant.open_questions import OpenQuestions
from bridge.features.assistant.persona import ChatPersona
from bridge.features.assistant.preview import preview
from bridge.features.assistant.settings import TRIGGERS


def setup(bridge: Bridge) -> None:
    """Add a trigger for each persona, the welcome, and the `ai ask` and `ai forget` commands."""
    # Opened now, so that the conversations are private before anyone can read the store.
    pages = bridge.memory.pages
    action_bars = ActionBars(bridge)
    open_questions = bridge.keep("open questions", OpenQuestions)  # They outlast a reload.
    for trigger in TRIGGERS.of(bridge.settings):
        persona = ChatPersona(bridge, trigger, pages, action_bars, open_questions)
        register = bridge.trigger(*trigger.prefixes, is_public=trigger.public, voice=persona.voice)
        register(persona.handle)
    bridge.on_join(partial(welcome, bridge))
    bridge.command("ai ask <question>", "Ask the AI a question", Effect.SHOW, question=Rest())(
        partial(ask, bridge)
    )
    bridge.command(
        "knowledge preview <question>",
        "Show how a question would be answered, without using a model",
        Effect.SHOW,
        question=Rest(),
    )(partial(preview, bridge))

    @bridge.command(
        "ai forget <player>", "Erase a player's conversations and logged questions", Effect.RISKY
    )
    async def forget_anyone(sender: Sender, name_or_uuid: str) -> Reply:
        player = await bridge.find_player(name_or_uuid)
        try:
            await bridge.forget(player)
        except StoreError as error:
            return Reply.error(str(error))
        return Reply.say("Erased the conversations of {player}.", player=player.name)
