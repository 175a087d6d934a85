"""Puts things in the reader's language.

A message is whole sentences with named places, never pieces glued together: word order, and the
number of plural forms, differ between languages.
"""

import math
from collections.abc import Iterable
from contextvars import ContextVar
from difflib import get_close_matches
from gettext import NullTranslations

catalog = ContextVar("catalog", default=NullTranslations())  # noqa: B039
"""The language of whoever the running task speaks to."""


def _(message: str, /, **places: object) -> str:
    """Translate the message, and fill in each `{place}`. With no places, braces are just text."""
    translated = message and catalog.get().gettext(message)
    return translated.format(**places) if places else translated


def ngettext(singular: str, plural: str, count: int, /) -> str:
    """Return the form that suits the number, with `{count}` filled in. It is still a message."""
    return catalog.get().ngettext(singular, plural, count).replace("{count}", f"{count:,}")


def N_(message: str) -> str:  # noqa: N802
    """Mark a message that is translated later, when its reader is known."""
    return message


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


def did_you_mean(word: str, known: Iterable[str], listing: str = "") -> str:
    """Return a sentence that names the nearest known word, or else the command that lists them."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word[:200].casefold(), by_folded, n=1)
    if nearest:
        return _("Did you mean {word}?", word=by_folded[nearest[0]])
    return listing and _("See dbwapi {command}.", command=listing)
