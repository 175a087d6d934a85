"""The result of a check, as `doctor` and `init` report it."""

from enum import StrEnum, auto
from functools import partial
from typing import NamedTuple

from bridge.common.i18n import _


class Verdict(StrEnum):
    """How serious a finding is."""

    OK = auto()
    NOTE = auto()
    """Worth knowing, but nothing fails because of it."""
    BROKEN = auto()


class Finding(NamedTuple):
    """One result of a check: a verdict, its text, and how to fix the problem."""

    verdict: Verdict
    text: str
    mend: str = ""
    """How to fix the problem. `doctor --json` gives it under this name."""


def _finding(verdict: Verdict, message: str, fix: str = "", /, **places: object) -> Finding:
    """Make a finding, translating its message and its fix. Only the message has places."""
    return Finding(verdict, _(message, **places), _(fix))


fine = partial(_finding, Verdict.OK)
note = partial(_finding, Verdict.NOTE)
broken = partial(_finding, Verdict.BROKEN)
