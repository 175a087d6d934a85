"""The rules for answers that need no model: which questions may get one, and how often."""

from dataclasses import replace

from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.conversations.personas import Voice
from bridge.conversations.question import Question
from bridge.knowledge.question.commands import Command, read_command
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Limit, rates_apart

MOST_LOOK_UPS_IN_A_ROW = 20

_LOOK_UP_SECONDS = 5
_NO_MODEL_CAN_ANSWER = (
    AiErrorKind.NO_MODELS,
    AiErrorKind.ALL_FAILED,
    AiErrorKind.RATE_LIMITED,
    AiErrorKind.QUEUE_FULL,
)


def may_be_instant(voice: Voice, question: Question) -> bool:
    """Return True if the server's files may answer a question in place of a model."""
    return voice.instant and voice.knowledge and not question.schema


def sent_to_model(question: Question) -> Question | None:
    """Return the question without the `ask` by which a player chooses the model, if it has that."""
    command, rest = read_command(question.text)
    return replace(question, text=rest) if command is Command.ASK and rest else None


def limits_on_trying(voice: Voice) -> list[Limit]:
    """Return the limits on looking for an instant answer.

    They stop a flood, but unlike the cool-down they let a player click through several cards.
    """
    return [
        limit._replace(most=MOST_LOOK_UPS_IN_A_ROW, seconds=min(limit.seconds, _LOOK_UP_SECONDS))
        for limit in rates_apart(voice.limits, "look-ups")
        if limit.seconds
    ]


def limits_on_showing(voice: Voice) -> list[Limit]:
    """Return the limits on instant answers. A public one fills everyone's chat, so it has some."""
    return rates_apart(voice.limits, "cards") if voice.is_public else []


def leaves_no_model(error: AiError | LimitError, voice: Voice, ledger: Ledger) -> bool:
    """Return True if an error means that no model will answer. After a cool-down, one will."""
    if isinstance(error, AiError):
        return error.kind in _NO_MODEL_CAN_ANSWER
    return any(ledger.wait(limit) for limit in voice.limits if limit.seconds is None)
