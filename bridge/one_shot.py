"""Opens the host for one shell command when no daemon answers, and starts nothing."""

import asyncio
import contextlib
import io
import logging
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bridge.common.errors import BridgeError, ConfigError, FolderBusyError
from bridge.common.files import disk_is_full, has_room
from bridge.common.paths import Paths
from bridge.common.secrets import scrub
from bridge.features import build_host
from bridge.minecraft.properties import Overrides
from bridge.state.file import copy_state
from bridge.terminal.control import ShellRequest, respond
from bridge.terminal.control_client import ask_daemon
from bridge.terminal.output import start_logging, write_line

Json = dict[str, Any]

_BUSY_SECONDS = 10
_PAUSE_SECONDS = 0.05
_COPY_BYTES = 4 * 2**20


def run_one_shot(paths: Paths, overrides: Overrides, request: Json) -> Json:
    """Run one shell command, on the daemon if one answers, or else by opening the folder."""
    first_word = request["words"][:1]
    needs_no_server = request.get("style") == "complete" or first_word in (["help"], ["version"])
    if needs_no_server and _has_room_for_copy():
        return dry_run(paths, request)  # Tab, help and version must work in any folder.
    start_logging(to_stderr=True)
    deadline = time.monotonic() + _BUSY_SECONDS
    while time.monotonic() < deadline:
        if response := ask_daemon(paths, request):
            return response
        # If the folder is busy, a daemon is starting or another command is running.
        with contextlib.suppress(FolderBusyError), _prints_to_stderr():
            return asyncio.run(_open_and_respond(paths, overrides, request))
        time.sleep(_PAUSE_SECONDS)
    if not has_room(paths.private):  # The daemon may have had no room to publish its port.
        raise BridgeError(disk_is_full(paths.root))
    raise BridgeError(
        "A bridge is running in {folder}, but this command cannot reach it. If that bridge runs "
        "in a container or as another user, run this command in the same container or as that "
        "user.",
        folder=paths.root,
    )


def dry_run(paths: Paths, request: Json) -> Json:
    """Run a command on a temporary copy of the folder, so that nothing is changed.

    The copy has whichever config files load, no RCON and an empty store.
    """
    if not _has_room_for_copy():
        raise BridgeError(
            "The folder for temporary files is full. Free some disk space, and try again."
        )
    with tempfile.TemporaryDirectory(prefix="dbwapi-") as folder, _silence():
        copy = Paths(Path(folder))
        copy.properties.touch()
        copy.config.mkdir()
        copy.private.mkdir()
        # Outside a server's folder, any config files belong to some other program.
        if paths.is_remote or paths.properties.is_file():
            _copy_usable_files(paths, copy)
            copy.config = paths.config
            copy.plugins = paths.plugins
            copy.notes = paths.notes
            copy.recipe_types = paths.recipe_types
        try:
            return asyncio.run(_open_and_respond(copy, Overrides(), request))
        except BridgeError as error:  # Name the original file, which is the one to fix.
            raise BridgeError(str(error).replace(folder, str(paths.root))) from None


def _has_room_for_copy() -> bool:
    """Return True if the folder for temporary files has room for a dry run."""
    try:
        folder = Path(tempfile.gettempdir())
    except FileNotFoundError:  # None of the usual folders could be written.
        return False
    return has_room(folder, _COPY_BYTES)


def _copy_usable_files(paths: Paths, copy: Paths) -> None:
    """Copy the state, and each of the two config files that loads without an error."""
    config = build_host(paths).config
    with contextlib.suppress(ConfigError, OSError):
        config.read_settings()
        shutil.copyfile(paths.settings, copy.settings)
    with contextlib.suppress(ConfigError, OSError):
        config.read_key_names()
        shutil.copyfile(paths.key_names, copy.key_names)
    with contextlib.suppress(OSError):
        copy_state(paths.state, copy.private)


async def _open_and_respond(paths: Paths, overrides: Overrides, request: Json) -> Json:
    """Open the host, answer one request, and close the host again."""
    async with build_host(paths, overrides).open() as host:
        return await respond(host.commands, ShellRequest(**request))


@contextlib.contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """Send what plugins print to stderr, so that it stays out of the JSON that a script reads."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            yield
    finally:
        if printed.getvalue():
            write_line(scrub(printed.getvalue().rstrip()), to_stderr=True)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """Discard all logging and printing inside the `with` block."""
    logging.disable()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
