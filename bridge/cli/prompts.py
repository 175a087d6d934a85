"""Prints and asks for `init`, `doctor` and `uninstall`.

At any question, Ctrl-C or the end of the input raises `click.Abort`.
"""

import sys
import unicodedata
from collections.abc import Sequence

import click

from bridge.common import hints
from bridge.common.i18n import ENGLISH, N_, _, spellings
from bridge.terminal.output import render, with_command, write_line
from bridge.text.spans import Part, Span, as_spans, faint, styled, value


def show(*parts: Part) -> None:
    """Print one line from parts that are already translated. Its hints name this program."""
    write_line(render(with_command(as_spans(parts), hints.command()), in_color=True))


def say(message: str, /, **places: object) -> None:
    """Translate a message and print it, with its placeholder values highlighted."""
    show(styled(message, **places))


def remark(message: str, /, **places: object) -> None:
    """Translate a side note and print it in gray."""
    show(faint(_(message, **places)))


def heading(message: str) -> None:
    """Translate a heading and print it in bold, after a blank line."""
    show("\n", Span(_(message), bold=True))


def done(message: str, /, **places: object) -> None:
    """Translate a message and print it after a green tick."""
    show(Span("✓ ", "green"), styled(message, **places))


def warn(message: str, /, **places: object) -> None:
    """Translate a warning and print it in red."""
    show(Span(f"! {_(message, **places)}", "red"))


def ask(question: str, default: str | None = None, *, is_secret: bool = False) -> str:
    """Ask for a line of text, and return it stripped. A secret is not shown as it is typed."""
    # With no terminal there is nothing to hide from, and getpass would not read the pipe.
    hide = is_secret and sys.stdin.isatty()
    return str(click.prompt(question, default, hide, show_default=bool(default))).strip()


def confirm(question: str, *, default: bool) -> bool:
    """Ask a yes-or-no question, and accept the answer in the current language or in English."""
    # NOTE: The ways to type this answer, with ", " between.
    yes, no = N_("y, yes"), N_("n, no")
    hint = "Y/n" if default else "y/N"
    while typed := ask(f"{question} [{hint}]", "").casefold():
        for words in (yes, no):
            if typed in spellings(words) + spellings(words, ENGLISH):
                return words is yes
        warn("Type y or n.")
    return default


def show_numbered(choices: Sequence[str]) -> None:
    """Print the choices as a list that is numbered from 1."""
    for number, choice in enumerate(choices, 1):
        show(value(f"{number:>4} "), choice)


def choose(question: str, choices: Sequence[str], default: int | None = None) -> int:
    """Show a menu, and return the index of the choice picked by its number or by how it starts."""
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
