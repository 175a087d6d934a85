"""Reads JSON that a person may have typed, and loses none of it."""

import json
from collections import Counter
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


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep only the last of a repeated key, and a later save would lose the rest."""
    if len(found := dict(pairs)) < len(pairs):
        twin = find_repeat(key for key, _value in pairs)
        raise InvalidError("the key {key!r} is there twice. Keep one", key=twin)
    return found


def find_repeat(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
