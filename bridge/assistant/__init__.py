"""The assistant behind `[[triggers]]`: a built-in plugin, on the public API alone."""

from bridge import Bridge, Chat, Trigger


def setup(bridge: Bridge) -> None:
    for trigger in bridge.settings.triggers:

        async def answer(chat: Chat, trigger: Trigger = trigger) -> None:
            await chat.reply(await bridge.request_ai(chat.text, system=trigger.system))

        bridge.trigger(trigger.prefix)(answer)
