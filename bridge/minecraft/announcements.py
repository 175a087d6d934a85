"""Reads a death or an advancement out of a line, by the templates in the server's language."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bridge.common.player import Player
from bridge.events import Advancement, Death

MAX_ANNOUNCEMENT_LENGTH = 1000
MOST_TEMPLATES = 20_000

_KEY = re.compile(
    r"death\.(?:attack\.(?P<cause>.+?)(?:\.player|\.item|\.message)*|(?P<fell>fell)\..+)"
    r"|chat\.type\.advancement\.(?P<kind>task|goal|challenge)"
)
_PLACE = re.compile(r"%(?:([1-9])\$)?s")
_PLAYER, _KILLER, _ITEM = 1, 2, 3
_TITLE = _KILLER


class Announcement(NamedTuple):
    message: str
    keys: list[str]
    """Several can have the same words."""
    names: dict[int, str]
    """By the number of their place in the template."""

    def as_event(self, online: Mapping[str, Player]) -> Death | Advancement | None:
        """Return None unless it is about a player. `online` is by the name that is shown."""
        player = online.get(self.names[_PLAYER])
        first = next(iter(self.names.values()))
        # Else `[Steve] killed Alex` might be a /say.
        if not player or (self.message.startswith(first) and first not in online):
            return None
        keys = [*filter(None, map(_KEY.fullmatch, self.keys))]
        if kind := keys[0]["kind"]:
            return Advancement(player, _unbracketed(self.names.get(_TITLE)) or "", kind)
        killer, causes = self.names.get(_KILLER), [key["cause"] or "fall" for key in keys]
        cause = min(causes, key=lambda cause: (cause == "player") != (killer in online))
        item = _unbracketed(self.names.get(_ITEM))
        return Death(player, cause, killer, item, self.message, online.get(killer or ""))


class _Template(NamedTuple):
    words: list[str]
    """Before, between and after its places."""
    places: list[int]
    keys: list[str]


class Announcements:
    def __init__(self, templates: Mapping[str, str]) -> None:
        keys = defaultdict(list)
        for key, text in templates.items():
            keys[text].append(key)
        found = filter(None, (_template(text, own) for text, own in keys.items()))
        self._templates = sorted(found, key=lambda template: -len("".join(template.words)))

    def readings(self, message: str) -> Iterator[Announcement]:
        """Yield what the whole message could be, by the longest template first."""
        for words, places, keys in self._templates:
            if len(message) <= MAX_ANNOUNCEMENT_LENGTH and all(word in message for word in words):
                pattern = "(.+?)".join(map(re.escape, words))
                if found := re.fullmatch(pattern, message):
                    yield Announcement(
                        message, keys, dict(zip(places, found.groups(), strict=True))
                    )


def templates_in(language: Mapping[str, str]) -> dict[str, str]:
    fitting = (
        (key, text)
        for key, text in language.items()
        if _KEY.fullmatch(key) and len(key + text) <= MAX_ANNOUNCEMENT_LENGTH
    )
    return dict(itertools.islice(fitting, MOST_TEMPLATES))


def _template(text: str, keys: list[str]) -> _Template | None:
    """Return None for one that names no player, or that any line would fit."""
    pieces, unnumbered = _PLACE.split(text), itertools.count(1)
    words = [word.replace("%%", "%") for word in pieces[::2]]
    places = [int(number or next(unnumbered)) for number in pieces[1::2]]
    has_words = any(character.isalpha() for word in words for character in word)
    is_usable = has_words and _PLAYER in places and len(places) <= _ITEM and all(words[1:-1])
    return _Template(words, places, keys) if is_usable else None


def _unbracketed(name: str | None) -> str | None:
    return name[1:-1] if name and name.startswith("[") and name.endswith("]") else name
