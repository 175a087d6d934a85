"""Numbers and names as a person would say them."""

import math
from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Round up, so that someone who waits this long has waited long enough."""
    if seconds < 120:
        return f"{max(1, math.ceil(seconds))} s"
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    if hours >= 48:
        return f"{math.ceil(seconds / 86_400)} days"
    return " ".join(f"{n} {unit}" for n, unit in ((hours, "h"), (minutes, "min")) if n)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, after a space, or nothing."""
    from difflib import get_close_matches  # Only mistakes pay for this import.

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word[:200].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
