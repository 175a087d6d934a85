"""`dbwapi ai ask`: the first persona, with no player and no memory."""

from bridge import Account, Bridge, Facts, Limit, Markdown, Reply, Sender, Span, Trigger
from bridge.common.i18n import N_, _
from bridge.features.assistant.limits import server_limits
from bridge.features.assistant.prompt import build_prompt
from bridge.features.assistant.settings import TRIGGERS

MAX_ASKS_THROUGH_LOG = 10

_NO_MORE = N_("That is enough questions from here for today. Use dbwapi ai ask in a shell.")


async def ask(bridge: Bridge, sender: Sender, question: str) -> Reply:
    trigger: Trigger = (TRIGGERS.of(bridge.settings) or TRIGGERS.default)[0]
    bridge.check_may_ask()
    if sender.channel.is_through_log:  # Forged lines must not use up the models' day.
        await bridge.spend(Limit(Account("ai ask:log"), MAX_ASKS_THROUGH_LOG, _NO_MORE))
    was_cut = list[bool]()
    with bridge.reserve(*server_limits(trigger)) as reservation:
        facts = await bridge.look_up(question) if trigger.knowledge else Facts()
        prompt = await build_prompt(bridge, trigger.system, None, facts, question)
        text = await bridge.request_ai(
            prompt.question,
            system=prompt.system,
            optional_text=facts.optional_text,
            model=[name for name in trigger.models if bridge.has_model(name)],
            failover=not trigger.only_models,
            tools=facts.tools + bridge.tools_for(None) if trigger.tools else [],
            on_cut=lambda: was_cut.append(True),
            reservation=reservation,
        )
    cut = [Span(" " + _("[The answer was cut off.]"), "red")] * len(was_cut)
    data = {"text": text, "sources": facts.sources(text)}
    return Reply.ok(Markdown(text), *cut, *facts.footer(text), data=data)
