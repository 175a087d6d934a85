"""How `dbwapi init` speaks and asks. Ctrl-C or the end of the input raises `click.Abort`."""

import sys
import unicodedata
from collections.abc import Sequence

import click

from bridge.common.i18n import ENGLISH, N_, _, spellings
from bridge.terminal.output import render, write_line
from bridge.text.spans import Part, Span, as_spans, faint, styled, value


def show(*parts: Part) -> None:
    write_line(render(as_spans(parts), in_color=True))


def say(message: str, /, **places: object) -> None:
    show(styled(message, **places))


def remark(message: str, /, **places: object) -> None:
    show(faint(_(message, **places)))


def heading(message: str) -> None:
    show("\n", Span(_(message), bold=True))


def done(message: str, /, **places: object) -> None:
    show(Span("✓ ", "green"), styled(message, **places))


def warn(message: str, /, **places: object) -> None:
    show(Span(f"! {_(message, **places)}", "red"))


def ask(question: str, default: str | None = None, *, is_secret: bool = False) -> str:
    # With no terminal there is nothing to hide from, and getpass would not read the pipe.
    hide = is_secret and sys.stdin.isatty()
    return str(click.prompt(question, default, hide, show_default=bool(default))).strip()


def confirm(question: str, *, default: bool) -> bool:
    # NOTE: The ways to type this answer, with ", " between.
    yes, no = N_("y, yes"), N_("n, no")
    while typed := ask(f"{question} [{'Y/n' if default else 'y/N'}]", "").casefold():
        for words in (yes, no):
            if typed in spellings(words) + spellings(words, ENGLISH):
                return words is yes
        warn("Type y or n.")
    return default


def show_numbered(choices: Sequence[str]) -> None:
    for number, choice in enumerate(choices, 1):
        show(value(f"{number:>4} "), choice)


def choose(question: str, choices: Sequence[str], default: int | None = None) -> int:
    """Return the index of the one picked, by its number or by how it starts."""
    show_numbered(choices)
    while True:
        typed = ask(question, None if default is None else str(default + 1))
        typed = unicodedata.normalize("NFKC", typed).casefold()
        fitting = [
            index
            for index, choice in enumerate(choices)
            if typed == str(index + 1) or choice.casefold().startswith(typed)
        ]
        if len(fitting) == 1:
            return fitting[0]
        warn("Type a number from 1 to {last}.", last=len(choices))
