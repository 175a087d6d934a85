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


def run_one_shot(paths: Paths, overrides: Overrides, request: Json) -> Json:
    """Open the folder for just this command, unless a daemon has it."""
    if request.get("style") == "complete" or request["words"][:1] in (["help"], ["version"]):
        return dry_run(paths, request)  # These must work in any folder.
    start_logging(to_stderr=True)
    deadline = time.monotonic() + _BUSY_SECONDS
    while time.monotonic() < deadline:
        if response := ask_daemon(paths, request):
            return response
        # If it is busy, a daemon is starting or another command is running.
        with contextlib.suppress(FolderBusyError), _prints_to_stderr():
            return asyncio.run(_respond(paths, overrides, request))
        time.sleep(_PAUSE_SECONDS)
    raise BridgeError(
        "Another bridge has {folder} open but does not answer here. If it runs in a container or "
        "as another user, run dbwapi there too.",
        folder=paths.root,
    )


def dry_run(paths: Paths, request: Json) -> Json:
    """Answer from a copy of whatever loads, with no RCON and an empty store, changing nothing."""
    with tempfile.TemporaryDirectory(prefix="dbwapi-") as folder, _silence():
        copy = Paths(Path(folder))
        copy.properties.touch()
        copy.config.mkdir()
        copy.private.mkdir()
        if (
            paths.is_remote or paths.properties.is_file()
        ):  # Else these are some other program's files.
            _copy_files(paths, copy)
            copy.config, copy.plugins, copy.notes = paths.config, paths.plugins, paths.notes
        try:
            return asyncio.run(_respond(copy, Overrides(), request))
        except BridgeError as error:  # It is the original that needs mending.
            raise BridgeError(str(error).replace(folder, str(paths.root))) from None


def _copy_files(paths: Paths, copy: Paths) -> None:
    config = build_host(paths).config
    with contextlib.suppress(ConfigError, OSError):
        config.read_settings()
        shutil.copyfile(paths.settings, copy.settings)
    with contextlib.suppress(ConfigError, OSError):
        config.read_key_names()
        shutil.copyfile(paths.key_names, copy.key_names)
    with contextlib.suppress(OSError):
        copy_state(paths.state, copy.private)


async def _respond(paths: Paths, overrides: Overrides, request: Json) -> Json:
    async with build_host(paths, overrides).open() as host:
        return await respond(host.commands, ShellRequest(**request))


@contextlib.contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """What a plugin prints must not end up in the JSON that a script is reading."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            yield
    finally:
        if printed.getvalue():
            write_line(scrub(printed.getvalue().rstrip()), to_stderr=True)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    logging.disable()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
