"""Reads a JSON object by the keys that a table names, and keeps track of what is left unread."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from bridge.minecraft.content.packs import listed

Place = tuple[str | int, ...]
"""The names and indexes that lead to one value."""

_PART = re.compile(r"([^.\[\]]+)|\[(\d*)\]")
# JSON has no comments, so authors write them under keys that the game does not read.
_COMMENT = re.compile(r"_|//|comments?$")


class NotUnderstoodError(Exception):
    """A recipe has something that its table does not explain. The text says what."""


class Fields:
    """A JSON object whose values are crossed off as they are read.

    A key is written as `result.id`, `ingredients[0]`, or `results[].chance` for every entry.
    """

    def __init__(self, json: dict[str, Any], defaults: Mapping[str, Any] = {}) -> None:
        self._all = {**defaults, **json}
        self._unread = msgspec.to_builtins(self._all)  # This makes a deep copy, and is fast.
        self._defaulted = defaults.keys() - json.keys()

    def places(self, key: str, beside: Place = ()) -> list[Place]:
        """Return the place of each value that the key names.

        Where the key runs through the same list as `beside`, it names only that entry.
        """
        places: list[Place] = [()]
        for part in _parts(key):
            if part is not None:
                places = [(*place, part) for place in places]
            else:
                places = [entry for place in places for entry in self._entries(place, beside)]
        return [place for place in places if _value_at(self._all, place) is not None]

    def read(self, key: str, beside: Place = ()) -> Any:
        """Cross off the key's value and return it, or None if there is none."""
        places = self.places(key, beside)
        return self.read_at(places[0]) if places else None

    def read_at(self, place: Place) -> Any:
        """Cross off the value at a place, and return all of it."""
        self.take(place)
        return _value_at(self._all, place)

    def take(self, place: Place) -> Any:
        """Cross off the value at a place, and return those parts of it that were still unread."""
        value = _value_at(self._unread, place)
        if value is not None:
            _value_at(self._unread, place[:-1])[place[-1]] = None
        return value

    def ignore(self, keys: Iterable[str]) -> None:
        """Cross off values that do not matter."""
        for key in keys:
            for place in self.places(key):
                self.take(place)

    def match(self, wanted: Mapping[str, Any], beside: Place = ()) -> bool:
        """Return True if each key has its wanted value, or one of a list, and cross those off.

        A wanted value of "*" stands for any value.
        """
        for key, values in wanted.items():
            places = self.places(key, beside)
            if not places:
                return False
            if values != "*" and _value_at(self._all, places[0]) not in listed(values):
                return False
        for key in wanted:
            self.read(key, beside)
        return True

    def check_all_read(self) -> None:
        """Raise NotUnderstoodError if any value is still unread."""
        for name, value in self._unread.items():
            if name in self._defaulted or _COMMENT.match(name):
                continue
            if key := next(_keys_in(value, name), None):
                raise NotUnderstoodError(key)

    def _entries(self, place: Place, beside: Place) -> list[Place]:
        """Return the places of a list's entries. As in the game, one value may stand for a list."""
        value = _value_at(self._all, place)
        if not isinstance(value, list):
            return [place]
        if len(beside) > len(place) and beside[: len(place)] == place:
            return [beside[: len(place) + 1]]
        return [(*place, index) for index in range(len(value))]


@functools.cache
def _parts(key: str) -> list[str | int | None]:
    """Split a key into names and indexes. None stands for every entry of a list."""
    return [name or (int(index) if index else None) for name, index in _PART.findall(key)]


def _value_at(value: Any, place: Place) -> Any:
    """Return the value at a place, or None if there is none."""
    for part in place:
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return None
    return value


def _keys_in(value: Any, key: str) -> Iterator[str]:
    """Yield the key of each text, number and boolean inside a value."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _keys_in(inner, f"{key}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from _keys_in(inner, f"{key}[]")
    elif value is not None:
        yield key
