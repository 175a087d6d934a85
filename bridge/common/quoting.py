"""Quotes a command that an admin will paste: for sh, or on Windows for PowerShell and cmd."""

import re
import shlex
import sys
from collections.abc import Sequence

HOME = "~/"

_IS_WINDOWS = sys.platform == "win32"
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:\\/+-]+")


def join_arguments(words: Sequence[str]) -> str:
    """Quote and join a command's arguments."""
    return " ".join(map(_quote_for_windows if _IS_WINDOWS else shlex.quote, words))


def join_command(words: Sequence[str]) -> str:
    """Quote and join a program and its arguments."""
    if not _IS_WINDOWS:
        return " ".join(map(_quote_for_sh, words))
    # PowerShell takes a line that starts with a quote as text, and cmd rejects the `&` that would
    # fix that. Both accept quotes that start later, as in C:\"My Tools"\dbwapi.
    program = "\\".join(map(_quote_for_windows, words[0].split("\\")))
    return f"{program} {join_arguments(words[1:])}".rstrip()


def _quote_for_sh(word: str) -> str:
    """Quote a word for sh, but not a `~/` at its start, which must stand for the home folder."""
    home = HOME if word.startswith(HOME) else ""
    return home + shlex.quote(word.removeprefix(home))


def _quote_for_windows(word: str) -> str:
    """Put a word in double quotes if PowerShell or cmd would otherwise split or change it."""
    return word if not word or _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"'
