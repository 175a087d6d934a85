"""The kinds of value that a command can take."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from bridge.commands.parser.reader import ErrorKind, ParseError, Reader


class ArgumentType(Protocol):
    """How one kind of argument is read and completed."""

    def read(self, reader: Reader) -> object:
        """Read the value at the reader's cursor, or raise ParseError."""
        ...

    def suggestions(self, source: Any) -> Iterable[str]:
        """Return the values that Tab offers. `source` is whatever was passed to `Tree.add`."""
        return ()


@dataclass(frozen=True)
class Token(ArgumentType):
    """An argument that is one word, or text in quotes.

    Example:
        bridge.command("greet <name>", name=Token())(lambda sender, name: f"Hi, {name}")
    """

    suggest: Callable[[Any], Iterable[str]] | None = None

    def read(self, reader: Reader) -> str:
        return reader.read_token()

    def suggestions(self, source: Any) -> Iterable[str]:
        return self.suggest(source) if self.suggest else ()


@dataclass(frozen=True)
class Integer(ArgumentType):
    """An argument that is a whole number from `minimum` to `maximum`.

    Example:
        bridge.command("double <n>", n=Integer(1, 5))(lambda sender, n: str(n * 2))
    """

    minimum: int = -(2**31)
    maximum: int = 2**31 - 1

    def read(self, reader: Reader) -> int:
        start = reader.cursor
        number = reader.read_int()
        if number < self.minimum:
            raise ParseError(ErrorKind.INT_TOO_LOW, start, limit=self.minimum, found=number)
        if number > self.maximum:
            raise ParseError(ErrorKind.INT_TOO_HIGH, start, limit=self.maximum, found=number)
        return number


@dataclass(frozen=True)
class Boolean(ArgumentType):
    """An argument that is either `true` or `false`.

    Example:
        bridge.command("pvp <on>", on=Boolean())(lambda sender, on: "On" if on else "Off")
    """

    def read(self, reader: Reader) -> bool:
        return reader.read_bool()

    def suggestions(self, source: Any) -> Iterable[str]:
        return ("false", "true")


@dataclass(frozen=True)
class Rest(ArgumentType):
    """An argument that is the rest of the line, as it was typed.

    Example:
        bridge.command("echo <text>", text=Rest())(lambda sender, text: text)
    """

    def read(self, reader: Reader) -> str:
        return reader.read_rest()


@dataclass(frozen=True)
class Field(Token):
    """One word, whose suggestions depend on the arguments before it."""

    offer: Callable[[Any, Sequence[Any]], Iterable[str]] = lambda source, earlier: ()


@dataclass(frozen=True)
class Value(Rest):
    """All that is left of the line, as the value of what the arguments before it name."""

    offer: Callable[[Any, Sequence[Any]], Iterable[str]] = lambda source, earlier: ()
    show: Callable[[str, str], str] = lambda name, typed: typed
    """Takes the argument before it and the value, and masks the value if it may be a secret."""
    is_secret: Callable[[str, str], bool] = lambda name, typed: False
    """Takes the same, and says whether the value looks so like a secret that it needs a warning."""
