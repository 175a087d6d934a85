"""What `dbwapi doctor` finds."""

from enum import StrEnum, auto
from functools import partial
from typing import NamedTuple

from bridge.common.i18n import _


class Verdict(StrEnum):
    OK = auto()
    NOTE = auto()
    """Worth knowing, but nothing fails because of it."""
    BROKEN = auto()


class Finding(NamedTuple):
    verdict: Verdict
    text: str
    mend: str = ""


def _finding(verdict: Verdict, message: str, mend: str = "", /, **places: object) -> Finding:
    return Finding(verdict, _(message, **places), _(mend))


fine = partial(_finding, Verdict.OK)
note = partial(_finding, Verdict.NOTE)
broken = partial(_finding, Verdict.BROKEN)
