"""`dbwapi ai ask`: asks the first persona, with no player and no history."""

from bridge import Account, AiError, Bridge, BridgeError, Limit, Markdown, Reply, Sender
from bridge.common.i18n import N_
from bridge.features.assistant.persona import cut_off_note, voice_of
from bridge.features.assistant.settings import TRIGGERS

MAX_ASKS_THROUGH_LOG = 10
"""Limit: The uses of `ai ask` in one day from the game or the server console. Further uses are
refused, but a terminal still works."""

# `ai usage` lists an admin's questions under this name, apart from the players'.
_SOURCE = "assistant"
_NO_MORE = N_(
    "Today's limit for ai ask in the game and the server console is reached. Run "
    "dbwapi ai ask in a terminal instead."
)


async def ask(bridge: Bridge, sender: Sender, question: str) -> Reply:
    """Answer an admin's question."""
    trigger = (TRIGGERS.of(bridge.settings) or TRIGGERS.default)[0]
    if sender.channel.is_through_log:  # Forged lines must not use up the models' day.
        bridge.check_may_ask()  # A question that a pause refuses is not counted.
        await bridge.spend(Limit(Account("ai ask:log"), MAX_ASKS_THROUGH_LOG, _NO_MORE))
    voice = voice_of(trigger, None)._replace(source=_SOURCE, instant=trigger.instant)
    tools = bridge.tools_for(None) if trigger.tools else []
    answer = bridge.ask(voice, question, tools=tools)
    try:
        await answer
    except BridgeError as error:
        if not answer.closest:
            raise
        kind = f"{error.kind}: " if isinstance(error, AiError) else ""
        return Reply.error(f"{kind}{error}").line(*answer.closest.body)
    data = {"text": answer.text, "sources": answer.sources}
    if answer.card:
        return Reply.ok(*answer.card.body, *answer.card.link_line, data=data)
    note = [cut_off_note()] if answer.is_cut else []
    return Reply.ok(Markdown(answer.text), *note, *answer.footer, data=data)
