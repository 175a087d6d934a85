"""Reads JSON that a person may have typed, and rejects what would silently lose data."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from bridge.common.errors import InvalidError

MAX_JSON_DEPTH = 64
"""Limit: The levels of nesting in a stored value, or in the JSON of a gateway request. A deeper
value is refused."""


def loads(text: str | bytes | bytearray) -> Any:
    """Parse JSON, and reject repeated keys.

    Raises ValueError, which says what to fix. For a syntax error, that is a JSONDecodeError.
    """
    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except RecursionError:
        raise InvalidError("it is nested over {limit} levels deep", limit=MAX_JSON_DEPTH) from None


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a dict of an object's pairs, or raise InvalidError if a key is repeated.

    JSON readers keep only the last value of a repeated key, and a later save would lose the rest.
    """
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = find_repeat(key for key, _value in pairs)
        raise InvalidError("the key {key!r} appears twice. Delete one of the two", key=repeated)
    return found


def find_repeat(names: Iterable[str]) -> str | None:
    """Return the first name that occurs more than once, or None."""
    return next((name for name, count in Counter(names).items() if count > 1), None)
