"""Finds the mods that a question names, in full or by a short form."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bridge.knowledge.terms import folded
from bridge.minecraft.content.summary import Manifest

_WORDS_IN_A_NAME = 5
_WORDS_READ = 80
_WORD = re.compile(r"[^\W_]+")
# The usual short forms that are not a mod's initials, with the mod's id.
_SHORT_FORMS = {
    "mek": "mekanism", "meka": "mekanism", "mekanizm": "mekanism",
    "ae": "ae2", "applied": "ae2", "occult": "occultism", "ars": "ars_nouveau",
    "pnc": "pneumaticcraft", "eio": "enderio", "tinkers": "tconstruct", "farmers": "farmersdelight",
    "меканизм": "mekanism", "меканизме": "mekanism", "меканизма": "mekanism", "мек": "mekanism",
    "крейт": "create", "крейте": "create", "ае2": "ae2",
}  # fmt: skip
# Initials of two letters are often words, so they count only where a mod's name is likely.
_BEFORE_MOD = frozenset({"in", "from", "with", "the", "a", "an", "в", "из"})
_BEFORE_VERB = frozenset({"i", "u", "you", "we", "to", "can", "please", "pls"})
_COMMON_WORDS = frozenset(
    """
    am an as at be by do go hi if in is it me my no of oh ok on or so to up us we xp tp all and
    any are bed bow can egg end for get how ice its log map new not ore red rod saw the tin tnt
    use way who why you
    """.split()  # noqa: SIM905
)


class NamedMod(NamedTuple):
    """A mod that a question names."""

    mod: Manifest
    words: tuple[str, ...]
    """The words that name it."""


def find_mods(text: str, mods: Iterable[Manifest]) -> list[NamedMod]:
    """Return the mods that the text names. "How do I create a claim?" does not name Create."""
    mods = list(mods)
    by_initials = {_initials(mod.name): mod for mod in mods}
    by_name = {_squeezed(name): mod for mod in mods for name in _names(mod)}
    words = _WORD.findall(folded(text))[:_WORDS_READ]
    found = []
    at = 0
    while at < len(words):
        previous = words[at - 1] if at else ""
        named = _longest_name(words[at : at + _WORDS_IN_A_NAME], by_name)
        if not named and words[at] in by_initials and words[at] not in _COMMON_WORDS:
            is_likely = len(words[at]) > 2 or previous in _BEFORE_MOD or not previous
            named = NamedMod(by_initials[words[at]], (words[at],)) if is_likely else None
        if named and (len(named.words) > 1 or previous not in _BEFORE_VERB):
            found.append(named)
        at += len(named.words) if named else 1
    return found


def with_mod_ids(text: str, mods: Iterable[Manifest]) -> str:
    """Return the text with a mod's id for each name of several words, whose words are no topic."""
    for named in find_mods(text, mods):
        if len(named.words) > 1:
            text = named.mod.id.join(re.split(r"\W+".join(named.words), folded(text)))
    return text


def _longest_name(words: list[str], by_name: dict[str, Manifest]) -> NamedMod | None:
    """Return the mod that the most of the first words name."""
    for length in range(len(words), 0, -1):
        letters = "".join(words[:length])
        if letters in by_name and letters not in _COMMON_WORDS:
            return NamedMod(by_name[letters], tuple(words[:length]))
    return None


def _names(mod: Manifest) -> Iterator[str]:
    """Yield what a mod is called: its id, its name with and without a number, and short forms."""
    yield from (mod.id, mod.name, mod.name.rstrip("0123456789"))
    yield from (short for short, mod_id in _SHORT_FORMS.items() if mod_id == mod.id)


def _initials(name: str) -> str:
    """Return "fd" for "Farmer's Delight", and nothing for a name of one word."""
    words = folded(name).split()
    return "".join(word[0] for word in words) if len(words) > 1 else ""


def _squeezed(name: str) -> str:
    """Return a name in lower case, without spaces or punctuation."""
    return "".join(_WORD.findall(folded(name)))
