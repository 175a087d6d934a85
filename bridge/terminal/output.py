"""Renders spans, and the daemon's own log, for a terminal."""

import contextlib
import json
import logging
import time
from collections.abc import Iterable

import click

from bridge.common.secrets import scrub
from bridge.terminal.control_client import wants_color
from bridge.terminal.output_buffer import OutputBuffer
from bridge.text.spans import Color, Reply, Span, safe_to_show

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


def render_json(reply: Reply) -> str:
    whole = {"ok": not reply.status, "message": reply.text, "data": reply.data}
    return scrub(json.dumps(whole, indent=2, default=str))


def show_reply(reply: Reply, *, as_json: bool = False) -> None:
    write_line(render_json(reply) if as_json else render(reply.spans, in_color=True))


def write_line(text: str, *, to_stderr: bool = False) -> None:
    """Colours are dropped where they are not wanted."""
    if _buffer.is_in_use and not to_stderr:
        _buffer.add(text)
    else:
        _write_now(text, to_stderr=to_stderr)


def _write_now(text: str, *, to_stderr: bool = False) -> None:
    with contextlib.suppress(OSError):  # Its reader may have gone, or its disk be full.
        click.echo(text, err=to_stderr, color=wants_color(to_stderr=to_stderr))


_buffer = OutputBuffer(_write_now)
writing_in_background = _buffer.in_use


def start_logging(*, to_stderr: bool = False) -> None:
    logging.basicConfig(handlers=[LogHandler(to_stderr=to_stderr)], format="%(message)s")
    logging.captureWarnings(True)


class LogHandler(logging.Handler):
    """Everything logged goes through here, tracebacks too, so that no secret gets out."""

    def __init__(self, *, to_stderr: bool = False) -> None:
        super().__init__()
        self._to_stderr = to_stderr

    def emit(self, record: logging.LogRecord) -> None:
        color: Color | None = "red" if record.levelno >= logging.WARNING else None
        when = time.strftime("%H:%M:%S ", time.localtime(record.created))
        try:
            spans = [Span(when, "gray"), Span(self.format(record), color)]
            write_line(render(spans, in_color=True), to_stderr=self._to_stderr)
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
