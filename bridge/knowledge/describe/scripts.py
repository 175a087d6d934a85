"""Tells a model what a pack's scripts do to an item."""

from typing import NamedTuple

from bridge.minecraft.content.scripts.changes import Change

_VIEWER = (
    "Tell the player to look it up in the in-game recipe viewer (JEI, EMI or REI). Do not answer "
    "from memory."
)
_IN_DOUBT = (
    "Call what is given the default recipe: this modpack's scripts may change some recipes that "
    "could not be identified."
)
_MAY_BE_MADE = Change.RECIPES | Change.PERHAPS_RECIPES | Change.ADDED | Change.PERHAPS_ADDED
_MAY_BE_USED = Change.USES | Change.PERHAPS_USES


class ScriptNote(NamedTuple):
    """What to say about the scripts, for one side of one item."""

    text: str = ""
    """Sentences for the model. If there are any, they replace "No recipe makes it" or the like."""
    warns_player: bool = False
    """Whether the item is affected, so that the answer gets a line that says so."""


def note_on_making(changes: Change, *, has_recipes: bool) -> ScriptNote:
    """Return the note on how an item is made. `has_recipes` says whether the catalog has any."""
    verb = "change" if Change.RECIPES in changes else "may change"
    is_withheld = bool(changes & (Change.RECIPES | Change.PERHAPS_RECIPES))
    if is_withheld and not has_recipes:
        text = f"This modpack's scripts {verb} how it is made, so no recipe is given. {_VIEWER}"
        return ScriptNote(text, warns_player=True)
    if is_withheld:
        text = (
            f"This modpack's scripts {verb} other recipes for it, perhaps the usual one, which are "
            "left out. Give none from memory: the in-game recipe viewer has them."
        )
        doubt = f" {_IN_DOUBT}" if Change.IN_DOUBT in changes else ""
        return ScriptNote(text + doubt, warns_player=True)
    if Change.ADDED in changes and not has_recipes:
        text = f"This modpack's scripts add a recipe for it, which is not known here. {_VIEWER}"
        return ScriptNote(text, warns_player=True)
    if Change.IN_DOUBT in changes and has_recipes:
        return ScriptNote(_IN_DOUBT)
    if Change.ADDED in changes:
        return ScriptNote("This modpack's scripts add other ways to make it, which are not shown.")
    if changes & _MAY_BE_MADE and not has_recipes:
        return ScriptNote(
            "The mods' files have no recipe for it, but this modpack's scripts may add one, which "
            "the in-game recipe viewer would show."
        )
    return ScriptNote()


def note_on_uses(changes: Change, *, has_uses: bool) -> ScriptNote:
    """Return the note on what an item is used for. `has_uses` says whether the catalog has any."""
    if not changes & _MAY_BE_USED:
        return ScriptNote()
    is_sure = Change.USES in changes
    start = f"This modpack's scripts {'change' if is_sure else 'may change'} what it is used for"
    if has_uses:
        return ScriptNote(f"{start}. The in-game recipe viewer has the full list.")
    return ScriptNote(f"{start}. {_VIEWER}", warns_player=is_sure)


def note_on_loot(changes: Change) -> ScriptNote:
    """Return the note on where an item is found, or on what a block or a mob drops."""
    if Change.LOOT not in changes:
        return ScriptNote()
    return ScriptNote(
        "This modpack's scripts change loot or trades that involve it, so the default drops and "
        "chances may not hold. Say so."
    )
