"""Looks up names and other text in the packs' language files."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.content.things import (
    Registry,
    id_of,
    make_thing,
    mod_of,
    registry_of,
    variety_of,
    with_variety,
    without_variety,
)

MAX_ITEM_NAME_LENGTH = 80
"""Limit: The name of an item. A longer name is cut."""

ENGLISH = "en_us"
RUSSIAN = "ru_ru"
JAPANESE = "ja_jp"

# What a name's key starts with in each registry, in the order that they are tried.
_KEY_PREFIXES = {
    Registry.ITEM: ("item", "block"),
    Registry.BLOCK: ("block",),
    Registry.FLUID: ("fluid_type", "fluid", "block"),
    Registry.CHEMICAL: ("chemical",),
    Registry.ENTITY: ("entity",),
    Registry.BIOME: ("biome",),
    Registry.ENCHANTMENT: ("enchantment",),
    Registry.EFFECT: ("effect",),
}
_NAME_KEY = re.compile(r"(\w+)\.([a-z0-9_-]+)\.([a-z0-9_]+)")
_POTION_KEY = re.compile(r"item\.minecraft\.((?:\w+_)?potion)\.effect\.([a-z0-9_]+)")
_POTION = re.compile(r"[^:]+:(?:(long|strong)_)?(.+)")
_POTION_STRENGTHS = {"long": " (extended)", "strong": " (stronger)", None: ""}
_PLACEHOLDER = re.compile(r"%(?:(\d+)\$)?([sd%])")


class Names:
    """The names of things, and any other text, in each language that the packs have."""

    def __init__(self, words: Mapping[str, dict[str, str]]) -> None:
        self.words = words
        """The translations, by language and then by key."""
        self._english = words[ENGLISH]

    def has(self, thing: str) -> bool:
        """Return True if a language file gives the thing an English name."""
        return self._key(thing) in self._english

    def english(self, thing: str) -> str:
        """Return a thing's English name, or else one that is made from its id."""
        text = self._english.get(self._key(thing))
        is_plain_item = registry_of(thing) is Registry.ITEM and not variety_of(thing)
        if text and is_plain_item and self._items_by_name[mod_of(thing), text] > 1:
            text = _told_apart(text, id_of(thing))
        return self._name(thing, text)

    def of(self, thing: str) -> dict[str, str]:
        """Return a thing's name in each language that has one, English first."""
        key = self._key(thing)
        translated = {
            language: self._name(thing, words[key])
            for language, words in self.words.items()
            if words.get(key) and words[key] != self._english.get(key)
        }
        return {ENGLISH: self.english(thing)} | translated

    def translation_key(self, thing: str) -> str | None:
        """Return the key by which a player's game can name a thing.

        There is none if the key's text alone does not tell the thing apart, as with music discs.
        """
        key = self._key(thing)
        return key if self._english.get(key) == self.english(thing) else None

    def named(self, registry: Registry) -> Iterator[str]:
        """Yield each thing of a registry that seems to have an English name.

        A key proves little: mods also keep other text under keys that look like these.
        """
        prefixes = set(_KEY_PREFIXES[registry])
        if registry is Registry.FLUID:
            prefixes.remove("block")
        for key in self._english:
            found = _NAME_KEY.fullmatch(key)
            if found and found[1] in prefixes:
                yield make_thing(f"{found[2]}:{found[3]}", registry)

    def potions(self) -> Iterator[str]:
        """Yield each kind of potion that has an English name, to drink and to throw."""
        for found in filter(None, map(_POTION_KEY.fullmatch, self._english)):
            yield with_variety(make_thing(found[1]), found[2])

    def text(self, key: str, language: str = ENGLISH) -> str | None:
        """Return a key's text in a language, or else in English, or else None."""
        return self.words.get(language, {}).get(key) or self._english.get(key)

    def component(self, part: Any, language: str = ENGLISH) -> str:
        """Return the plain text of a JSON text component, in a language."""
        if isinstance(part, list):
            return "".join(self.component(one, language) for one in part)
        if not isinstance(part, dict):
            return str(part)
        text = str(part.get("text", ""))
        if key := part.get("translate"):
            arguments = [self.component(one, language) for one in part.get("with", ())]
            template = self.text(key, language) or str(part.get("fallback", key))
            text = _fill_in(template, arguments)
        return text + self.component(part.get("extra", ""), language)

    @functools.cached_property
    def _items_by_name(self) -> Counter[tuple[str, str]]:
        """How many items have each English name, by mod and name. Read it after all the packs."""
        items = set(self.named(Registry.ITEM))
        return Counter((mod_of(item), self._english[self._key(item)]) for item in items)

    def _key(self, thing: str) -> str:
        """Return the key of a thing's name. An item's own name overrides its block's."""
        dotted = re.sub("[:/]", ".", id_of(thing))
        if potion := _POTION.fullmatch(variety_of(thing)):
            item = dotted if registry_of(thing) is Registry.ITEM else "minecraft.potion"
            own_key = f"item.{item}.{potion[2]}"  # This form is for what is not a potion.
            return own_key if own_key in self._english else f"item.{item}.effect.{potion[2]}"
        keys = [f"{prefix}.{dotted}" for prefix in _KEY_PREFIXES[registry_of(thing)]]
        return next((key for key in keys if key in self._english), keys[0])

    def _name(self, thing: str, text: str | None) -> str:
        """Return the name to show for a thing, given its text in a language file, if any."""
        if text and "%s" in text:  # Only the mod's code knows what goes there.
            text = None
        if potion := _POTION.fullmatch(variety_of(thing)):
            text = text or f"{self.english(without_variety(thing))} ({plain_name(potion[2])})"
            text += _POTION_STRENGTHS[potion[1]]
        return plain_line(text or plain_name(id_of(thing)), MAX_ITEM_NAME_LENGTH)


def _told_apart(name: str, item_id: str) -> str:
    """Return a name that several items share, with the words of the id that say which it is.

    Every smithing template is called "Smithing Template", and every disc "Music Disc".
    """
    from_id = plain_name(item_id)
    name_words = name.title().split()
    more_words = [word for word in from_id.split() if word not in name_words]
    if not more_words:
        return name
    if set(name_words) <= set(from_id.split()):
        return from_id
    return f"{name} ({' '.join(more_words)})"


def _fill_in(template: str, arguments: list[str]) -> str:
    """Put arguments into a translation's `%s` and `%1$s`. A missing one is left empty."""
    in_order = iter(arguments)

    def argument(found: re.Match[str]) -> str:
        if found[2] == "%":
            return "%"
        if found[1]:
            return "".join(arguments[int(found[1]) - 1 : int(found[1])])
        return next(in_order, "")

    return _PLACEHOLDER.sub(argument, template)
