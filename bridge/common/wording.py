"""Numbers and names as a person would say them."""

import math
from collections.abc import Iterable

from bridge.common.i18n import _, ngettext


def duration(seconds: float) -> str:
    """Round up, so that someone who waits this long has waited long enough."""
    if seconds < 120:
        return _("{seconds} s", seconds=max(1, math.ceil(seconds)))
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    if hours >= 48:
        return ngettext("{count} day", "{count} days", math.ceil(seconds / 86_400))
    if hours and minutes:
        return _("{hours} h {minutes} min", hours=hours, minutes=minutes)
    return _("{hours} h", hours=hours) if hours else _("{minutes} min", minutes=minutes)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, or nothing."""
    from difflib import get_close_matches  # Only mistakes pay for this import.

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word[:200].casefold(), by_folded, n=1)
    return _("Did you mean {word}?", word=by_folded[nearest[0]]) if nearest else ""
