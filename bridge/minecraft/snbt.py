"""Reads SNBT as servers print it, before and since 1.21.5, into plain Python values."""

import math
import re
from typing import Any

MAX_SNBT_DEPTH = 128
"""Limit: The levels of nesting in SNBT, such as a datapack's request. A deeper value is refused.
The server itself prints only 64 levels."""
TYPED = "$nbt"
"""The one key of a dict that stands for a tag which JSON has no type for: `{"$nbt": "5L"}`."""

_CUT = "<...>"
_SPACE = re.compile(r"\s*")
_BARE = re.compile(r"[0-9A-Za-z_.+-]+")
QUOTED = re.compile(r""""((?:[^"\\]++|\\.)*+)"|'((?:[^'\\]++|\\.)*+)'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "s": " ", "t": "\t"}
_ARRAY_TYPE = re.compile(r"[BIL];")
_INTEGER = re.compile(r"([+-]?[0-9]{1,19})[bBsSlL]?")
_DECIMAL = re.compile(r"([+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)[fFdD]?")
_TYPED_LITERAL = re.compile(
    r"-?[0-9]{1,19}[bsL]|-?[0-9]++\.[0-9]++(?:E-?[0-9]++)?f"
    r"|\[[BIL];(?:-?[0-9]{1,19}[bBL]?(?:,-?[0-9]{1,19}[bBL]?)*+)?\]"
)


class CutShortError(ValueError):
    """The server printed `<...>` for the end of a long list, or for deep nesting."""


class OverLimitError(ValueError):
    """The text may be good SNBT, but it is more than the reader accepts."""


class TooLargeError(OverLimitError):
    """The text has more bytes than the caller allows."""

    def __init__(self, size: int) -> None:
        super().__init__(f"it is {size:,} bytes long")
        self.size = size


def parse(text: str, *, keep_types: bool = False, max_bytes: float = math.inf) -> Any:
    """Parse SNBT into plain values, or raise ValueError.

    Numbers lose their NBT type, and a boolean is 0 or 1. With `keep_types`, `0b` and `1b` are
    booleans, and any other byte, short, long, float or array is a TYPED dict.
    """
    size = len(text.encode(errors="replace"))
    if size > max_bytes:
        raise TooLargeError(size)
    reader = _Reader(text, keep_types)
    value = reader.value(MAX_SNBT_DEPTH)
    if reader.peek():
        raise reader.unexpected()
    return value


def quote(text: str) -> str:
    """Quote a string with only the escapes that every version reads, in SNBT or a selector."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def typed_literal(value: object) -> str | None:
    """Return the SNBT of a TYPED dict, or None for any other value.

    The text is checked, since it may come from a file edited by hand.
    """
    text = value.get(TYPED) if isinstance(value, dict) and len(value) == 1 else None
    return text if isinstance(text, str) and _TYPED_LITERAL.fullmatch(text) else None


def value_of_word(word: str) -> int | float | str:
    """Return the number that a word without quotes stands for, or else the word."""
    if found := _INTEGER.fullmatch(word):
        return int(found[1])
    if found := _DECIMAL.fullmatch(word):
        return float(found[1])
    return {"true": 1, "false": 0}.get(word, word)


class Scanner:
    """Steps through the marks and strings of one SNBT text, for a parser of any dialect."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0

    def peek(self) -> str:
        """Skip spaces, and return the next character, or an empty string at the end."""
        self.match(_SPACE)
        return self._text[self._offset : self._offset + 1]

    def unexpected(self) -> ValueError:
        """Return the error for the text at the current offset."""
        if self._text.startswith(_CUT, self._offset):
            return CutShortError("the server cut it short: a list is too long or nested too deep")
        return ValueError(f"it is not SNBT at character {self._offset}")

    def string(self, bare_word: re.Pattern[str] = _BARE) -> str:
        """Read a quoted string or a bare word."""
        self.peek()
        if found := self.match(QUOTED):
            return _ESCAPE.sub(_unescape, found[1] or found[2] or "")
        if found := self.match(bare_word):
            return found[0]
        raise self.unexpected()

    def accept(self, mark: str) -> bool:
        """Consume this character if it comes next, and return whether it did."""
        is_there = self.peek() == mark
        if is_there:
            self._offset += 1
        return is_there

    def expect(self, mark: str) -> None:
        """Consume this character, or raise ValueError."""
        if not self.accept(mark):
            raise self.unexpected()

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume the pattern if it matches at the current offset, and return the match."""
        if found := pattern.match(self._text, self._offset):
            self._offset = found.end()
        return found


class _Reader(Scanner):
    """A recursive descent parser over one SNBT text, as a server prints it."""

    def __init__(self, text: str, keep_types: bool) -> None:
        super().__init__(text)
        self._keep_types = keep_types

    def value(self, depth_left: int) -> Any:
        """Read one value, with its NBT type if types are kept."""
        start = self._offset
        value = self._plain_value(depth_left)
        return _with_type(self._text[start : self._offset], value) if self._keep_types else value

    def _plain_value(self, depth_left: int) -> Any:
        """Read one value, without its NBT type."""
        if self.peek() in ("{", "[") and not depth_left:
            raise OverLimitError(f"it is nested over {MAX_SNBT_DEPTH} deep")
        if self.accept("{"):
            return self._compound(depth_left - 1)
        if self.accept("["):
            return self._list(depth_left - 1)
        if self.peek() in ('"', "'"):
            return self.string()
        return value_of_word(self.string())

    def _compound(self, depth_left: int) -> dict[str, Any]:
        """Read the rest of a compound, after its `{`."""
        found: dict[str, Any] = {}
        while not self.accept("}"):
            if found:
                self.expect(",")
            key = self.string()
            self.expect(":")
            found[key] = self.value(depth_left)
        return found

    def _list(self, depth_left: int) -> list[Any]:
        """Read the rest of a list or an array, after its `[`."""
        self.match(_ARRAY_TYPE)
        found: list[Any] = []
        while not self.accept("]"):
            if found:
                self.expect(",")
            found.append(self.value(depth_left))
        return found


def _with_type(source: str, value: Any) -> Any:
    """Return a value as a boolean or a TYPED dict, if its source text has such a type."""
    if isinstance(value, str | dict):
        return value
    literal = "".join(source.split())
    if literal in ("0b", "1b", "false", "true"):
        return bool(value)
    return {TYPED: literal} if _TYPED_LITERAL.fullmatch(literal) else value


def _unescape(found: re.Match[str]) -> str:
    """Return the character that a backslash escape stands for."""
    escape = found[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPED.get(escape, escape)
