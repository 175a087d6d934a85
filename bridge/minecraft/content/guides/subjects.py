"""Works out which items a page is about, and which mod it belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import Registry, mod_of

_ITEM_ID = re.compile(r"[a-z0-9_.-]+:[a-z0-9_./-]+")
_WORDS_IN_TITLE = 12


class Subjects:
    """Finds mods' items by their ids and by their English names.

    The game's own items are left out. A mod's page that shows one is not about it.
    """

    def __init__(self, content: Content) -> None:
        self._mods = content.layers.mods
        self._items = {
            item for item in content.names.named(Registry.ITEM) if mod_of(item) != "minecraft"
        }
        self._by_name = defaultdict[tuple[str, tuple[str, ...]], list[str]](list)
        for item in sorted(self._items):
            self._by_name[mod_of(item), _singular_words(content.names.english(item))].append(item)

    def mod_name(self, mod: str) -> str:
        """Return the name of a mod, or else one that is made from its id."""
        return self._mods[mod].name if mod in self._mods else plain_name(mod)

    def items(self, ids: Iterable[object]) -> tuple[str, ...]:
        """Return the items among some values. A count or components may follow an id."""
        matches = (_ITEM_ID.match(value) for value in ids if isinstance(value, str))
        return tuple(dict.fromkeys(m[0] for m in matches if m and m[0] in self._items))

    def called(self, mod: str, title: str) -> list[str]:
        """Return a mod's items whose name is the title, in the singular or the plural."""
        return self._by_name.get((mod, _singular_words(title)), [])

    def named_in(self, mod: str, title: str) -> list[str]:
        """Return a mod's items with the longest name that is a part of the title."""
        words = _singular_words(title)[:_WORDS_IN_TITLE]
        for length in range(len(words), 0, -1):
            for start in range(len(words) - length + 1):
                if items := self._by_name.get((mod, words[start : start + length])):
                    return items
        return []


def _singular_words(name: str) -> tuple[str, ...]:
    """Return the words of a name in lower case, without "the" and without plural endings."""
    words = re.findall(r"\w+", name.lower())
    return tuple(re.sub(r"e?s?$", "", word) for word in words if word != "the")
