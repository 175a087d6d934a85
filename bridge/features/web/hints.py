"""Fits a reply to the page: a command that it names becomes a button, or a link to its control."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from bridge.commands.command import ROOT
from bridge.commands.parser.reader import ParseError, Reader
from bridge.common.i18n import N_, _
from bridge.features.web.controls import COMMAND, link_for
from bridge.features.web.page import Page
from bridge.text.spans import Reply, Span, Status

# Each command that one click can run, with its shared action and the button's label.
_BUTTONS = {
    "ai test": ("test", N_("Test")),
    "ai resume": ("resume", N_("Resume")),
    "ai unmute": ("unmute", N_("Unmute")),
    "model add": ("choose_models", N_("Choose models")),
    "model price": ("edit_model", N_("Set the price")),
    "reload": ("reload", N_("Reload the files")),
}


class Piece(NamedTuple):
    """A run of a reply's text. It is a link if it has a page, and a button if it has an action."""

    text: str
    is_value: bool = False
    page: Page | None = None
    address: str = ""
    action: str = ""
    argument: str = ""


class Line(NamedTuple):
    """One line of a reply."""

    pieces: list[Piece]
    is_warning: bool


def shown_replies(replies: list[Reply]) -> Iterator[tuple[bool, list[Line]]]:
    """Yield whether each reply failed, and its lines. A warning is shown only the first time."""
    seen: list[Line] = []
    for reply in replies:
        first, *others = _lines(reply)
        yield bool(reply.status), [first, *(line for line in others if line not in seen)]
        seen += [line for line in others if line.is_warning]


def _lines(reply: Reply) -> list[Line]:
    """Split a reply into lines. The usage line of a syntax error stays text."""
    is_bad_syntax = reply.status is Status.BAD_SYNTAX
    lines: list[list[Span]] = [[]]
    for span in (Span(reply.text),) if is_bad_syntax else reply.body:
        first, *others = span.text.split("\n")
        lines[-1].append(span.with_text(first))
        lines += [[span.with_text(text)] for text in others]
    return [
        Line(
            [piece for span in spans if span.text for piece in _pieces(span)],
            all(span.color == "red" for span in spans if span.text),
        )
        for spans in lines
    ]


def link_commands(message: str) -> list[Piece]:
    """Split a message, so that each command in it links to the control that does the same.

    These are links and never buttons, because a message can quote a provider or a player.
    """
    pieces, end = [], 0
    for command in COMMAND.finditer(message):
        page, address = link_for(command)
        pieces.append(Piece(message[end : command.start()]))
        pieces.append(Piece(command[0], page=page, address=address))
        end = command.end()
    return [*pieces, Piece(message[end:])]


def _pieces(span: Span) -> Iterator[Piece]:
    """Yield the pieces of a span. Only one that the bridge made clickable can be a button."""
    if span.suggest and span.text.startswith(ROOT):
        button = _button(span.suggest)
        yield from [button] if button else link_commands(span.text)
    elif span.color == "red":
        yield from link_commands(span.text)
    else:
        yield Piece(span.text, is_value=span.color == "yellow")


def _button(command: str) -> Piece | None:
    """Return the button that runs a suggested command, if there is one."""
    for words, (action, label) in _BUTTONS.items():
        if f"{command} ".startswith(start := f"{ROOT} {words} "):
            argument = ""
            with contextlib.suppress(ParseError):
                argument = Reader(command, len(start)).read_token()
            return Piece(_(label), action=action, argument=argument)
    return None
