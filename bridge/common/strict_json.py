"""Reads JSON that a person may have typed, and loses none of it."""

import json
from collections.abc import Iterable
from typing import Any

from bridge.common.errors import InvalidError

MAX_JSON_DEPTH = 64


def loads(text: str | bytes | bytearray) -> Any:
    """Raises ValueError, saying what to mend. It is a JSONDecodeError for a slip of syntax."""
    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except RecursionError:
        raise InvalidError("it is nested over {limit} deep", limit=MAX_JSON_DEPTH) from None


def unique_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep only the last of a repeated key, and a later save would lose the rest."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InvalidError("the key {key!r} is there twice. Keep one", key=key)
        found[key] = value
    return found
