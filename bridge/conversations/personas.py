"""Personas: who answers a question, with which models, and within which limits."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from bridge.common.errors import InvalidError, UnknownModelError
from bridge.common.i18n import _, did_you_mean
from bridge.common.player import Player
from bridge.config.files import Config
from bridge.host import Host
from bridge.ledger.records import Limit
from bridge.text.spans import shorten


class Voice(NamedTuple):
    """A persona's prompt, models and limits, as they apply to one player.

    Example:
        sage = Voice("!sage", "You are a sage.", knowledge=True, memory=4)
    """

    source: str
    """The account that is charged, and the name of the history. Use your trigger's prefix."""
    system: str = ""
    """The system prompt. `{player}`, `{dimension}` and `{time}` in it are filled in."""
    models: Sequence[str] = ()
    """The models to try first."""
    failover: bool = True
    """Whether other models may be tried."""
    knowledge: bool = False
    """Whether the server's notes and files are searched for facts."""
    limits: Sequence[Limit] = ()
    """The Limits that each question counts towards."""
    can_search: bool = True
    """Whether, with `knowledge`, the model gets tools to search for more facts."""
    memory: int = 0
    """How many earlier questions and answers are sent with a Chat."""
    is_public: bool = False
    """Whether you will show the answer to everyone.

    Its history is then kept apart from the private one, and `ai log` keeps its text.
    """
    sees_items: bool = False
    """Whether, with `knowledge`, "what is this?" is about the item in the player's hand.

    Crafting plans then use their inventory too.
    """
    instant: bool = False
    """Whether, with `knowledge`, instant answers are given, with no model and outside `limits`."""


FindVoice = Callable[[Player | None], Awaitable[Voice]]
"""Returns the voice for a player. It raises DeniedError if they may not use the persona."""

Persona = Voice | FindVoice

FindLimits = Callable[[str, Player], Awaitable[Sequence[Limit]]]
"""Returns a player's own daily limits, given the prefix of the persona that they asked."""


async def _no_limits(_prefix: str, _player: Player) -> Sequence[Limit]:
    return ()


class Personas:
    """The personas that can be named by a prefix. Get it with `host.shared(Personas)`."""

    def __init__(self, _host: Host) -> None:
        self.by_prefix: Callable[[], Mapping[str, FindVoice]] = dict
        """Returns the personas by their case-folded prefixes. The plugins' registry sets it."""
        self.visitor_limits: FindLimits = _no_limits
        """Returns the limits of a player who asks from another server. The assistant sets it."""

    def find(self, prefix: str) -> FindVoice:
        """Return the persona with this prefix, or raise InvalidError."""
        if persona := self.by_prefix().get(prefix.strip().casefold()):
            return persona
        raise InvalidError(
            "There is no persona {name}. Name a persona by its prefix, such as !ai. {hint}",
            name=shorten(prefix, 40),
            hint=did_you_mean(prefix, self.by_prefix()),
        )


def conversation_key(voice: Voice) -> str:
    """Return the key of each player's conversation with a persona in chat.

    Public ones are kept apart, or making a persona public would reveal its private history.
    """
    return voice.source.casefold() + (" in public" if voice.is_public else "")


def model_ids_of(voice: Voice, config: Config) -> list[str]:
    """Return the ids of the voice's models, without those that are not set up.

    Raises UnknownModelError if that leaves none, and no other model may be tried.
    """
    if not voice.models:
        return []
    chat_ids = [model.id for model in config.chat_models]
    named = (model.id for name in voice.models for model in config.find_models(name))
    found = [model_id for model_id in named if model_id in chat_ids]
    # With no model at all, the usual error is better: it says how to add one.
    if chat_ids and not found and not voice.failover:
        raise UnknownModelError(
            _(
                "{source} may only use {models}, but no such chat model is set up. {hint}",
                source=voice.source,
                models=shorten(", ".join(voice.models), 200),
                hint=did_you_mean(voice.models[0], chat_ids, "model list"),
            )
        )
    return found
