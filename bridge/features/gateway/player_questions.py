"""Answers for a player on another server, under this bridge's mutes and daily limits.

A question counts once, however many tool rounds and retries it takes, and does not count if no
model takes it. All of its model tokens count. Each player takes their own turn in the AI queue, so
the players of a busy server do not share one turn.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from cachetools import TTLCache

from bridge.ai.messages import Completion, Message
from bridge.ai.providers.hub import Identity
from bridge.conversations.personas import Personas
from bridge.conversations.rounds import SCHEMA_TRIES, count_corrections
from bridge.features.gateway.visitors import Visitors
from bridge.host import Host
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Asker

MAX_OPEN_QUESTIONS = 4096
"""Limit: The number of players' questions that a hub remembers, so that it counts each only once.
The oldest question is forgotten."""
MAX_REQUESTS_A_QUESTION = 16  # A bridge sends up to 12, with tool rounds and retries.
"""Limit: The number of requests that a hub counts as one question of a player. The next request
counts as a new question."""
LONGEST_PAUSE_IN_A_QUESTION_SECONDS = 600
"""Limit: The pause between two requests of one question to a hub. The next request counts as a new
question."""

Ask = Callable[[Reservation], Awaitable[Completion]]


@dataclass
class _Question:
    """A question, and what it has been given so far."""

    reservation: Reservation
    requests: int = 0
    answers: int = 0
    """How many of the replies were in words, with no tool call."""

    def covers(self, messages: Sequence[Message]) -> bool:
        """Return True if one more request can be part of this question.

        An answer ends a question, unless the model is told that it had the wrong shape. So a
        client cannot get a second answer for free by sending the same id again.
        """
        corrections = min(count_corrections(messages), SCHEMA_TRIES - 1)
        return self.requests < MAX_REQUESTS_A_QUESTION and self.answers <= corrections

    async def send(self, ask: Ask) -> Completion:
        """Make one request, and count it and its answer."""
        self.requests += 1
        completion = await ask(self.reservation)
        if not completion.tool_calls:
            self.answers += 1
        return completion


class PlayerQuestions:
    """Counts each question once, however many requests it takes. Get it with `host.shared`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._counted = TTLCache[tuple[str, Identity], _Question](
            MAX_OPEN_QUESTIONS, LONGEST_PAUSE_IN_A_QUESTION_SECONDS
        )

    async def answer(
        self, source: str, identity: Identity, messages: Sequence[Message], ask: Ask
    ) -> Completion:
        """Run `ask` with the reservation of the request's question, which may be a new one.

        Raises AiError if the player is muted, and LimitError past one of their daily limits.
        """
        host, key = self._host, (source, identity)
        player = host.shared(Visitors).add(identity.player)
        host.ai.gate.check(player.uuid)
        # It is taken out while in use, so that requests side by side are counted one by one.
        question = self._counted.pop(key, None)
        if question and question.covers(messages):
            try:
                return await question.send(ask)
            finally:
                self._counted[key] = question
        limits = await host.shared(Personas).visitor_limits(identity.persona, player)
        with host.ledger.reserve(Asker(source, player.uuid, player.name), limits) as reservation:
            question = _Question(reservation)
            try:
                return await question.send(ask)
            finally:
                if identity.question_id and host.ledger.is_settled(reservation):
                    self._counted[key] = question
