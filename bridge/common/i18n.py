"""Translates messages into the reader's language.

A message is whole sentences with named places, never pieces glued together: word order, and the
number of plural forms, differ between languages.

The server's language belongs to the process, and a player's to their task. Events and AI calls drop
the player's language, so that nothing is recorded in it.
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

from bridge.common.hints import note_message

ENGLISH = "en"
LOCALES = Path(__file__).parent.parent / "locales"

# A process has one language, as it has one locale: threads and signal handlers have no context.
_server_language = ENGLISH
_reader_language = ContextVar[str | None]("language", default=None)


def set_server_language(code: str) -> None:
    """Set the language that is used wherever no reader's own language applies."""
    global _server_language
    _server_language = code


def language() -> str:
    """Return the code of the current language: the reader's if one is set, else the server's."""
    return _reader_language.get() or _server_language


@contextlib.contextmanager
def speaking(code: str | None) -> Iterator[None]:
    """Translate into this language inside the `with` block, and in tasks that start there.

    None means the server's language.
    """
    token = _reader_language.set(code)
    try:
        yield
    finally:
        _reader_language.reset(token)


@functools.cache
def languages() -> list[str]:
    """Return the code of every language that the bridge has, with English first."""
    return [ENGLISH, *sorted(path.stem for path in LOCALES.glob("*.po"))]


@functools.cache
def _catalog(code: str) -> gettext.NullTranslations:
    """Load a language's translations.

    The .po file is compiled here, so that a language is one file and needs no build step.
    """
    if code == ENGLISH:
        return gettext.NullTranslations()
    import polib

    compiled = polib.pofile(str(LOCALES / f"{code}.po"), encoding="utf-8").to_binary()
    return gettext.GNUTranslations(io.BytesIO(compiled))


def _(message: str, /, **places: object) -> str:
    """Translate the message, and fill in each `{place}`. With no places, braces are just text."""
    # For an empty message, gettext would return the catalog's header.
    translated = _catalog(language()).gettext(message) if message else message
    note_message(translated)
    return translated.format(**places) if places else translated


def ngettext(singular: str, plural: str, count: int, /) -> str:
    """Return the translated singular or plural form, with `{count}` filled in.

    Any other places are left in, so the result can be passed on as a message.
    """
    # NOTE: Leave out ":," if a comma does not part thousands in this language.
    number = _("{count:,}", count=count)
    translated = _catalog(language()).ngettext(singular, plural, count)
    note_message(translated)
    return translated.replace("{count}", number)


def N_(message: str) -> str:  # noqa: N802
    """Mark a message that is translated later, when its reader is known."""
    return message


def sentence(clause: object) -> str:
    """Turn a clause into a sentence, by adding the current language's full stop."""
    return _("{clause}.", clause=clause)


def spellings(words: str, code: str | None = None) -> list[str]:
    """Translate a message that lists the ways to type one thing, the usual one first."""
    return _catalog(code or language()).gettext(words).split(", ")


def language_names(code: str) -> list[str]:
    """Return the names that a player may type for a language, with its own name first."""
    # NOTE: This language's own name, then any others that a player may type for it.
    return spellings(N_("English"), code)


def find_language(typed: str) -> str | None:
    """Return the language code for a code, a locale such as `ru_RU.UTF-8` or a name, or None."""
    wanted = typed.strip().casefold().replace("-", "_").partition(".")[0]
    codes = {code.casefold(): code for code in languages()}
    found = codes.get(wanted) or codes.get(wanted.partition("_")[0])
    if found or not wanted:
        return found
    return _codes_by_name().get(wanted)


def _codes_by_name() -> dict[str, str]:
    """Map each name that a language may be called by to that language's code."""
    # NOTE: What this language calls English, with ", " between.
    english = N_("english, eng")
    found = {name: ENGLISH for code in languages() for name in spellings(english, code)}
    return found | {name.casefold(): code for code in languages() for name in language_names(code)}


def duration(seconds: float) -> str:
    """Format a length of time, such as `5 min`.

    It is rounded up, so that someone who waits this long has waited long enough.

    Example:
        assert duration(300) == "5 min"
    """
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
    return _("See dbwapi {command}.", command=listing) if listing else ""
