"""Reads a provider's JSON, in which any value may be missing or of the wrong type."""

import json
from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]


def parse(body: bytes | str) -> Json | None:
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
    choices = parsed.get("choices")
    return as_mapping(choices[0]) if isinstance(choices, list) and choices else {}


def as_mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_mappings(value: object) -> list[Json]:
    return [*map(as_mapping, value)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    """JSON can spell half a character, which nothing after this point could encode."""
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""
