"""Styled text. Commands build it; each frontend renders it in its own way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, NamedTuple, Self

from bridge.common.secrets import scrub

Color = Literal[
    "black", "dark_blue", "dark_green", "dark_aqua", "dark_red", "dark_purple", "gold", "gray",
    "dark_gray", "blue", "green", "aqua", "red", "light_purple", "yellow", "white",
]  # fmt: skip

# Colour codes, terminal escapes, control characters and half characters: none of it is text.
_NOT_TEXT = re.compile(
    r"§[0-9a-fk-orxA-FK-ORX]?|\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
)
_BAR_CELLS = 10


class Span(NamedTuple):
    """A run of text in one style."""

    text: str
    color: Color | None = None
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    strikethrough: bool = False
    suggest: str | None = None
    """What a click puts in the player's chat box. The player still has to send it."""


Part = str | Span


def value(thing: object) -> Span:
    return Span(str(thing), "yellow")


def faint(text: str) -> Span:
    return Span(text, "gray")


def bar(used: float, whole: float) -> list[Span]:
    filled = min(_BAR_CELLS, int(-(-used * _BAR_CELLS // whole))) if whole > 0 else _BAR_CELLS
    return [Span("█" * filled, "green"), Span("░" * (_BAR_CELLS - filled), "dark_gray")]


def as_spans(parts: Iterable[Part]) -> tuple[Span, ...]:
    return tuple(part if isinstance(part, Span) else Span(str(part)) for part in parts)


def safe_to_show(text: str) -> str:
    """Return text that neither a game client nor a terminal will obey, with no secret in it."""
    return scrub(_NOT_TEXT.sub("", text)).replace("\t", "    ")


class Status(IntEnum):
    """How a command ended. The numbers are the shell's exit codes."""

    OK = 0
    FAILED = 1
    BAD_SYNTAX = 2


@dataclass(frozen=True, slots=True)
class Reply:
    """What a command answers: text for people, and `data` for `--json`."""

    body: tuple[Span, ...]
    status: Status = Status.OK
    data: object = None

    @classmethod
    def ok(cls, *parts: Part, data: object = None) -> Self:
        return cls(as_spans(parts), data=data)

    @classmethod
    def error(cls, *parts: Part, status: Status = Status.FAILED) -> Self:
        return cls(_in_red(parts), status)

    def lines(self, lines: Iterable[Iterable[Part]]) -> Self:
        added = as_spans(part for line in lines for part in ("\n", *line))
        return replace(self, body=self.body + added)

    def line(self, *parts: Part) -> Self:
        return self.lines([parts])

    def warn(self, *warnings: str) -> Self:
        return self.lines(_in_red([warning]) for warning in warnings)

    @property
    def spans(self) -> tuple[Span, ...]:
        return (Span("[AiDb] ", "red" if self.status else "green"), *self.body)

    @property
    def text(self) -> str:
        return safe_to_show("".join(span.text for span in self.body))


def _in_red(parts: Iterable[Part]) -> tuple[Span, ...]:
    return tuple(span._replace(color="red") for span in as_spans(parts))
