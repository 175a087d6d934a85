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
"""The name of one of the game's 16 colours.

Example:
    color: Color = "dark_aqua"
"""

# Colour codes, terminal escapes, control characters and half characters: none of it is text.
_NOT_TEXT = re.compile(
    r"§[0-9a-fk-orxA-FK-ORX]?|\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
)
_BAR_CELLS = 10


class Span(NamedTuple):
    """A piece of text in one style. A terminal shows only its text and its style.

    Example:
        await chat.reply(Span("Stick", "yellow", item="minecraft:stick"))
    """

    text: str
    """The text to show."""
    color: Color | None = None
    """One of the game's 16 colours."""
    bold: bool = False
    """Whether the text is bold."""
    italic: bool = False
    """Whether the text is italic."""
    underlined: bool = False
    """Whether the text is underlined."""
    strikethrough: bool = False
    """Whether the text is crossed out."""
    suggest: str | None = None
    """What a click puts in the player's chat box. The player still has to send it."""
    translate: str | None = None
    """A translation key without arguments, which each player sees in their own language.

    `text` is shown instead if their game lacks the key, or if `text` has a line break or a blocked
    word, or is too long for one message or page.
    """
    item: str | None = None
    """The id of an item whose tooltip is shown on hover.

    If the server lacks the item, the text still arrives, but nearby items lose their tooltips too.
    """
    hover: str | None = None
    """Text that shows on hover, if there is no item."""

    def with_text(self, text: str) -> "Span":
        """Return the span with other text, such as a part of its own.

        The translation key is dropped if the text differs, since it would show the old text whole.
        """
        return self if text == self.text else self._replace(text=text, translate=None)


class Styled(tuple[Span, ...]):
    """The spans of one translated message, in which each place has its own style."""


Part = str | Span | Styled


def styled(message: str, /, **places: object) -> Styled:
    """Fill in the `{places}` of a message, and return it as spans.

    Each value is shown in yellow, unless it is a Span or is already styled. A message of the
    bridge's own is translated first.

    Example:
        await chat.reply(styled("You have {coins} coins.", coins=5))
    """
    if not places:
        return Styled([Span(_(message))])
    spans: list[Span] = []
    for text, name, spec, _conversion in Formatter().parse(_(message)):
        place = places[name] if name else Span("")
        if not isinstance(place, Span | Styled):
            place = value(format(place, spec or ""))
        spans += as_spans([text, place])
    return Styled(span for span in spans if span.text)


def value(thing: object) -> Span:
    """Return a span in yellow, the colour of names and numbers in a message."""
    return Span(str(thing), "yellow")


def faint(text: str) -> Span:
    """Return a span in gray, for text of less importance."""
    return Span(text, "gray")


def button(
    label: str, line: str, *, hover: str, color: Color = "yellow", underlined: bool = False
) -> Span:
    """Return text that puts `line` in the player's chat box when it is clicked.

    The bridge makes all of its clickable text here, so that none lacks a `hover` that says what it
    does. Translate that first, and keep it short: a row of buttons should fit in one RCON command.
    """
    return Span(label, color, underlined=underlined, suggest=line, hover=hover)


def command_button(line: str, label: str | None = None, *, underlined: bool = False) -> Span:
    """Return a button that shows a command, or shows a label and names the command on hover."""
    command = line.rstrip()
    if label and label != command:
        hover = _("Click to fill in {command}", command=command)
    else:
        hover = _("Click to fill this in")
    return button(label or command, line, hover=hover, underlined=underlined)


def bar(used: float, whole: float) -> list[Span]:
    """Draw a progress bar of how much of the whole is used, rounded up to a full cell."""
    filled = _BAR_CELLS
    if whole > 0:
        rounded_up = -(-used * _BAR_CELLS // whole)
        filled = min(_BAR_CELLS, int(rounded_up))
    return [Span("█" * filled, "green"), Span("░" * (_BAR_CELLS - filled), "dark_gray")]


def dollars(usd: float) -> str:
    """Format dollars to at least two significant digits, since an answer costs under a cent."""
    decimals = 2
    if usd:
        for_two_digits = 1 - math.floor(math.log10(usd))
        decimals = min(8, max(2, for_two_digits))
    whole, _point, fraction = f"{usd:,.{decimals}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def as_spans(parts: Iterable[Part]) -> tuple[Span, ...]:
    """Flatten strings, spans and styled messages into one sequence of spans."""
    spans = []
    for part in parts:
        pieces = part if isinstance(part, Styled) else [part]
        for piece in pieces:
            spans.append(piece if isinstance(piece, Span) else Span(str(piece)))
    return tuple(spans)


def text_of(spans: Iterable[Span]) -> str:
    """Return the spans' text without its styles."""
    return "".join(span.text for span in spans)


def width(text: str) -> int:
    """Return the text's width in terminal columns. A Chinese or Japanese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def shorten(text: str, limit: int) -> str:
    """Cut text to at most `limit` characters, ending it with an ellipsis if it was longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def safe_to_show(text: str) -> str:
    """Remove secrets, and the codes that a game client or a terminal would obey."""
    return scrub(_NOT_TEXT.sub("", text)).replace("\t", "    ")


class Status(IntEnum):
    """How a command ended. The numbers are the shell's exit codes."""

    OK = 0
    FAILED = 1
    BAD_SYNTAX = 2


@dataclass(frozen=True, slots=True)
class Reply:
    """A command's result: styled text for people, a status, and `data` for `--json`.

    Example:
        bridge.command("score")(lambda sender: Reply.ok("Score: 3", data={"score": 3}))
    """

    body: tuple[Span, ...]
    status: Status = Status.OK
    data: object = None

    @classmethod
    def ok(cls, *parts: Part, data: object = None) -> Self:
        """Make a successful reply from parts that are already translated."""
        return cls(as_spans(parts), data=data)

    @classmethod
    def error(cls, *parts: Part, status: Status = Status.FAILED) -> Self:
        """Make a failed reply, in red, from parts that are already translated."""
        return cls(_in_red(parts), status)

    @classmethod
    def say(cls, message: str, /, *, data: object = None, **places: object) -> Self:
        """Make a successful reply from one message, which is translated as by `styled`."""
        return cls(styled(message, **places), data=data)

    @classmethod
    def deny(cls, message: str, /, **places: object) -> Self:
        """Make a failed reply from one message, which is translated as by `styled`."""
        return cls.error(styled(message, **places))

    def lines(self, lines: Iterable[Iterable[Part]]) -> Self:
        """Return a copy of the reply with these lines added."""
        added = as_spans(part for line in lines for part in ("\n", *line))
        return replace(self, body=self.body + added)

    def line(self, *parts: Part) -> Self:
        """Return a copy of the reply with one line added."""
        return self.lines([parts])

    def warn(self, *warnings: str | None) -> Self:
        """Return a copy of the reply with a red line for each warning that is not empty."""
        return self.lines(_in_red([warning]) for warning in warnings if warning)

    @property
    def spans(self) -> tuple[Span, ...]:
        """The body after the `[AiDb]` tag, which is green on success and red on failure."""
        return (Span("[AiDb] ", "red" if self.status else "green"), *self.body)

    @property
    def text(self) -> str:
        """The body as plain text that is safe to show."""
        return safe_to_show("".join(span.text for span in self.body))


def _in_red(parts: Iterable[Part]) -> tuple[Span, ...]:
    """Return the parts as spans, all coloured red."""
    return tuple(span._replace(color="red") for span in as_spans(parts))
