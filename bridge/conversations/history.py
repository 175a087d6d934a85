"""The earlier exchanges that go with one question, which may be erased while it is asked."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

from bridge.ai.messages import Message
from bridge.common.errors import ErasedError
from bridge.knowledge.facts import without_headings

T = TypeVar("T")
Exchange = tuple[str, str]
"""A question and its answer."""


@dataclass(eq=False)
class History:
    """The earlier exchanges that go with one question, and where its answer will be kept.

    Example:
        history: History = bridge.memory.begin(player.uuid, "diary")
    """

    owner: str
    """The UUID that names the file in the store."""
    key: str
    most_exchanges: int
    """How many exchanges are kept. It becomes 0 when the conversation is erased."""
    exchanges: list[Exchange]
    is_for_one_visit: bool
    """Whether it is held in memory only, until the player leaves."""
    asker_uuid: str = ""
    """The player who asks, who is not the owner if the conversation is shared."""
    is_answered: bool = False
    is_erased: bool = False
    """Whether someone asked for it to be erased, so that a private question must not be logged."""
    is_erased_by_admin: bool = False
    """Whether even a public question must not be logged."""
    is_void: bool = False
    """Whether the answer must not be shown: its player left, or erased it once it was written."""
    _interrupter: asyncio.Timeout | None = None

    @classmethod
    def empty(cls) -> Self:
        """Return the history of a question that belongs to no conversation."""
        return cls("", "", 0, [], is_for_one_visit=False)

    @property
    def questions(self) -> list[str]:
        """The questions, oldest first."""
        return [exchange[0] for exchange in self.exchanges]

    def as_messages(self, corrections: Mapping[str, str]) -> list[Message]:
        """Return the exchanges as messages for a model. `corrections` has answers by question."""
        messages: list[Message] = []
        for question, answer in self.exchanges:
            messages.append({"role": "user", "content": without_headings(question)})
            messages.append({"role": "assistant", "content": corrections.get(question, answer)})
        return messages

    def join(self, key: str, most_exchanges: int) -> None:
        """Name the conversation, and set how much of it is kept, unless it has been erased."""
        self.key = key
        if self.most_exchanges:
            self.most_exchanges = most_exchanges

    async def unless_erased(self, work: Awaitable[T]) -> T:
        """Await work that sends the exchanges. If they are erased, stop and raise ErasedError."""
        # A history that is void from the start is empty, so the work is safe to finish.
        was_void = self.is_void
        interrupter = self._interrupter = asyncio.timeout(None)
        try:
            async with interrupter:
                result = await work
        except TimeoutError:
            if not interrupter.expired():
                raise
            raise ErasedError from None
        finally:
            self._interrupter = None
        if self.is_void and not was_void:
            raise ErasedError
        return result

    def erase(self, *, has_left: bool) -> None:
        """Drop the exchanges, because that was asked for, or because the player has left."""
        self.is_erased |= not has_left
        self.is_void |= has_left or self.is_answered
        must_stop = bool(self.exchanges) or has_left
        if must_stop and self._interrupter and not self._interrupter.expired():
            self._interrupter.reschedule(0)
        self.detach()

    def detach(self) -> None:
        """Drop the exchanges, and keep this question's answer out of the conversation."""
        self.exchanges = []
        self.most_exchanges = 0
