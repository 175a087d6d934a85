"""Renders spans, and the daemon's own log, for a terminal."""

import contextlib
import copy
import json
import logging
import os
import time
from collections.abc import Iterable
from pathlib import Path

import click

from bridge.common import hints
from bridge.common.secrets import scrub
from bridge.terminal.control_client import wants_color
from bridge.terminal.output_buffer import OutputBuffer
from bridge.text.spans import Color, Reply, Span, safe_to_show

_OWN_CODE = f"{Path(__file__).parent.parent}{os.sep}"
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
    """Join spans into text that is safe to print, with ANSI styles if `in_color`."""
    return "".join(
        _with_ansi_codes(span) if in_color else safe_to_show(span.text) for span in spans
    )


def with_command(spans: Iterable[Span], command: str, *, since: int = 0) -> list[Span]:
    """Return the spans with hints that name this command, for a terminal that needs it.

    Only links, and messages that were made after the moment `since`, are changed. So an answer or
    a stored value stays as it is, even if it repeats a message. A red error or warning may have
    been made earlier, as when the bridge started.
    """

    def rewrite(span: Span) -> str:
        if span.suggest and span.text.startswith(f"{hints.PLAIN_COMMAND} "):
            return command + span.text.removeprefix(hints.PLAIN_COMMAND)
        return hints.rewrite_noted(span.text, command, since=0 if span.color == "red" else since)

    return [span.with_text(rewrite(span)) for span in spans]


def render_json(reply: Reply) -> str:
    """Format a reply as the JSON that `--json` prints, with secrets removed."""
    whole = {"ok": not reply.status, "message": reply.text, "data": reply.data}
    return scrub(json.dumps(whole, indent=2, default=str))


def show_reply(reply: Reply, *, as_json: bool = False) -> None:
    """Print a reply, as styled text or as JSON."""
    write_line(render_json(reply) if as_json else render(reply.spans, in_color=True))


def write_line(text: str, *, to_stderr: bool = False) -> None:
    """Print a line, through the background writer if that is running.

    Colours are removed where they are not wanted.
    """
    if _buffer.is_in_use and not to_stderr:
        _buffer.add(text)
    else:
        _write_now(text, to_stderr=to_stderr)


def _write_now(text: str, *, to_stderr: bool = False) -> None:
    """Print a line from this thread, and ignore a failure to write."""
    with contextlib.suppress(OSError):  # The reader may have gone, or the disk may be full.
        click.echo(text, err=to_stderr, color=wants_color(to_stderr=to_stderr))


_buffer = OutputBuffer(_write_now)
writing_in_background = _buffer.in_use


def start_logging(*, to_stderr: bool = False) -> None:
    """Send all logging, and Python's warnings, through `LogHandler`."""
    logging.basicConfig(handlers=[LogHandler(to_stderr=to_stderr)], format="%(message)s")
    logging.captureWarnings(True)


class LogHandler(logging.Handler):
    """Prints log records with secrets removed. Everything logged passes here, tracebacks too."""

    def __init__(self, *, to_stderr: bool = False) -> None:
        super().__init__()
        self._to_stderr = to_stderr

    def emit(self, record: logging.LogRecord) -> None:
        color: Color | None = "red" if record.levelno >= logging.WARNING else None
        when = time.strftime("%H:%M:%S ", time.localtime(record.created))
        try:
            spans = [Span(when, "gray"), Span(self._text_of(record), color)]
            write_line(render(spans, in_color=True), to_stderr=self._to_stderr)
        except Exception:
            self.handleError(record)

    def _text_of(self, record: logging.LogRecord) -> str:
        """Format a record, with hints that name the command which starts this program.

        A warning's arguments are often whole messages. Other arguments may be a player's text, and
        so may anything that a plugin logs.
        """
        if not record.pathname.startswith(_OWN_CODE):
            return self.format(record)
        command = hints.command()
        record = copy.copy(record)
        in_template = command.replace("%", "%%") if record.args else command
        record.msg = hints.rewrite_all(str(record.msg), in_template)
        text = self.format(record)
        return hints.rewrite_noted(text, command) if record.levelno >= logging.WARNING else text


def _with_ansi_codes(span: Span) -> str:
    """Return a span's text, made safe to print, inside the ANSI codes for its style."""
    text = safe_to_show(span.text)
    is_unstyled = not any((span.color, span.bold, span.italic, span.underlined, span.strikethrough))
    if is_unstyled or not text:
        return text
    return click.style(
        text,
        fg=_ANSI[span.color] if span.color else None,
        bold=span.bold or None,
        italic=span.italic or None,
        underline=span.underlined or None,
        strikethrough=span.strikethrough or None,
    )
