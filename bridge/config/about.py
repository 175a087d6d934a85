"""The mark that says what a setting means, and from where it may be changed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class About(NamedTuple):
    """Describes a setting for commands, forms and the manual. It goes in an `Annotated` type."""

    meaning: str
    """A few plain sentences. Mark them with `N_`, unless only the manual shows them."""
    is_shell_only: bool = False
    """True if it decides who is trusted, and so is never changed through the server's log.

    On a section, this covers all that is in it.
    """
    is_long: bool = False
    """True for text that needs a box of several lines."""
    choices: Callable[[], Iterable[str]] | None = None
    """Gives the allowed values, where the type cannot."""
    command: str = ""
    """For a field of the key file, the command that changes it, if there is one."""
