"""Styled text. Commands build it; chat and the terminal each render it."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from string import Formatter
from typing import Literal, NamedTuple, Self

from bridge.common.i18n import _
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


class Styled(tuple[Span, ...]):
    """One message, with a style for each of its places."""


Part = str | Span | Styled


def styled(message: str, /, **places: object) -> Styled:
    """Translate as `_` does. A place is yellow, unless it is given as a Span."""
    if not places:
        return Styled([Span(_(message))])
    spans = []
    for text, name, spec, _conversion in Formatter().parse(_(message)):
        place = places[name] if name else Span("")
        spans += [
            Span(text),
            place if isinstance(place, Span) else value(format(place, spec or "")),
        ]
    return Styled(span for span in spans if span.text)


def value(thing: object) -> Span:
    return Span(str(thing), "yellow")


def faint(text: str) -> Span:
    return Span(text, "gray")


def bar(used: float, whole: float) -> list[Span]:
    filled = min(_BAR_CELLS, int(-(-used * _BAR_CELLS // whole))) if whole > 0 else _BAR_CELLS
    return [Span("█" * filled, "green"), Span("░" * (_BAR_CELLS - filled), "dark_gray")]


def dollars(usd: float) -> str:
    """With two figures at least, since an answer costs a fraction of a cent."""
    places = min(8, max(2, 1 - math.floor(math.log10(usd)))) if usd else 2
    whole, _point, fraction = f"{usd:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def as_spans(parts: Iterable[Part]) -> tuple[Span, ...]:
    pieces = (piece for part in parts for piece in (part if isinstance(part, Styled) else [part]))
    return tuple(piece if isinstance(piece, Span) else Span(str(piece)) for piece in pieces)


def width(text: str) -> int:
    """In columns: Chinese and Japanese characters take two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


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

    @classmethod
    def say(cls, message: str, /, *, data: object = None, **places: object) -> Self:
        """`ok`, with one message. It takes what `styled` takes."""
        return cls(styled(message, **places), data=data)

    @classmethod
    def deny(cls, message: str, /, **places: object) -> Self:
        return cls.error(styled(message, **places))

    def lines(self, lines: Iterable[Iterable[Part]]) -> Self:
        added = as_spans(part for line in lines for part in ("\n", *line))
        return replace(self, body=self.body + added)

    def line(self, *parts: Part) -> Self:
        return self.lines([parts])

    def warn(self, *warnings: str | None) -> Self:
        return self.lines(_in_red([warning]) for warning in warnings if warning)

    @property
    def spans(self) -> tuple[Span, ...]:
        return (Span("[AiDb] ", "red" if self.status else "green"), *self.body)

    @property
    def text(self) -> str:
        return safe_to_show("".join(span.text for span in self.body))


def _in_red(parts: Iterable[Part]) -> tuple[Span, ...]:
    return tuple(span._replace(color="red") for span in as_spans(parts))
