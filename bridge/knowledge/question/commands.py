"""Recognises the words that start a look-up, such as `recipe`, in every language at once."""

import functools
import re
from enum import StrEnum

from bridge.common.i18n import N_, languages, spellings
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.terms import folded


class Command(StrEnum):
    """A word that a player types after a prefix, and before a name or a question."""

    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    RECIPE = N_("recipe, recipes")
    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    USES = N_("uses")
    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    WHERE = N_("where")
    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    PLAN = N_("plan")
    # NOTE: The words that a player may type before a question that is to go to the model, with
    # ", " between. The first is shown.
    ASK = N_("ask")

    def typed_after(self, prefix: str, rest: str = "") -> str:
        """Return the line to type, such as `!ai recipe piston`, in the reader's language."""
        return f"{prefix} {spellings(self)[0]} {rest}"


LOOK_UPS = {
    Command.RECIPE: LookUp.MAKE,
    Command.USES: LookUp.USES,
    Command.WHERE: LookUp.WHERE,
    Command.PLAN: LookUp.PLAN,
}

_FIRST_WORD = re.compile(r"\s*(\w+)(?:[\s:：、]+|$)(.*)", re.DOTALL)


def read_command(text: str) -> tuple[Command | None, str]:
    """Return the command that the text starts with and the rest, or else None and all the text."""
    found = _FIRST_WORD.fullmatch(text)
    command = _commands().get(folded(found[1])) if found else None
    return (command, found[2]) if found and command else (None, text)


@functools.cache
def _commands() -> dict[str, Command]:
    """Return each command by every spelling that it has in any language."""
    return {
        folded(word): command
        for code in languages()
        for command in Command
        for word in spellings(command, code)
    }
