"""Puts a persona's prompt in the order that lets a model reuse most of it from its cache."""

import re
from typing import NamedTuple

from bridge import Bridge, Facts, Player
from bridge.features.assistant import game_tools

# A shorter system prompt is quick to read again, so its persona is left in one piece.
_WORTH_CACHING_LENGTH = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。！？\n])")


class Prompt(NamedTuple):
    system: str
    """What is the same for every question."""
    question: str
    """The last message: what is true only of this question, and then the question itself."""


async def build_prompt(
    bridge: Bridge, persona: str, player: Player | None, facts: Facts, question: str
) -> Prompt:
    """Build the prompt, moving the persona's sentences with `{player}` and the like to its end."""
    fixed = changing = ""
    if len(persona) + len(facts.shared_prompt) < _WORTH_CACHING_LENGTH:
        fixed = await game_tools.fill_in(persona, bridge, player)
    else:
        for sentence in _SENTENCE_END.split(persona):
            filled = await game_tools.fill_in(sentence, bridge, player)
            if filled == sentence:
                fixed += sentence
            else:
                changing += filled
    system = f"{fixed.strip()}\n\n{facts.shared_prompt}".strip()
    return Prompt(system, facts.with_question(question, changing.strip()))
