"""How `dbwapi init` speaks and asks. Ctrl-C or the end of the input raises `click.Abort`."""

import sys
from collections.abc import Sequence

import click

from bridge.common.text import Part, Span, as_spans, value
from bridge.frontends.terminal import render, write_line


def say(*parts: Part) -> None:
    write_line(render(as_spans(parts), in_color=True))


def heading(title: str) -> None:
    say("\n", Span(title, bold=True))


def done(*parts: Part) -> None:
    say(Span("✓ ", "green"), *parts)


def warn(text: str) -> None:
    say(Span(f"! {text}", "red"))


def ask(question: str, default: str | None = None) -> str:
    return str(click.prompt(question, default)).strip()


def ask_unseen(question: str) -> str:
    # With no terminal there is nothing to hide from, and getpass would not read the pipe.
    return str(click.prompt(question, "", hide_input=sys.stdin.isatty(), show_default=False))


def show_numbered(choices: Sequence[str]) -> None:
    for number, choice in enumerate(choices, 1):
        say(value(f"{number:>4} "), choice)


def choose(question: str, choices: Sequence[str], default: int | None = None) -> int:
    """Return the index of the one picked, by its number or by how it starts."""
    show_numbered(choices)
    while True:
        typed = ask(question, None if default is None else str(default + 1)).casefold()
        fitting = [
            index
            for index, choice in enumerate(choices)
            if typed == str(index + 1) or choice.casefold().startswith(typed)
        ]
        if len(fitting) == 1:
            return fitting[0]
        warn(f"Type a number from 1 to {len(choices)}.")
