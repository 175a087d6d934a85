"""Reads values from a command line, and says where it goes wrong."""

import re
from enum import Enum

from bridge.common.i18n import N_, _

_NUMBER = re.compile(r"[0-9.-]*")
_PLAIN_WORD = re.compile(r"[0-9A-Za-z_.+-]*")
_UP_TO_SPACE = re.compile(r"[^ ]*")
_QUOTES = ('"', "'")


class ErrorKind(Enum):
    """The syntax errors, worded as the game words them so that players recognise them."""

    UNKNOWN_COMMAND = N_("Unknown or incomplete command, see below for error")
    UNKNOWN_ARGUMENT = N_("Incorrect argument for command")
    EXPECTED_INT = N_("Expected integer")
    INVALID_INT = N_("Invalid integer '{found}'")
    INT_TOO_LOW = N_("Integer must not be less than {limit}, found {found}")
    INT_TOO_HIGH = N_("Integer must not be more than {limit}, found {found}")
    EXPECTED_BOOL = N_("Expected boolean")
    INVALID_BOOL = N_("Invalid boolean, expected 'true' or 'false' but found '{found}'")
    UNCLOSED_QUOTE = N_("Unclosed quoted string")
    INVALID_ESCAPE = N_("Invalid escape sequence '\\{found}' in quoted string")
    EXPECTED_SEPARATOR = N_("Expected whitespace to end one argument, but found trailing data")
    EXPECTED_TOKEN = N_("Expected a value")


class ParseError(Exception):
    """A syntax error, with the index in the line at which it was found."""

    def __init__(self, kind: ErrorKind, cursor: int, **places: object) -> None:
        super().__init__(_(kind.value, **places))
        self.kind = kind
        self.cursor = cursor


class Reader:
    """A cursor over a command line. Each `read_` method moves it, or raises ParseError."""

    def __init__(self, text: str, cursor: int = 0) -> None:
        self.text = text
        self.cursor = cursor

    def peek(self) -> str:
        """Return the next character without moving on, or an empty string at the end."""
        return self.text[self.cursor : self.cursor + 1]

    def read_word(self) -> str:
        """Read up to the next space."""
        return self._read(_UP_TO_SPACE)

    def read_rest(self) -> str:
        """Read all that is left of the line."""
        rest = self.text[self.cursor :]
        self.cursor = len(self.text)
        return rest

    def read_token(self) -> str:
        """Read one word or one quoted string, which must not be empty."""
        start = self.cursor
        token = self._read_quoted() if self.peek() in _QUOTES else self.read_word()
        if not token:
            raise ParseError(ErrorKind.EXPECTED_TOKEN, start)
        return token

    def read_int(self) -> int:
        """Read an integer that fits in 32 bits, as the game does."""
        start = self.cursor
        digits = self._read(_NUMBER)
        if not digits:
            raise ParseError(ErrorKind.EXPECTED_INT, start)
        if found := re.fullmatch(r"(-?)0*([0-9]{1,10})", digits):
            number = int(found[1] + found[2])
            if -(2**31) <= number < 2**31:
                return number
        raise ParseError(ErrorKind.INVALID_INT, start, found=digits)

    def read_bool(self) -> bool:
        """Read `true` or `false`, with or without quotes."""
        start = self.cursor
        word = self._read_quoted() if self.peek() in _QUOTES else self._read(_PLAIN_WORD)
        if not word:
            raise ParseError(ErrorKind.EXPECTED_BOOL, self.cursor)
        if word not in ("true", "false"):
            raise ParseError(ErrorKind.INVALID_BOOL, start, found=word)
        return word == "true"

    def _read(self, pattern: re.Pattern[str]) -> str:
        """Read what the pattern matches at the cursor, which may be nothing."""
        found = pattern.match(self.text, self.cursor)
        assert found, "each pattern matches the empty string"
        self.cursor = found.end()
        return found[0]

    def _read_quoted(self) -> str:
        """Read a quoted string, in which a backslash escapes the quote mark or a backslash."""
        quote_mark = self.peek()
        is_escaped = False
        characters: list[str] = []
        for index in range(self.cursor + 1, len(self.text)):
            character = self.text[index]
            if is_escaped and character not in (quote_mark, "\\"):
                raise ParseError(ErrorKind.INVALID_ESCAPE, index, found=character)
            if not is_escaped and character == quote_mark:
                self.cursor = index + 1
                return "".join(characters)
            is_escaped = character == "\\" and not is_escaped
            if not is_escaped:
                characters.append(character)
        raise ParseError(ErrorKind.UNCLOSED_QUOTE, len(self.text))


def quote(token: str) -> str:
    """Return the token as it must be typed for `read_token` to give it back."""
    if token and " " not in token and not token.startswith(_QUOTES):
        return token
    return in_quotes(token)


def in_quotes(token: str) -> str:
    """Return the token in double quotes, even if it needs none."""
    return '"' + token.replace("\\", "\\\\").replace('"', '\\"') + '"'
