"""Recognises the words that start a look-up, such as `recipe`, in every language at once."""

import functools
import re
from enum import StrEnum

from bridge.common.i18n import N_, languages, spellings
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.terms import folded


class Shortcut(StrEnum):
    """A word that a player types after a prefix, and before an item's name or a question.

    If no item has that name, as in "where is spawn?", the text is an ordinary question.
    """

    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    RECIPE = N_("recipe, recipes")
    """Shows the usual recipe for an item, and a few other ways to make it."""
    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    USES = N_("uses")
    """Shows what is made with an item."""
    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    WHERE = N_("where")
    """Shows the ores, drops, chests and trades that give an item."""
    # NOTE: The words that a player may type before an item's name, with ", " between. The first is
    # shown.
    PLAN = N_("plan")
    """Shows a crafting plan. A count may come before the item, as in `4 pistons` or `2 stacks of
    torches`. A stack counts as 64.
    """
    # NOTE: The words that a player may type before a question that is to go to the model, with
    # ", " between. The first is shown.
    ASK = N_("ask")
    """Sends the question to a model, even if it has an instant answer."""

    def typed_after(self, prefix: str, rest: str = "") -> str:
        """Return the line to type, such as `!ai recipe piston`, in the reader's language."""
        return f"{prefix} {spellings(self)[0]} {rest}"


LOOK_UPS = {
    Shortcut.RECIPE: LookUp.MAKE,
    Shortcut.USES: LookUp.USES,
    Shortcut.WHERE: LookUp.WHERE,
    Shortcut.PLAN: LookUp.PLAN,
}

_FIRST_WORD = re.compile(r"\s*(\w+)(?:[\s:：、]+|$)(.*)", re.DOTALL)


def read_shortcut(text: str) -> tuple[Shortcut | None, str]:
    """Return the shortcut that the text starts with and the rest, or else None and all the text."""
    found = _FIRST_WORD.fullmatch(text)
    shortcut = _shortcuts().get(folded(found[1])) if found else None
    return (shortcut, found[2]) if found and shortcut else (None, text)


@functools.cache
def _shortcuts() -> dict[str, Shortcut]:
    """Return each shortcut by every spelling that it has in any language."""
    return {
        folded(word): shortcut
        for code in languages()
        for shortcut in Shortcut
        for word in spellings(shortcut, code)
    }
