"""A cursor over one command, with Brigadier's rules and error messages."""

import re
from collections.abc import Callable
from typing import TypeVar

from .versions import Version

T = TypeVar("T")

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
INCORRECT_ARGUMENT = "Incorrect argument for command"

_SPACE = re.compile(r"\s*")
_TOKEN = re.compile(r"[^ ]*")
_UNQUOTED = re.compile(r"[0-9A-Za-z_.+-]*")
_NUMBER = re.compile(r"[0-9.-]*")
_IDENTIFIER = re.compile(r"[0-9a-z_:/.-]*")
_VALID_IDENTIFIER = re.compile(r"(?:[0-9a-z_.-]*:)?[0-9a-z_/.-]+")
_QUOTED = {
    quote: re.compile(rf"{quote}((?:[^{quote}\\]|\\.)*+){quote}", re.DOTALL) for quote in "'\""
}


class CommandError(Exception):
    """A well-formed command failed. The message is what its sender is told."""


class CommandSyntaxError(Exception):
    def __init__(self, message: str, command: str, cursor: int) -> None:
        self.message = message
        self.context = f"{'...' if cursor > 10 else ''}{command[max(0, cursor - 10) :]}<--[HERE]"
        super().__init__(f"{message}: {self.context}")


class UnknownCommandError(CommandSyntaxError):
    """The first word names no command that this sender may use."""


def namespaced(name: str) -> str:
    namespace, _, path = name.rpartition(":")
    return f"{namespace or 'minecraft'}:{path}"


class Reader:
    def __init__(self, text: str, version: Version) -> None:
        self.text = text
        self.version = version
        self.cursor = 0
        self.has_item: Callable[[str], bool] = lambda _id: True

    def error(self, message: str, at: int | None = None) -> CommandSyntaxError:
        return CommandSyntaxError(message, self.text, self.cursor if at is None else at)

    # Whole arguments. Each of these first steps over the space before it.

    @property
    def has_more(self) -> bool:
        return self.cursor < len(self.text)

    def next(self, read: Callable[["Reader"], T]) -> T:
        if not self.has_more:
            raise self.error(self.version.unknown_command)
        self._expect_separator()
        if self.cursor + 1 == len(self.text):
            raise self.error(INCORRECT_ARGUMENT)
        self.cursor += 1
        return read(self)

    def optional(self, read: Callable[["Reader"], T], default: T) -> T:
        return self.next(read) if self.has_more else default

    def choice(self, *literals: str) -> str:
        word = self.next(Reader.token)
        if word not in literals:
            raise self.error(INCORRECT_ARGUMENT, self.cursor - len(word))
        return word

    def accept(self, literal: str) -> bool:
        end = self.cursor + 1 + len(literal)
        found = self.text[self.cursor : end + 1] in (f" {literal} ", f" {literal}")
        if found:
            self.cursor = end
        return found

    def expect_end(self) -> None:
        if self.has_more:
            self._expect_separator()
            raise self.error(INCORRECT_ARGUMENT, min(self.cursor + 1, len(self.text) - 1))

    def _expect_separator(self) -> None:
        if self.peek() != " ":
            raise self.error("Expected whitespace to end one argument, but found trailing data")

    # Pieces of an argument.

    def peek(self) -> str:
        return self.text[self.cursor : self.cursor + 1]

    def skip(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.cursor)
        if found:
            self.cursor += len(expected)
        return found

    def expect(self, expected: str) -> None:
        if not self.skip(expected):
            raise self.error(f"Expected '{expected}'")

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.cursor)
        if not match:
            return ""
        self.cursor = match.end()
        return match[0]

    def skip_space(self) -> None:
        if self.text[self.cursor : self.cursor + 1].isspace():
            self.take(_SPACE)

    def token(self) -> str:
        return self.take(_TOKEN)

    def rest(self) -> str:
        rest, self.cursor = self.text[self.cursor :], len(self.text)
        return rest

    def word(self) -> str:
        return self.take(_UNQUOTED)

    def at_quote(self) -> bool:
        return self.peek() in _QUOTED

    def raw_quoted(self) -> str:
        """What stands between the quotes, with its escapes untouched."""
        quoted = self.take(_QUOTED[self.peek()])
        if not quoted:
            raise self.error("Unclosed quoted string", len(self.text))
        return quoted[1:-1]

    def string(self) -> str:
        if not self.at_quote():
            return self.word()
        quote, start = self.peek(), self.cursor + 1

        def unescape(escape: re.Match[str]) -> str:
            if escape[1] not in (quote, "\\"):
                message = f"Invalid escape sequence '{escape[0]}' in quoted string"
                raise self.error(message, start + escape.start(1))
            return escape[1]

        return re.sub(r"(?s)\\(.)", unescape, self.raw_quoted())

    def integer(self, low: int = INT_MIN, high: int = INT_MAX) -> int:
        start = self.cursor
        value = self._number(int, "integer")
        if not INT_MIN <= value <= INT_MAX:
            raise self.error(f"Invalid integer '{value}'", start)
        if value < low:
            raise self.error(f"Integer must not be less than {low}, found {value}", start)
        if value > high:
            raise self.error(f"Integer must not be more than {high}, found {value}", start)
        return value

    def decimal(self) -> float:
        return self._number(float, "double")

    def _number(self, convert: Callable[[str], T], kind: str) -> T:
        start = self.cursor
        digits = self.take(_NUMBER)
        try:
            return convert(digits)
        except ValueError:
            message = f"Invalid {kind} '{digits}'" if digits else f"Expected {kind}"
            raise self.error(message, start) from None

    def boolean(self) -> bool:
        start = self.cursor
        word = self.string()
        if word not in ("true", "false"):
            message = f"Invalid boolean, expected 'true' or 'false' but found '{word}'"
            raise self.error(message, start)
        return word == "true"

    def identifier(self) -> str:
        start = self.cursor
        name = self.take(_IDENTIFIER)
        if not _VALID_IDENTIFIER.fullmatch(name):
            raise self.error("Invalid ID", start)
        return namespaced(name)

    def items(self, closer: str, read: Callable[["Reader"], T]) -> list[T]:
        """Comma-separated items up to and including `closer`; a trailing comma is allowed."""
        found = []
        self.skip_space()
        while not self.skip(closer):
            found.append(read(self))
            self.skip_space()
            if not self.skip(","):
                self.expect(closer)
                break
            self.skip_space()
        return found
