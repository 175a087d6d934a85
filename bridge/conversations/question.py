"""A question as a front end puts it, and the event that tells how it ended."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from bridge.ai.messages import Message
from bridge.ai.schemas import Schema
from bridge.ai.tools import Tool
from bridge.common.player import Player
from bridge.conversations.answer import Answer
from bridge.conversations.memory import MOST_EXCHANGES
from bridge.knowledge.facts import Facts
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Limit

FindTools = Callable[[], Awaitable[Sequence[Tool]]]
AnswerKind = Literal["model", "instant", "approved"]


class ConversationId(NamedTuple):
    """Names one conversation, and says how it is kept."""

    player_uuid: str
    """Empty for a conversation that all players share."""
    key: str
    most_exchanges: int = MOST_EXCHANGES
    waits_for_disk: bool = False
    """Whether an answer waits until it is saved, however slow the disk is."""


@dataclass(frozen=True)
class ChatMessage:
    """A line that a player typed in chat."""

    player: Player
    """The Player who typed the line."""
    text: str
    """What the player typed after the prefix."""
    prefix: str
    """The prefix as the player typed it: `!ai`, or on Paper and Spigot perhaps `/ai`. Empty in
    `on_chat`."""
    heard_at: float = field(default_factory=time.monotonic, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Question:
    """What is asked, by whom, and with which options. The persona supplies the rest."""

    text: str
    player: Player | None = None
    chat: ChatMessage | None = None
    """The line that the player typed, if they did. Such a question goes in `ai log`, joins the
    persona's own conversation, and is asked again if that is erased while the player waits."""
    messages: Sequence[Message] = ()
    """Messages to send exactly as they are, in place of the text."""
    system: str = ""
    """More of the system prompt, to follow the persona's."""
    conversation: ConversationId | None = None
    knowledge: bool | None = None
    """Whether to search the server's notes and files. With None, the persona decides."""
    find_tools: FindTools | None = None
    """Returns the tools to offer. It may ask the server, so it is called only within the limits."""
    schema: Schema | None = None
    """The shape that the answer must have."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """More of the request body, such as `temperature`."""
    optional_text: Sequence[str] = ()
    """Passages of the prompt to leave out if it is too long for a model, most useful first."""
    is_fresh: bool = False
    """True for an answer that is not shared with an identical question."""
    request_limits: Sequence[Limit] = ()
    """Limits that count each request to a model. One question may take several."""
    reservation: Reservation | None = None
    """A reservation that the asker holds already, to use instead of the persona's limits."""

    @property
    def player_uuid(self) -> str:
        """The player's UUID, or an empty string if no player is asking."""
        return self.player.uuid if self.player else ""


class Origin(NamedTuple):
    """Where an answer came from, as far as that is known."""

    kind: AnswerKind | None = None
    model: str | None = None

    @classmethod
    def of(cls, answer: Answer) -> Self:
        """Return the origin of an answer, or of the card that is shown in its place."""
        if answer.completion:
            return cls("model", answer.model)
        if answer.approved:
            return cls("approved")
        return cls("instant") if answer.card or answer.closest else cls()

    @classmethod
    def of_reservation(cls, reservation: Reservation) -> Self:
        """Return the origin of an answer that a plugin asked for under its own reservation."""
        return cls("model", reservation.models[-1]) if reservation.models else cls()


class QuestionEnded(NamedTuple):
    """The event for a question from chat that was answered, failed, or was blocked."""

    chat: ChatMessage
    answer: str | None
    is_public: bool
    is_blocked: bool = False
    charges: Sequence[tuple[int, float]] = ()
    not_found: Mapping[str, str] = {}
    """The words that were searched for with no result, by their stems."""
    origin: Origin = Origin()

    @classmethod
    def of(
        cls,
        chat: ChatMessage,
        answer: str | None,
        charges: Sequence[tuple[int, float]],
        facts: Facts | None,
        *,
        is_public: bool,
        origin: Origin | None = None,
    ) -> Self:
        """Build the event from what the question cost and found. An answer of None is a failure."""
        not_found = facts.not_found(answer) if facts and answer else {}
        return cls(
            chat, answer, is_public, charges=charges, not_found=not_found, origin=origin or Origin()
        )
