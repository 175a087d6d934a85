"""The values that a script's expressions can have.

Text, numbers, booleans and None stand for themselves.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

MAX_SCRIPT_TEXT_LENGTH = 1000
"""Limit: A string that a KubeJS or CraftTweaker script builds. The rest of the string is treated as
unknown.
"""
MAX_SCRIPT_ALTERNATIVES = 2000
"""Limit: The possible values of one variable in a KubeJS or CraftTweaker script. The variable's
value is treated as unknown.
"""

HOLE = "\0"
"""Stands in a text for a part that is unknown."""
ARGUMENT = "(argument)"
"""The name of what the game passes to a script's callback, such as an event."""
PARSED = "(parsed)"
"""The key in `Outside.known` of what `JSON.parse` makes of the value."""

Value = Any


@dataclass(eq=False)
class Outside:
    """One link in a chain such as `event.shaped(...).id(...)`, whose value only the game knows."""

    name: str = ""
    owner: Value = None
    arguments: list[Value] | None = None
    """It is None unless this link is a call."""
    doubts: int = 0
    """The number of unknown conditions that the call depends on."""
    file: str = ""
    known: dict[str, Value] | None = None
    """What is known of it after all: fields by their names, and results by names with `()`."""

    def chain(self) -> list["Outside"]:
        """Return the links from the first one to this one."""
        links = [self]
        while isinstance(links[-1].owner, Outside):
            links.append(links[-1].owner)
        return links[::-1]

    def argument(self, index: int) -> Value:
        """Return one of the call's arguments, or None if it has too few."""
        arguments = self.arguments or []
        return arguments[index] if index < len(arguments) else None


UNKNOWN = Outside()


@dataclass(eq=False)
class Array:
    """An array or a set."""

    items: list[Value]
    doubts: int = 0
    """The number of unknown conditions under which it was made."""
    is_exact: bool = True
    """False if it may lack some of these items, or have them in another order."""


@dataclass(eq=False)
class Record:
    """An object or a map."""

    fields: dict[str, Value] = field(default_factory=dict)
    doubts: int = 0
    """The number of unknown conditions under which it was made."""
    is_exact: bool = True
    """False if it may have other fields too."""


@dataclass(frozen=True)
class Regex:
    """A regular expression, as it is written: with its slashes and flags."""

    literal: str


@dataclass(eq=False)
class OneOf:
    """A value that is one of several, depending on something unknown."""

    options: list[Value]


@dataclass(eq=False)
class Scope:
    """The variables of one block or function."""

    outer: "Scope | None"
    doubts: int
    variables: dict[str, Value] = field(default_factory=dict)
    is_function: bool = False

    def holding(self, name: str) -> "Scope":
        """Return the nearest scope that has the variable, or else the outermost."""
        scope = self
        while name not in scope.variables and scope.outer:
            scope = scope.outer
        return scope

    def of_function(self) -> "Scope":
        """Return the scope that a `var` belongs to."""
        scope = self
        while not scope.is_function and scope.outer:
            scope = scope.outer
        return scope


@dataclass(eq=False)
class Function:
    """A script's own function."""

    node: Node
    scope: Scope
    file: str
    prototype: Record = field(default_factory=Record)


def options_of(value: Value) -> list[Value]:
    """Return each value that this one may be."""
    return value.options if isinstance(value, OneOf) else [value]


def one_of(values: Iterable[Value]) -> Value:
    """Return a value that may be any of these."""
    options = list(dict.fromkeys(option for value in values for option in options_of(value)))
    if len(options) > MAX_SCRIPT_ALTERNATIVES:
        return UNKNOWN
    if len(options) > 1:
        return OneOf(options)
    return options[0] if options else None


def is_known(value: Value) -> bool:
    """Return True for None, a boolean, a number, or a text with no hole."""
    if isinstance(value, str):
        return HOLE not in value
    return value is None or isinstance(value, int | float)


def truth_of(value: Value) -> bool | None:
    """Return whether a value passes an `if`, or None if that is unknown."""
    if isinstance(value, OneOf):
        truths = {truth_of(option) for option in value.options}
        return truths.pop() if len(truths) == 1 else None
    if isinstance(value, Outside) or value == HOLE:
        return None
    return bool(value)


def text_of(value: Value) -> str:
    """Return a value as JavaScript would write it, with a hole for what is unknown."""
    match value:
        case str():
            return value
        case None:
            return "undefined"
        case bool():
            return str(value).lower()
        case int() | float():
            return str(value).removesuffix(".0")
        case Regex():
            return value.literal
    return HOLE


def joined(parts: Iterable[Value]) -> Value:
    """Return the parts as one text. A lone `Outside` stays itself, so that its origin is kept."""
    filled = [part for part in parts if part != ""]
    if len(filled) == 1 and isinstance(filled[0], Outside):
        return filled[0]
    texts = [""]
    for part in filled:
        endings = [text_of(option) for option in options_of(part)]
        if len(texts) * len(endings) > MAX_SCRIPT_ALTERNATIVES:
            endings = [HOLE]
        texts = [shortened(text + ending) for text in texts for ending in endings]
    return one_of(texts)


def shortened(text: str) -> str:
    """Return the text, with a hole in place of whatever makes it too long."""
    return text if len(text) <= MAX_SCRIPT_TEXT_LENGTH else text[:MAX_SCRIPT_TEXT_LENGTH] + HOLE


def leaves(value: Value, *, enters_records: bool = False) -> Iterator[Value]:
    """Yield what a value holds, through any depth of arrays and alternatives, each once."""
    seen = set()
    waiting = [value]
    while waiting:
        current = waiting.pop()
        if current is None or current in seen:
            continue
        seen.add(current)
        if isinstance(current, Array):
            waiting += reversed(current.items)
        elif isinstance(current, OneOf):
            waiting += reversed(current.options)
        elif isinstance(current, Record) and enters_records:
            waiting += current.fields.values()
            if not current.is_exact:
                yield UNKNOWN
        else:
            yield current
