"""Checks values for the store, which holds only what comes back from JSON unchanged."""

import hashlib
import math
import re
from typing import Any

import msgspec

from bridge.common.errors import StoreError
from bridge.common.strict_json import MAX_JSON_DEPTH

MAX_STORE_FILE_BYTES = 16 * 2**20
"""Limit: The size of one file of the store. A larger file is not read or written. A value is also
refused if it contains more than about 2 million items, which is this size divided by eight.
"""
_MAX_INT_BITS = 4096
"""Limit: The size of a whole number in the store. A larger number is refused, because Python cannot
read JSON numbers of over 4,300 digits.
"""

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_SCALARS = frozenset({str, int, float, bool, type(None)})


def checked_copy(value: Any) -> Any:
    """Return a deep copy of a value, or raise StoreError if the store cannot hold it.

    With a copy, the caller's later changes cannot reach the store's memory.
    """
    # One list can hold another many times over, so depth alone does not bound the work.
    items_left = MAX_STORE_FILE_BYTES // 8

    def copy(value: Any, depth_left: int) -> Any:
        nonlocal items_left
        if type(value) not in (list, dict):
            return _checked_scalar(value)
        if depth_left == 0:
            raise StoreError(
                "The value has lists or dicts nested over {limit} levels deep. Use fewer levels.",
                limit=MAX_JSON_DEPTH,
            )
        items_left -= len(value)
        if items_left < 0:
            raise StoreError("The value has too many items for one file. Split it up.")
        if type(value) is list:
            return [copy(item, depth_left - 1) for item in value]
        return {checked_key(key): copy(item, depth_left - 1) for key, item in value.items()}

    return copy(value, MAX_JSON_DEPTH)


def digest(value: object) -> str:
    """Return a hash of a value. Types count, so 1 and true have different hashes."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


def checked_key(key: object) -> str:
    """Return the key, or raise StoreError if it is not valid text."""
    if type(key) is not str:
        raise StoreError("A key must be text, not {kind}. Use str(key).", kind=type(key).__name__)
    _checked_scalar(key)
    return key


def _checked_scalar(value: Any) -> Any:
    """Return the value, or raise StoreError if it is not a scalar that JSON can hold."""
    kind = type(value)
    if kind not in _SCALARS:
        raise StoreError(
            "A value of the type {kind} cannot be stored as JSON. Use str, int, float, bool, None, "
            "list or dict.",
            kind=kind.__name__,
        )
    if kind is float and not math.isfinite(value):
        raise StoreError(
            "The number {value} cannot be stored as JSON. Use a finite number or None.", value=value
        )
    if kind is int and value.bit_length() > _MAX_INT_BITS:
        raise StoreError("A number in the value is too large. Store that number as text.")
    if kind is str and _LONE_SURROGATE.search(value):
        raise StoreError("The text holds half a character (a lone surrogate). Remove it.")
    return value
