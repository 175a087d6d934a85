"""Renders spans, and the daemon's own log, for a terminal."""

import logging
import time
from collections.abc import Iterable

import click

from bridge.common.text import Color, Reply, Span, safe_to_show
from bridge.frontends.shell_client import wants_color

_ANSI: dict[Color, str] = {
    "black": "black",
    "dark_blue": "blue",
    "dark_green": "green",
    "dark_aqua": "cyan",
    "dark_red": "red",
    "dark_purple": "magenta",
    "gold": "yellow",
    "gray": "bright_black",
    "dark_gray": "bright_black",
    "blue": "bright_blue",
    "green": "bright_green",
    "aqua": "bright_cyan",
    "red": "bright_red",
    "light_purple": "bright_magenta",
    "yellow": "bright_yellow",
    "white": "bright_white",
}


def render(spans: Iterable[Span], *, in_color: bool) -> str:
    return "".join(_styled(span) if in_color else safe_to_show(span.text) for span in spans)


def show(reply: Reply) -> None:
    click.echo(render(reply.spans, in_color=wants_color()))


class LogHandler(logging.Handler):
    """Everything logged goes through here, tracebacks too, so that no secret gets out."""

    def emit(self, record: logging.LogRecord) -> None:
        color: Color | None = "red" if record.levelno >= logging.WARNING else None
        when = time.strftime("%H:%M:%S ", time.localtime(record.created))
        try:
            spans = [Span(when, "gray"), Span(self.format(record), color)]
            click.echo(render(spans, in_color=wants_color()))
        except OSError:
            pass  # Nobody reads the output any more, or its disk is full. Chat must go on.
        except Exception:
            self.handleError(record)


def _styled(span: Span) -> str:
    text = safe_to_show(span.text)
    if span == Span(span.text, suggest=span.suggest) or not text:
        return text
    return click.style(
        text,
        fg=_ANSI[span.color] if span.color else None,
        bold=span.bold or None,
        italic=span.italic or None,
        underline=span.underlined or None,
        strikethrough=span.strikethrough or None,
    )
