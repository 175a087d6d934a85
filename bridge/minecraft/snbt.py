"""Reads SNBT as servers print it, before and since 1.21.5, into plain Python values."""

import math
import re
from typing import Any

MAX_SNBT_DEPTH = 128  # The server itself stops printing at 64.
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


def parse(
    text: str, *, keep_types: bool = False, needs_commas: bool = True, max_bytes: float = math.inf
) -> Any:
    """Parse SNBT into plain values, or raise ValueError.

    Numbers lose their NBT type, and a boolean is 0 or 1. With `keep_types`, `0b` and `1b` are
    booleans, and any other byte, short, long, float or array is a TYPED dict. `needs_commas` is off
    for FTB Quests' files, which have line breaks for commas.
    """
    size = len(text.encode(errors="replace"))
    if size > max_bytes:
        raise TooLargeError(size)
    reader = _Reader(text, keep_types, needs_commas)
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


class _Reader:
    """A recursive descent parser over one SNBT text."""

    def __init__(self, text: str, keep_types: bool, needs_commas: bool) -> None:
        self._skip_comma = self._expect if needs_commas else self._accept
        self._text = text
        self._keep_types = keep_types
        self._offset = 0

    def peek(self) -> str:
        """Skip spaces, and return the next character, or an empty string at the end."""
        self._match(_SPACE)
        return self._text[self._offset : self._offset + 1]

    def unexpected(self) -> ValueError:
        """Return the error for the text at the current offset."""
        if self._text.startswith(_CUT, self._offset):
            return CutShortError("the server cut it short: a list is too long or nested too deep")
        return ValueError(f"it is not SNBT at character {self._offset}")

    def value(self, depth_left: int) -> Any:
        """Read one value, with its NBT type if types are kept."""
        start = self._offset
        value = self._plain_value(depth_left)
        return _with_type(self._text[start : self._offset], value) if self._keep_types else value

    def _plain_value(self, depth_left: int) -> Any:
        """Read one value, without its NBT type."""
        if self.peek() in ("{", "[") and not depth_left:
            raise OverLimitError(f"it is nested over {MAX_SNBT_DEPTH} deep")
        if self._accept("{"):
            return self._compound(depth_left - 1)
        if self._accept("["):
            return self._list(depth_left - 1)
        if self.peek() in ('"', "'"):
            return self._string()
        word = self._string()
        if found := _INTEGER.fullmatch(word):
            return int(found[1])
        if found := _DECIMAL.fullmatch(word):
            return float(found[1])
        return {"true": 1, "false": 0}.get(word, word)

    def _compound(self, depth_left: int) -> dict[str, Any]:
        """Read the rest of a compound, after its `{`."""
        found: dict[str, Any] = {}
        while not self._accept("}"):
            if found:
                self._skip_comma(",")
            key = self._string()
            self._expect(":")
            found[key] = self.value(depth_left)
        return found

    def _list(self, depth_left: int) -> list[Any]:
        """Read the rest of a list or an array, after its `[`."""
        self._match(_ARRAY_TYPE)
        found: list[Any] = []
        while not self._accept("]"):
            if found:
                self._skip_comma(",")
            found.append(self.value(depth_left))
        return found

    def _string(self) -> str:
        """Read a quoted string or a bare word."""
        self.peek()
        if found := self._match(QUOTED):
            return _ESCAPE.sub(_unescape, found[1] or found[2] or "")
        if found := self._match(_BARE):
            return found[0]
        raise self.unexpected()

    def _accept(self, mark: str) -> bool:
        """Consume this character if it comes next, and return whether it did."""
        is_there = self.peek() == mark
        if is_there:
            self._offset += 1
        return is_there

    def _expect(self, mark: str) -> None:
        """Consume this character, or raise ValueError."""
        if not self._accept(mark):
            raise self.unexpected()

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume the pattern if it matches at the current offset, and return the match."""
        if found := pattern.match(self._text, self._offset):
            self._offset = found.end()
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
