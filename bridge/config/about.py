"""The mark that says what a setting means, and from where it may be changed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class About(NamedTuple):
    """What commands and forms tell of a setting. It goes in the field's `Annotated` type."""

    meaning: str
    """One or two plain sentences, marked with `N_`."""
    is_shell_only: bool = False
    """True if it decides who is trusted, and so is never changed through the server's log.

    On a section, this covers all that is in it.
    """
    is_long: bool = False
    """True for text that needs a box of several lines."""
    choices: Callable[[], Iterable[str]] | None = None
    """Gives the allowed values, where the type cannot."""
