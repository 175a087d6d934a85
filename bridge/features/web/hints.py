"""Fits a reply to the page: a command that it names becomes a button, or a link to its page."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from bridge.commands.command import ROOT
from bridge.commands.parser.reader import ParseError, Reader
from bridge.common.i18n import N_, _
from bridge.features.web.page import Page
from bridge.features.web.pages import knowledge, models, overview, questions, settings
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
_PAGES = {
    "status|reload|ai (?:usage|resume|pause|errors)": overview.PAGE,
    "(?:model|keyname) [a-z]+|ai test": models.PAGE,
    "ai (?:log|reports|unanswered|mute|unmute)": questions.PAGE,
    "knowledge (?:list|preview|note [a-z]+)|ai (?:teach|answers|unteach)": knowledge.PAGE,
    "config [a-z]+": settings.PAGE,
}
_COMMAND = re.compile(rf"({ROOT} (?:{'|'.join(_PAGES)}))(?![a-z])")


class Piece(NamedTuple):
    """A run of a reply's text. It is a link if it has a page, and a button if it has an action."""

    text: str
    is_value: bool = False
    page: Page | None = None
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
    """Split a reply into lines. Of a syntax error only the cause is kept: nobody typed the line."""
    lines: list[list[Span]] = [[]]
    for span in reply.body:
        first, *others = span.text.split("\n")
        lines[-1].append(span.with_text(first))
        lines += [[span.with_text(text)] for text in others]
    return [
        Line(
            [piece for span in spans if span.text for piece in _pieces(span)],
            all(span.color == "red" for span in spans if span.text),
        )
        for spans in (lines[:1] if reply.status is Status.BAD_SYNTAX else lines)
    ]


def link_commands(message: str) -> list[Piece]:
    """Split one of the bridge's messages, so that each command in it links to its page."""
    return [
        Piece(text, page=_page_of(text) if index % 2 else None)
        for index, text in enumerate(_COMMAND.split(message))
    ]


def _pieces(span: Span) -> Iterator[Piece]:
    """Yield the pieces of a span. Only one that the bridge made clickable can be a button."""
    if span.suggest and span.text.startswith(ROOT):
        yield _button(span.suggest) or Piece(span.text, page=_page_of(span.text))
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


def _page_of(command: str) -> Page | None:
    """Return the page that does what a command does, if there is one."""
    words = command.removeprefix(f"{ROOT} ")
    return next((page for pattern, page in _PAGES.items() if re.match(pattern, words)), None)
