"""The rules for answers that need no model: which questions may get one, and how often."""

import asyncio
from weakref import WeakValueDictionary

from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.conversations.personas import Voice
from bridge.conversations.question import Question
from bridge.host import Host
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Limit, counted_apart

MOST_LOOK_UPS_IN_A_ROW = 20
"""Limit: The questions that one player may ask in five seconds, instant answers included. Further
questions are refused, unless the persona has no cooldown."""

_LOOK_UP_SECONDS = 5
_NO_MODEL_CAN_ANSWER = (
    AiErrorKind.NO_MODELS,
    AiErrorKind.ALL_FAILED,
    AiErrorKind.RATE_LIMITED,
    AiErrorKind.QUEUE_FULL,
)


class Turns:
    """Lets each player's questions to a persona be looked up one at a time, in order.

    Otherwise a quick question could take the cool-down from the one before it, or miss it in the
    history, and one player's flood could hold up everyone. Get it with `host.shared(Turns)`.
    """

    def __init__(self, _host: Host) -> None:
        self._locks = WeakValueDictionary[tuple[str, str], asyncio.Lock]()

    def of(self, voice: Voice, question: Question) -> asyncio.Lock:
        """Return the lock to hold while a question is looked up."""
        return self._locks.setdefault((voice.source, question.player_uuid), asyncio.Lock())


def may_be_instant(voice: Voice, question: Question) -> bool:
    """Return True if the server's files may answer a question in place of a model."""
    return voice.instant and voice.knowledge and not question.schema


def wants_facts(voice: Voice, question: Question) -> bool:
    """Return True if the server's notes and files are to be searched for a question."""
    return voice.knowledge if question.knowledge is None else question.knowledge


def may_be_approved(voice: Voice, question: Question) -> bool:
    """Return True if an approved answer may be given as it stands, in place of a model's.

    An asker that gives a shape or instructions of its own wants more than that text.
    """
    has_own_demands = question.schema or question.system or question.messages
    return wants_facts(voice, question) and not has_own_demands


def limits_on_trying(voice: Voice) -> list[Limit]:
    """Return the limits on looking for an instant answer.

    They stop a flood, but unlike the cool-down they let a player click through several cards.
    """
    return [
        limit._replace(most=MOST_LOOK_UPS_IN_A_ROW, seconds=min(limit.seconds, _LOOK_UP_SECONDS))
        for limit in counted_apart(voice.limits, "look-ups")
        if limit.seconds
    ]


def take_public_turn(voice: Voice, ledger: Ledger) -> bool:
    """Count a card that everyone is to see, or return False if the player has shown too many.

    Such cards have the persona's cool-down and daily limits, but on accounts of their own.
    """
    limits = [limit for limit in voice.limits if limit.unit == "requests"]
    try:
        ledger.spend(counted_apart(limits, "cards"))
    except LimitError:
        return False
    return True


def leaves_no_model(error: AiError | LimitError, voice: Voice, ledger: Ledger) -> bool:
    """Return True if an error means that no model will answer. After a cool-down, one will."""
    if isinstance(error, AiError):
        return error.kind in _NO_MODEL_CAN_ANSWER
    daily_limits = (limit for limit in voice.limits if limit.seconds is None)
    return bool(error.used_up) or any(map(ledger.wait, daily_limits))
