"""What the store can hold: only what comes back from JSON exactly as it went in."""

import math
from typing import Any

from bridge.common.errors import StoreError

MAX_DEPTH = 64
MAX_FILE_BYTES = 16 * 2**20
_MAX_INT_BITS = 4096  # Python's JSON reader refuses numbers of over 4,300 digits.

SCALARS = frozenset({str, int, float, bool, type(None)})


def checked_copy(value: Any, where: str = "the value") -> Any:
    """Return a deep copy, so that the caller's later changes cannot reach the store's memory."""
    return _Copier(where).copy(value, MAX_DEPTH)


class _Copier:
    def __init__(self, where: str) -> None:
        self._where = where
        # One list can hold another many times over, so depth alone does not bound the work.
        self._items_left = MAX_FILE_BYTES // 8

    def copy(self, value: Any, depth_left: int) -> Any:
        kind = type(value)
        if kind is list or kind is dict:
            self._items_left -= len(value)
            if depth_left == 0:
                raise self._refusal(f"is nested over {MAX_DEPTH} deep. Flatten it")
            if self._items_left < 0:
                raise self._refusal("has too many items for one file. Split it up")
            if kind is list:
                return [self.copy(item, depth_left - 1) for item in value]
            return {self._key(key): self.copy(item, depth_left - 1) for key, item in value.items()}
        if kind not in SCALARS:
            raise self._refusal(
                f"holds a {kind.__name__}, which JSON cannot. Use str, int, float, bool, None, "
                "list or dict"
            )
        if kind is float and not math.isfinite(value):
            raise self._refusal(f"holds {value}, which JSON cannot. Use a finite number or None")
        if kind is int and value.bit_length() > _MAX_INT_BITS:
            raise self._refusal("holds too large a number. Store it as text")
        if kind is str and not value.isascii() and not _is_whole_text(value):
            raise self._refusal("holds half a character (a lone surrogate). Remove it")
        return value

    def _key(self, key: object) -> Any:
        if type(key) is not str:
            raise self._refusal(f"has a {type(key).__name__} for a key. JSON's keys are text")
        return self.copy(key, 0)

    def _refusal(self, why: str) -> StoreError:
        return StoreError(f"{self._where[:1].upper()}{self._where[1:]} {why}.")


def _is_whole_text(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
