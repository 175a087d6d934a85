"""Reads FTB Library's dialect of SNBT, in which FTB Quests keeps its files.

It is looser than the game's: commas are optional, `=` may stand for `:`, a word in any script needs
no quotes, and there are comments. The server's replies need the strict reader in `snbt.py`.

The dialect is so loose that it also covers the JSON5 that FTB writes from Minecraft 26.1.
"""

import re
from typing import Any

from bridge.minecraft import snbt

# FTB takes only a whole line as a comment. One at the end of a line is accepted here too.
_COMMENT_LINE = re.compile(r"^[\x00-\x09\x0b- ]*+(?:#|//).*", re.MULTILINE)
_SPACE = re.compile(r"[\x00- ]*+")
_JSON5_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
# Where a value may stand, `#` can also start a word, such as a colour.
_BEFORE_ELEMENT = re.compile(rf"(?:[\x00- ,]|#(?!\w).*|{_JSON5_COMMENT})*+")
_BEFORE_KEY = re.compile(rf"(?:[\x00- ,]|#.*|{_JSON5_COMMENT})*+")
_ARRAY_TYPE = re.compile(r"\s*[BILbil]\s*;")
_WORD = re.compile(r"""[^"'{}\[\]][\w.+∞-]*""")


def parse(text: str) -> dict[str, Any]:
    """Parse a file into plain values, or raise ValueError. A boolean is 0 or 1.

    As in FTB Library, whatever follows the outermost `}` is ignored.
    """
    text = _COMMENT_LINE.sub("", text.replace("\r", "\n"))
    reader = _Reader(text)
    reader.match(_BEFORE_KEY)
    found = reader.value()
    if not isinstance(found, dict):
        raise ValueError("it does not start with {")
    return found


class _Reader(snbt.Scanner):
    """A recursive descent parser over one file."""

    def value(self) -> Any:
        """Read one value. The words for no value give None."""
        if self.accept("{"):
            return self._compound()
        if self.accept("["):
            return self._list()
        if self.peek() in ('"', "'"):
            return self.string(_WORD)
        word = self.string(_WORD)
        return None if word in ("null", "end", "END") else snbt.value_of_word(word)

    def peek(self) -> str:
        """Skip spaces, which include control codes here, and return the next character."""
        self.match(_SPACE)
        return super().peek()

    def _compound(self) -> dict[str, Any]:
        """Read the rest of a compound, after its `{`."""
        found = {}
        while self._has_more(_BEFORE_KEY, "}"):
            key = self.string(_WORD)
            if not self.accept("="):
                self.expect(":")
            found[key] = self.value()
        return {key: value for key, value in found.items() if value is not None}

    def _list(self) -> list[Any]:
        """Read the rest of a list or an array, after its `[`."""
        self.match(_ARRAY_TYPE)
        found = []
        while self._has_more(_BEFORE_ELEMENT, "]"):
            found.append(self.value())
        return [value for value in found if value is not None]

    def _has_more(self, separators: re.Pattern[str], closing: str) -> bool:
        """Skip commas and comments, and return False after consuming the closing bracket."""
        self.match(separators)
        return not self.accept(closing)
