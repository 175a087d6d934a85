"""Collects a log's warnings, and orders them by how likely each is to be a cause.

A log has many more warnings than an excerpt has room for, and most of them are harmless.
"""

import re

_KEPT_KINDS = 500
_KEPT_OF_A_KIND = 3
_WORDS_OF_A_KIND = 4
_NEWEST = 3  # The last words before a stop count, whatever they say.

# Healthy servers log these.
_ROUTINE = re.compile(
    r"Ambiguity between arguments|moved (too quickly|wrongly)|OFFLINE/INSECURE MODE"
    r"|no attempt to authenticate usernames|possible to play without internet access"
    r'|set "online-mode" to "true"|Reference map .* could not be read|@Mixin target .* not found'
    r"|^Error loading class: |Force-disabling mixin|uses unexpected schema|is missing mods\.toml"
    r"|was corrected from|is not correct\. Correcting|No data fixer registered"
    r"|(?i:new version|update (is )?available)|^\W*$|^\[[^]]*]\W*$"
)
# The most serious first.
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


class Warnings:
    """Keeps only the latest few that start alike, so that a flood pushes no other out."""

    def __init__(self) -> None:
        self._by_kind: dict[str, dict[str, tuple[int, list[str]]]] = {}
        self._count = 0

    def add(self, lines: list[str]) -> None:
        if not lines[0] or _ROUTINE.search(lines[0]):
            return
        gist = re.sub(r"\d+", "0", " ".join(lines[:2]))
        kind = " ".join(gist.split()[:_WORDS_OF_A_KIND])
        alike = self._by_kind[kind] = self._by_kind.pop(kind, {})
        self._count += 1
        alike.pop(gist, None)
        alike[gist] = self._count, lines
        if len(alike) > _KEPT_OF_A_KIND:
            del alike[next(iter(alike))]
        if len(self._by_kind) > _KEPT_KINDS:
            del self._by_kind[next(iter(self._by_kind))]

    def likeliest_first(self) -> list[tuple[int, list[str]]]:
        """Return the lines of each warning, after a number that gives its place in the log."""

        def rank(warning: tuple[int, list[str]]) -> tuple[int, int]:
            place, lines = warning
            is_newest, text = place > self._count - _NEWEST, " ".join(lines[:3])
            signs = [is_newest, *(bool(sign.search(text)) for sign in _SIGNS_OF_TROUBLE), True]
            return signs.index(True), -place

        return sorted((one for alike in self._by_kind.values() for one in alike.values()), key=rank)
