"""Parses deaths and advancements from log lines, with the templates of the server's language."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bridge.common.player import Player
from bridge.events import Advancement, Death

MAX_ANNOUNCEMENT_LENGTH = 1000
"""Limit: The length of a death or advancement message, or of its template. Plugins get no event for
a longer one."""
MOST_TEMPLATES = 20_000
"""Limit: The number of death and advancement templates that are read from a language file. The rest
are ignored."""

_KEY = re.compile(
    r"death\.(?:attack\.(?P<cause>.+?)(?:\.player|\.item|\.message)*|(?P<fell>fell)\..+)"
    r"|chat\.type\.advancement\.(?P<kind>task|goal|challenge)"
)
_PLACEHOLDER = re.compile(r"%(?:([1-9])\$)?s")
_PLAYER, _KILLER, _ITEM = 1, 2, 3
_TITLE = _KILLER


class Announcement(NamedTuple):
    """A message that matches a template, with the names that fill the placeholders."""

    message: str
    keys: list[str]
    """The template's translation keys. Several keys can have the same text."""
    names: dict[int, str]
    """The text in each placeholder, by the placeholder's number."""

    def as_event(self, online: Mapping[str, Player]) -> Death | Advancement | None:
        """Return the Death or Advancement, or None unless it is about an online player.

        `online` has the players by display name.
        """
        player = online.get(self.names[_PLAYER])
        first = next(iter(self.names.values()))
        # A name at the start must be a player's, since `[Steve] killed Alex` might be a /say.
        if not player or (self.message.startswith(first) and first not in online):
            return None
        matches = (_KEY.fullmatch(key) for key in self.keys)
        keys = [match for match in matches if match]
        if kind := keys[0]["kind"]:
            return Advancement(player, _unbracketed(self.names.get(_TITLE)) or "", kind)
        killer = self.names.get(_KILLER)
        causes = [key["cause"] or "fall" for key in keys]
        # Prefer the cause `player` if the killer is a player, and any other cause if not.
        fitting = (cause for cause in causes if (cause == "player") == (killer in online))
        cause = next(fitting, causes[0])
        item = _unbracketed(self.names.get(_ITEM))
        return Death(player, cause, killer, item, self.message, online.get(killer or ""))


class _Template(NamedTuple):
    """A translation such as `%1$s was slain by %2$s`, split at its placeholders."""

    words: list[str]
    """The text before, between and after the placeholders."""
    placeholders: list[int]
    keys: list[str]


class Announcements:
    """Matches messages against the templates of deaths and advancements."""

    def __init__(self, templates: Mapping[str, str]) -> None:
        keys = defaultdict(list)
        for key, text in templates.items():
            keys[text].append(key)
        parsed = (_parse_template(text, text_keys) for text, text_keys in keys.items())
        found = [template for template in parsed if template]
        self._templates = sorted(found, key=lambda template: -len("".join(template.words)))

    def readings(self, message: str) -> Iterator[Announcement]:
        """Yield a reading for each template that matches the whole message, longest first."""
        for words, placeholders, keys in self._templates:
            if len(message) <= MAX_ANNOUNCEMENT_LENGTH and all(word in message for word in words):
                pattern = "(.+?)".join(map(re.escape, words))
                if found := re.fullmatch(pattern, message):
                    yield Announcement(
                        message, keys, dict(zip(placeholders, found.groups(), strict=True))
                    )


def templates_in(language: Mapping[str, str]) -> dict[str, str]:
    """Return the death and advancement templates of a language file, by key."""
    fitting = (
        (key, text)
        for key, text in language.items()
        if _KEY.fullmatch(key) and len(key + text) <= MAX_ANNOUNCEMENT_LENGTH
    )
    return dict(itertools.islice(fitting, MOST_TEMPLATES))


def _parse_template(text: str, keys: list[str]) -> _Template | None:
    """Split a template, or return None if it names no player or would match any line."""
    pieces = _PLACEHOLDER.split(text)
    unnumbered = itertools.count(1)
    words = [word.replace("%%", "%") for word in pieces[::2]]
    placeholders = [int(number or next(unnumbered)) for number in pieces[1::2]]
    has_words = any(character.isalpha() for word in words for character in word)
    is_usable = (
        has_words and _PLAYER in placeholders and len(placeholders) <= _ITEM and all(words[1:-1])
    )
    return _Template(words, placeholders, keys) if is_usable else None


def _unbracketed(name: str | None) -> str | None:
    """Return a name without the square brackets around it, if it has them."""
    return name[1:-1] if name and name.startswith("[") and name.endswith("]") else name
