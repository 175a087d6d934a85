"""Marks what people read, so that it can be translated.

A message is whole sentences with named places, never pieces glued together: word order, and the
number of plural forms, differ between languages.
"""

from contextvars import ContextVar
from gettext import NullTranslations

catalog = ContextVar("catalog", default=NullTranslations())  # noqa: B039
"""The language of whoever the running task speaks to."""


def _(message: str, /, **places: object) -> str:
    """Translate the message, and fill in each `{place}`. With no places, braces are just text."""
    translated = message and catalog.get().gettext(message)
    return translated.format(**places) if places else translated


def ngettext(singular: str, plural: str, count: int, /, **places: object) -> str:
    """The same, in the form that suits the number. It fills the place `{count}`."""
    return catalog.get().ngettext(singular, plural, count).format(count=f"{count:,}", **places)


def N_(message: str) -> str:  # noqa: N802
    """Mark a message that is translated later, when its reader is known."""
    return message
