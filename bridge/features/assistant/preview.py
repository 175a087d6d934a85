"""`dbwapi knowledge preview`: shows what a question would get, with no model and at no cost."""

from bridge import Answer, Bridge, Reply, Sender, Span
from bridge.features.assistant.persona import voice_of
from bridge.features.assistant.settings import TRIGGERS


async def preview(bridge: Bridge, sender: Sender, question: str) -> Reply:
    """Show the first persona's approved or instant answer, or else the facts for its model."""
    trigger = (TRIGGERS.of(bridge.settings) or TRIGGERS.default)[0]
    voice = voice_of(trigger, None)._replace(instant=trigger.instant)
    answer = await bridge.ask(voice, question).preview()
    data, facts = _as_data(answer), answer.facts
    if answer.card:
        if answer.approved:
            reply = Reply.say("This question gets an approved answer, without a model:", data=data)
        else:
            reply = Reply.say(
                "This question gets an instant answer from the server's files, without a model:",
                data=data,
            )
        return reply.line(*answer.card.body)
    if not (facts.overview or facts.passages):
        return Reply.say(
            "This question goes to a model, with no facts about this server.", data=data
        )
    reply = Reply.say("This question goes to a model, with these facts:", data=data)
    for passage in facts.passages:
        reply = reply.line(Span(passage.source, "yellow"))
        if not sender.channel.is_through_log:  # The texts would flood the chat.
            reply = reply.lines([f"  {line}"] for line in passage.text.splitlines())
    return reply.lines([Span(line, "gray")] for line in facts.overview)


def _as_data(answer: Answer) -> dict[str, object]:
    """Return what a question would get, as JSON data."""
    facts = answer.facts
    kind = "instant" if answer.card else "model"
    return {
        "kind": "approved" if answer.approved else kind,
        "text": answer.text if answer.card else None,
        "overview": facts.overview,
        "facts": [
            {"source": found.source, "text": found.text, "isApproved": found in facts.approved}
            for found in facts.passages
        ],
    }
