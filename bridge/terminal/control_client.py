"""The shell's end of the control channel. It imports little, so that a command answers at once."""

import json
import os
import socket
import sys
from typing import Any

from bridge.common import hints
from bridge.common.errors import BridgeError
from bridge.common.paths import Paths
from bridge.terminal.window import turn_on_color

HOST = "127.0.0.1"
_GREETING_SECONDS = 3


def wants_color(*, to_stderr: bool = False) -> bool:
    """Return True if the output is a terminal with colours, and the environment allows them."""
    stream = sys.stderr if to_stderr else sys.stdout
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    is_wanted = bool(stream and stream.isatty() and not is_refused)
    return is_wanted and turn_on_color(to_stderr=to_stderr)


def ask_daemon(paths: Paths, request: dict[str, Any]) -> dict[str, Any] | None:
    """Send a request to this folder's daemon and return the response, or None if none answers."""
    try:
        channel = json.loads(paths.control.read_bytes())
        connection = socket.create_connection((HOST, channel["port"]), _GREETING_SECONDS)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    with connection, connection.makefile("rb") as reader:
        try:
            # After a kill the file stays, and another program may have the port. The greeting
            # shows that this is the daemon, before a request that may hold a key is sent.
            if reader.readline(200).strip() != channel["greeting"].encode():
                return None
        except OSError:
            return None
        connection.settimeout(None)
        request = {"token": channel["token"], "command": hints.command(), **request}
        try:
            connection.sendall(json.dumps(request).encode() + b"\n")
            response: dict[str, Any] = json.loads(reader.readline())
        except (OSError, ValueError):
            raise BridgeError(
                "The bridge stopped before it answered. Check whether the command took effect."
            ) from None
        return response
