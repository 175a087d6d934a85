"""Keeps a list of lines or names within the room that a prompt has for it."""

from collections.abc import Iterable

MAX_FACT_LENGTH = 2400
"""Limit: One fact for a model, such as the description of a recipe. A longer fact is cut, and
marked as cut.
"""


def take(entries: Iterable[str], room: int) -> list[str]:
    """Return the first entries that fit in about `room` characters, and always at least one."""
    kept: list[str] = []
    for entry in entries:
        room -= len(entry) + 2
        if kept and room < 0:
            break
        is_too_long = len(entry) > MAX_FACT_LENGTH
        kept.append(f"{entry[:MAX_FACT_LENGTH]} ... (cut short)" if is_too_long else entry)
    return kept


def fit(entries: Iterable[str], room: int, *, more: int = 0) -> list[str]:
    """Return the entries that fit, and a last one that counts the rest.

    `more` is the number that the caller has left out already.
    """
    entries = list(entries)
    kept = take(entries, room)
    more += len(entries) - len(kept)
    return [*kept, f"({more} more not listed)"] if more else kept
