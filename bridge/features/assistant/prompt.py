"""Puts a persona's prompt in the order that lets a model reuse most of it from its cache."""

import re
from typing import NamedTuple

from bridge import Bridge, Facts, Player
from bridge.features.assistant import game_tools

# A shorter system prompt is quick to read again, so its placeholders are filled in.
_WORTH_CACHING_LENGTH = 1000
_PLACEHOLDER = re.compile(r"\{\s*(\w+)\s*}")
_STAND_INS = {
    "player": "<player's name>",
    "dimension": "<player's dimension>",
    "time": "<time of day>",
}


class Prompt(NamedTuple):
    system: str
    """What is the same for every question."""
    question: str
    """The last message: what is true only of this question, and then the question itself."""


async def build_prompt(
    bridge: Bridge, persona: str, player: Player | None, facts: Facts, question: str
) -> Prompt:
    """Build the prompt, with the whole persona in the system message.

    In a long one, `{player}` and the like get stand-ins, whose values go with the question.
    """
    values: dict[str, str] = {}

    def stand_in(placeholder: re.Match[str]) -> str:
        if name := _STAND_INS.get(placeholder[1].lower()):
            values[name] = f"{name} is {placeholder[0]}"
        return name or placeholder[0]

    if len(persona) + len(facts.shared_prompt) < _WORTH_CACHING_LENGTH:
        persona = await game_tools.fill_in(persona, bridge, player)
    else:
        persona = _PLACEHOLDER.sub(stand_in, persona)
    filled = await game_tools.fill_in("\n".join(values.values()), bridge, player)
    system = f"{persona.strip()}\n\n{facts.shared_prompt}".strip()
    return Prompt(system, facts.with_question(question, filled))
