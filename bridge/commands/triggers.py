"""Recognises a trigger's prefix, such as `!ai`, at the start of a chat line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bridge.common.errors import InvalidError

# Chinese, Japanese and Korean keyboards run the question straight on from the prefix.
_AFTER_WORD = r"(?=$|[\s,:]|[\u3001-\ud7af\uff01-\uffef])(?![０-９Ａ-Ｚａ-ｚ])[,:，：、]?"
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


class PrefixMatch(NamedTuple):
    """A line that starts with a trigger's prefix."""

    prefix: str
    as_typed: str
    """The prefix in the form that this line used: `!ai`, or `/ai`."""
    text: str
    """The rest of the line."""


def check_prefix(prefix: str) -> None:
    """Raise InvalidError if this cannot be a trigger's prefix."""
    word = prefix.strip().casefold()
    if not word or not word.isprintable() or word.lstrip("!/") == "dbwapi":
        raise InvalidError(
            'a prefix must be a word such as "!ai". It cannot be empty, and it cannot be dbwapi'
        )


def match_prefix(prefixes: Iterable[str], line: str, *, is_slash: bool) -> PrefixMatch | None:
    """Find the longest prefix that starts a chat line, or a slash command without its slash."""
    for prefix in sorted(prefixes, key=len, reverse=True):
        word = without_marks(prefix) if is_slash else prefix
        found = _pattern(word).match(line) if word else None
        if found:
            as_typed = f"/{word}" if is_slash else word
            return PrefixMatch(prefix, as_typed, line[found.end() :].strip())
    return None


def without_marks(prefix: str) -> str:
    """Return the prefix without its leading punctuation: `ai` for `!ai`."""
    return re.sub(r"^\W+", "", prefix)


def spellings_of(prefix: str) -> set[str]:
    """Return each way to type a prefix.

    A Japanese or Chinese keyboard may give the marks, the letters or both in full width.
    """
    word = without_marks(prefix)
    marks = prefix.removesuffix(word)
    return {prefix.replace("!", "！")} | {
        first + rest
        for first in (marks, marks.translate(_FULL_WIDTH))
        for rest in (word, word.translate(_FULL_WIDTH))
    }


def _pattern(prefix: str) -> re.Pattern[str]:
    """Return a pattern for any spelling of the prefix, as a whole word."""
    ending = _AFTER_WORD if prefix[-1].isalnum() else ""
    spellings = "|".join(map(re.escape, spellings_of(prefix)))
    return re.compile(rf"\s*(?:{spellings}){ending}", re.IGNORECASE)
