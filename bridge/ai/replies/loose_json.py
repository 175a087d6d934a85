"""Reads a provider's JSON, in which any value may be missing or of the wrong type."""

import json
from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]


def parse(body: bytes | str) -> Json | None:
    """Parse a JSON object, or the first one in a list. Return None for anything else."""
    try:
        parsed = json.loads(
            body.decode("utf-8-sig", "replace") if isinstance(body, bytes) else body
        )
    except (ValueError, RecursionError):
        return None
    if isinstance(parsed, list) and parsed:
        parsed = parsed[0]
    return parsed if isinstance(parsed, dict) else None


def first_choice(parsed: Json) -> Json:
    """Return a reply's first choice, or an empty mapping."""
    choices = parsed.get("choices")
    return as_mapping(choices[0]) if isinstance(choices, list) and choices else {}


def as_mapping(value: object) -> Json:
    """Return a value if it is an object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def as_mappings(value: object) -> list[Json]:
    """Return a list's items as objects, or an empty list if the value is no list."""
    return [*map(as_mapping, value)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    """Return a value if it is a string, or else an empty one.

    Lone surrogates are dropped: JSON can spell them, but nothing after this could encode them.
    """
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""
