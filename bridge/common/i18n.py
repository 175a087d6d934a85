"""Puts things in the reader's language.

A message is whole sentences with named places, never pieces glued together: word order, and the
number of plural forms, differ between languages.
"""

import contextlib
import functools
import gettext
import io
import math
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path

ENGLISH = "en"
LOCALES = Path(__file__).parent.parent / "locales"

# A process has one language, as it has one locale: threads and signal handlers have no context.
_server_language = ENGLISH
_reader_language = ContextVar[str | None]("language", default=None)


def set_server_language(code: str) -> None:
    global _server_language
    _server_language = code


def language() -> str:
    return _reader_language.get() or _server_language


@contextlib.contextmanager
def speaking(code: str | None) -> Iterator[None]:
    """Use one reader's language, in tasks started here too. None is the server's."""
    token = _reader_language.set(code)
    try:
        yield
    finally:
        _reader_language.reset(token)


@functools.cache
def languages() -> list[str]:
    return [ENGLISH, *sorted(path.stem for path in LOCALES.glob("*.po"))]


@functools.cache
def _catalog(code: str) -> gettext.NullTranslations:
    """Compiled here, so that a language is one file and needs no build."""
    if code == ENGLISH:
        return gettext.NullTranslations()
    import polib

    compiled = polib.pofile(str(LOCALES / f"{code}.po"), encoding="utf-8").to_binary()
    return gettext.GNUTranslations(io.BytesIO(compiled))


def _(message: str, /, **places: object) -> str:
    """Translate the message, and fill in each `{place}`. With no places, braces are just text."""
    translated = message and _catalog(language()).gettext(message)
    return translated.format(**places) if places else translated


def ngettext(singular: str, plural: str, count: int, /) -> str:
    """Return the form that suits the number, with `{count}` filled in. It is still a message."""
    # NOTE: Leave out ":," if a comma does not part thousands in this language.
    number = _("{count:,}", count=count)
    return _catalog(language()).ngettext(singular, plural, count).replace("{count}", number)


def N_(message: str) -> str:  # noqa: N802
    """Mark a message that is translated later, when its reader is known."""
    return message


def sentence(clause: object) -> str:
    return _("{clause}.", clause=clause)


def spellings(words: str, code: str | None = None) -> list[str]:
    """Translate a message that lists the ways to type one thing, the usual one first."""
    return _catalog(code or language()).gettext(words).split(", ")


def language_names(code: str) -> list[str]:
    # NOTE: This language's own name, then any others that a player may type for it.
    return spellings(N_("English"), code)


def find_language(typed: str) -> str | None:
    """Take a code, a locale such as `ru_RU.UTF-8`, or a language's name."""
    wanted = typed.strip().casefold().replace("-", "_").partition(".")[0]
    codes = {code.casefold(): code for code in languages()}
    found = codes.get(wanted) or codes.get(wanted.partition("_")[0])
    return found or (_by_name().get(wanted) if wanted else None)


def _by_name() -> dict[str, str]:
    # NOTE: What this language calls English, with ", " between.
    english = N_("english, eng")
    found = {name: ENGLISH for code in languages() for name in spellings(english, code)}
    return found | {name.casefold(): code for code in languages() for name in language_names(code)}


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
