"""Collects a log's warnings, and orders them by how likely each is to be a cause.

A log has many more warnings than an excerpt has room for, and most of them are harmless.
"""

import re
from typing import NamedTuple

from cachetools import LRUCache

_KEPT_KINDS = 500
_KEPT_OF_A_KIND = 3
"""Limit: The warnings that start with the same words, which `ai diagnose` keeps from one log. The
oldest is dropped.
"""
_WORDS_OF_A_KIND = 4
_NEWEST = 3  # The last warnings before a stop rank first, whatever they say.

# Healthy servers log these warnings too.
_ROUTINE = re.compile(
    r"Ambiguity between arguments|moved (too quickly|wrongly)|OFFLINE/INSECURE MODE"
    r"|no attempt to authenticate usernames|possible to play without internet access"
    r'|set "online-mode" to "true"|Reference map .* could not be read|@Mixin target .* not found'
    r"|^Error loading class: |Force-disabling mixin|uses unexpected schema|is missing mods\.toml"
    r"|was corrected from|is not correct\. Correcting|No data fixer registered"
    r"|(?i:new version|update (is )?available)|^\W*$|^\[[^]]*]\W*$"
)
# The most serious signs come first.
_SIGNS_OF_TROUBLE = (
    re.compile(
        r"(?i)shut(ting)? ?down|stopping|disabl(ed|ing)|conflict|incompatib|corrupt|crash"
        r"|out of memory|no space left|depend|requires|unsupported"
    ),
    re.compile(
        r"(?i)fail|error|exception|could ?n[o']t|can ?n?[o']t|unable|missing|not found|invalid"
        r"|denied|refused|timed out|\*{4}"
    ),
)


class Entry(NamedTuple):
    """The lines of one error or warning."""

    position: int
    """A number that is higher for entries that come later in the log."""
    lines: list[str]


def fingerprint_of(lines: list[str]) -> str:
    """Return a key that is equal for repeats of an entry: its first two lines, numbers masked."""
    return re.sub(r"\d+", "0", " ".join(lines[:2]))


class Warnings:
    """The latest few warnings of each kind. Warnings of one kind start with the same words.

    Each kind has its own limit, so that a flood of one kind pushes out no other.
    """

    def __init__(self) -> None:
        self._by_kind: LRUCache[str, LRUCache[str, Entry]] = LRUCache(_KEPT_KINDS)
        """For each kind, its warnings by fingerprint."""
        self._count = 0

    def add(self, lines: list[str]) -> None:
        """Keep a warning, unless it is empty or routine. A repeat replaces the earlier one."""
        if not lines[0] or _ROUTINE.search(lines[0]):
            return
        fingerprint = fingerprint_of(lines)
        kind = " ".join(fingerprint.split()[:_WORDS_OF_A_KIND])
        if kind not in self._by_kind:
            self._by_kind[kind] = LRUCache(_KEPT_OF_A_KIND)
        self._count += 1
        self._by_kind[kind][fingerprint] = Entry(self._count, lines)

    def likeliest_first(self) -> list[Entry]:
        """Return the warnings with the likeliest causes first, and the newer first among equals."""
        warnings = [entry for of_kind in self._by_kind.values() for entry in of_kind.values()]
        return sorted(warnings, key=lambda warning: (self._rank(warning), -warning.position))

    def _rank(self, warning: Entry) -> int:
        """Return 0 for the newest warnings, and a higher number for each less serious sign."""
        if warning.position > self._count - _NEWEST:
            return 0
        text = " ".join(warning.lines[:3])
        for rank, sign in enumerate(_SIGNS_OF_TROUBLE, start=1):
            if sign.search(text):
                return rank
        return len(_SIGNS_OF_TROUBLE) + 1
