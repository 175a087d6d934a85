"""Builds the messages for a question, in the order that lets a model cache the most.

A local model reads only the part of a prompt that differs from the last one, and hosted providers
charge less for the part that does not. A question's own facts go in the last user message. Many
chat templates take one system message and put the tools after it, so a change at its end would take
the tools and the history out of the cache. Facts are never cut to raise the share that is cached.
"""

import logging
import re
from collections.abc import Collection

from bridge.ai.messages import Message, with_system
from bridge.common.errors import DeniedError, RconError
from bridge.common.player import Player
from bridge.conversations.history import History
from bridge.conversations.personas import Voice
from bridge.conversations.question import Question
from bridge.knowledge.facts import Facts
from bridge.minecraft.game import Game
from bridge.minecraft.queries import clock_time

log = logging.getLogger(__name__)

# A shorter system prompt is quick to read again, so its placeholders are filled in.
_WORTH_CACHING_LENGTH = 1000
_STAND_INS = {
    "player": "<player's name>",
    "dimension": "<player's dimension>",
    "time": "<time of day>",
}
_PLACEHOLDER = re.compile(rf"\{{\s*({'|'.join(_STAND_INS)})\s*}}", re.IGNORECASE | re.ASCII)
_UNKNOWN = "unknown"


async def build_messages(
    game: Game, voice: Voice, question: Question, history: History, facts: Facts
) -> list[Message]:
    """Return the system message, the history, and the question with its own facts.

    The system message starts with what is the same for every question. So in a long one,
    `{player}` and the like get stand-ins, and their values go with the question. The asker's
    own system prompt comes last, since a datapack may write that anew for each request.
    """
    values = await _values_for(voice.system, game, question.player, _STAND_INS)
    if "player" in values and not question.player:
        values["player"] = "an admin"  # This is usually `ai ask`, typed in a terminal.
    if len(voice.system) + len(facts.shared_prompt) < _WORTH_CACHING_LENGTH:
        persona, legend = _fill_in(voice.system, values), ""
    else:
        persona = _fill_in(voice.system, _STAND_INS)
        legend = "\n".join(f"{_STAND_INS[name]} is {value}" for name, value in values.items())
    system = "\n\n".join(filter(None, [persona.strip(), facts.shared_prompt, question.system]))
    asked = question.messages or [
        {"role": "user", "content": facts.with_question(question.text, legend)}
    ]
    return with_system([*history.as_messages(facts.corrections), *asked], system)


async def fill_placeholders(
    game: Game, text: str, player: Player | None, names: Collection[str] = _STAND_INS.keys()
) -> str:
    """Fill in `{player}`, `{dimension}` and `{time}`, or only those of them that `names` has.

    With no player, the name and the dimension are "unknown".
    """
    return _fill_in(text, await _values_for(text, game, player, names))


def _fill_in(template: str, values: dict[str, str]) -> str:
    """Replace each placeholder that has a value."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1].lower(), found[0]), template)


async def _values_for(
    template: str, game: Game, player: Player | None, names: Collection[str]
) -> dict[str, str]:
    """Return the value of each of these placeholders that the template uses."""
    used = dict.fromkeys(name.lower() for name in _PLACEHOLDER.findall(template))
    return {name: await _value_of(name, game, player) for name in used if name in names}


async def _value_of(placeholder: str, game: Game, player: Player | None) -> str:
    """Return a placeholder's value, or "unknown" if the server cannot give it."""
    if placeholder == "player":
        return player.name if player and player.name else _UNKNOWN
    try:
        if placeholder == "time":
            return clock_time(await game.time_of_day())
        dimension = await game.player_data(player, "Dimension") if player else None
    except DeniedError:  # This kind of server has no command for it.
        return _UNKNOWN
    except RconError as error:
        log.warning("%s", error)
        return _UNKNOWN
    return str(dimension or _UNKNOWN).removeprefix("minecraft:")
