"""Runs the Minecraft server as a child of the bridge, so that one window serves both.

The server's console is a pipe here, so the server turns off its own Tab completion and colours.
"""

import asyncio
import contextlib
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bridge.common.errors import BridgeError
from bridge.common.files import cause
from bridge.common.i18n import _
from bridge.common.secrets import scrub
from bridge.common.tasks import wait_for_event
from bridge.terminal.output import write_line

log = logging.getLogger(__name__)

_LONGEST_LINE_BYTES = 64 * 1024
"""Limit: A line of the server's output that has not ended yet. The part so far is shown."""
_FINAL_OUTPUT_SECONDS = 2  # Something that the server started may hold its output open for ever.
_HAS_LOADED = re.compile(r"Done \([\d.,]+s\)!")
_WINDOWS_FLAGS = 0
if sys.platform == "win32":
    # Windows kills every process of a console that is closed. With a hidden console of its own,
    # the server can finish saving after the bridge has gone.
    _WINDOWS_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW


class ServerProcess(asyncio.SubprocessProtocol):
    """The server's process: starts and stops it, types into its console and prints its output."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        """Find the program to run, or raise BridgeError if there is none."""
        self._command = [_find_program(command[0], folder), *command[1:]]
        self._folder = folder
        self._transport: asyncio.SubprocessTransport | None = None
        self._unfinished_line = b""
        self._was_told_to_stop = False
        self._interruptions = 0
        self._output_ended = asyncio.Event()
        self._has_exited = asyncio.Event()
        self.has_loaded = False

    @property
    def has_started(self) -> bool:
        return self._transport is not None

    async def start(self) -> None:
        """Start the server in its folder, or raise BridgeError."""
        try:
            self._transport, _protocol = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *self._command,
                cwd=self._folder,
                stderr=subprocess.STDOUT,
                # In its own process group the server misses Ctrl-C, so we can send `stop` instead.
                start_new_session=True,
                creationflags=_WINDOWS_FLAGS,
            )
        except OSError as error:
            raise BridgeError(
                "Cannot start {name}: {reason}. If it is a script, put sh before its name, for "
                "example: dbwapi run -- sh run.sh",
                name=self._command[0],
                reason=cause(error),
            ) from None

    def send_line(self, line: str) -> None:
        """Write a line to the server's console."""
        console = self._transport.get_pipe_transport(0) if self._transport else None
        if isinstance(console, asyncio.WriteTransport) and not console.is_closing():
            console.write(f"{line}\n".encode(errors="replace"))
        else:
            log.warning("The server did not get that line, because it is not reading its console.")

    def stop(self) -> None:
        """Send `stop` once. There is no time limit, since a large world takes long to save."""
        if not self._was_told_to_stop:
            self._was_told_to_stop = True
            log.info("Stopping the server.")
            self.send_line("stop")

    def interrupt(self) -> None:
        """Handle Ctrl-C: the first stops the server, the second warns, and the third kills it.

        No other signal counts towards the kill, since a closing window sends several.
        """
        self._interruptions += 1
        self.stop()
        if self._interruptions == 2:
            log.warning(
                "The server is still stopping. If you press Ctrl-C again, the server is killed, "
                "and anything that it has not saved is lost."
            )
        elif self._interruptions > 2 and self._transport and not self._has_exited.is_set():
            _kill_with_children(self._transport.get_pid())

    async def exit_code(self) -> int:
        """Wait for the server to exit, and return its exit code.

        As in a shell, death by a signal gives 128 plus the signal's number.
        """
        assert self._transport, "it has been started"
        await self._has_exited.wait()
        await wait_for_event(self._output_ended, _FINAL_OUTPUT_SECONDS)
        self._transport.close()
        code = self._transport.get_returncode() or 0
        return code if code >= 0 else 128 - code

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        """Print the complete lines of the server's output, and keep the rest for later."""
        lines, newline, self._unfinished_line = (self._unfinished_line + data).rpartition(b"\n")
        if newline:
            self._relay(lines)
        if len(self._unfinished_line) > _LONGEST_LINE_BYTES:
            self._relay_unfinished_line()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        """Print the rest of the output once the server's stdout has closed."""
        if fd == 1:
            self._relay_unfinished_line()
            self._output_ended.set()

    def process_exited(self) -> None:
        self._has_exited.set()

    def _relay_unfinished_line(self) -> None:
        """Print the output that has no line break yet."""
        if self._unfinished_line:
            self._relay(self._unfinished_line)
        self._unfinished_line = b""

    def _relay(self, lines: bytes) -> None:
        """Print the server's output with secrets removed, and watch for the end of start-up."""
        text = lines.decode(errors="replace").replace("\r", "")
        write_line(scrub(text))
        if _HAS_LOADED.search(text):
            self.has_loaded = True


def _find_program(name: str, folder: Path) -> str:
    """Return the full path of a program on PATH or in the folder, or raise BridgeError."""
    if not folder.is_dir():
        raise BridgeError(
            "The folder {folder} does not exist. Create it, or give another folder with --server.",
            folder=folder,
        )
    is_bare_name = Path(name).name == name
    on_path = shutil.which(name) if is_bare_name else None
    found = on_path or shutil.which(folder / name)
    if found:
        return str(Path(found).absolute())
    if (folder / name).is_file():
        raise BridgeError(
            "Cannot start {name}, because it is not a program. Give the whole command, for "
            "example: dbwapi run -- java -jar server.jar nogui",
            name=name,
        )
    advice = _("Install that program, or give its full path.")
    if " -" in name:
        advice = _("Remove the quotes around the command.")
    raise BridgeError(
        "Cannot start the server: there is no program {name}. {advice}", name=name, advice=advice
    )


def _kill_with_children(pid: int) -> None:
    """Kill a process and its children, since it may be only a script that runs the server."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], check=False)
        else:
            os.killpg(pid, signal.SIGKILL)
