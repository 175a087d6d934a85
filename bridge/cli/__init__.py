"""The `dbwapi` program.

Imports wait until they are needed, so that a command to a running daemon answers at once.
"""

import os
import sys
from itertools import takewhile
from pathlib import Path

import click

from bridge.cli.invocation import name_server_in_hints
from bridge.cli.program import program
from bridge.common import hints
from bridge.common.errors import BridgeError
from bridge.common.files import cannot_read
from bridge.common.i18n import _

_INTERRUPTED = 130


def main() -> None:
    """Run the program and exit with its status. An expected error is shown as a message."""
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: PTH123, SIM115 - stdin may be closed.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe cannot take every character.
    # Look for --json here, since a usage error may stop click before it reads that option.
    as_json = "--json" in takewhile(lambda word: word != "--", sys.argv)
    name_server_in_hints(Path())
    try:
        # Left to itself on Windows, click would expand the * and ~ in a key or a server's command.
        status = program(prog_name="dbwapi", standalone_mode=False, windows_expand_args=False)
    except click.Abort:
        status = _INTERRUPTED
    except click.UsageError as error:
        command = error.ctx.command_path.strip() if error.ctx else hints.PLAIN_COMMAND
        if not as_json:
            command = hints.command() + command.removeprefix(hints.PLAIN_COMMAND)
        message = error.format_message() + " " + _("See {command} --help.", command=command)
        status = _show_error(message, error.exit_code, as_json=as_json)
    except BridgeError as error:
        status = _show_error(str(error), 1, as_json=as_json)
    except PermissionError as error:
        status = _show_error(cannot_read(error.filename, error), 1, as_json=as_json)
    sys.exit(status)


def _show_error(message: str, status: int, *, as_json: bool) -> int:
    """Print an error as text or as JSON, and return the exit status."""
    from bridge.terminal.output import show_reply
    from bridge.text.spans import Reply, Status

    if not as_json:
        message = hints.rewrite_noted(message, hints.command())
    show_reply(Reply.error(message, status=Status(status)), as_json=as_json)
    return status
