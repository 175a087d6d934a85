"""Answers a shell's command when no daemon does."""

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

from bridge.app import open_app
from bridge.common.errors import BridgeError, ConfigError
from bridge.common.paths import Paths
from bridge.common.secrets import scrub
from bridge.config.decoding import decode, read_bytes
from bridge.config.keynames import KeyNames
from bridge.config.settings import Settings
from bridge.core import FolderBusyError
from bridge.frontends.shell import ShellRequest, respond
from bridge.frontends.shell_client import ask_daemon
from bridge.frontends.terminal import start_logging, write_line
from bridge.minecraft.properties import Overrides

_BUSY_SECONDS = 10
_PAUSE_SECONDS = 0.05


def respond_alone(paths: Paths, overrides: Overrides, request: dict[str, Any]) -> dict[str, Any]:
    """Open the folder for just this command."""
    asked = ShellRequest(**request)
    if asked.style == "complete" or asked.words[:1] in (["help"], ["version"]):
        return asyncio.run(rehearse(paths, asked))[0]  # These must work in any folder.
    start_logging(to_stderr=True)
    deadline = time.monotonic() + _BUSY_SECONDS
    while time.monotonic() < deadline:
        # If it is busy, a daemon is starting or another command is running.
        with contextlib.suppress(FolderBusyError), _prints_to_stderr():
            return asyncio.run(_respond_to_each(paths, overrides, asked))[0]
        time.sleep(_PAUSE_SECONDS)
        if response := ask_daemon(paths, request):
            return response
    raise BridgeError(
        f"Another bridge has {paths.root} open but does not answer here. If it runs in a "
        "container or as another user, run dbwapi there too."
    )


async def rehearse(paths: Paths, *requests: ShellRequest) -> list[dict[str, Any]]:
    """Answer from a copy of whatever loads, with no RCON and an empty store, changing nothing."""
    with tempfile.TemporaryDirectory(prefix="dbwapi-") as folder, _silence():
        copy = Paths(Path(folder))
        copy.properties.touch()
        copy.config.mkdir()
        copy.private.mkdir()
        if paths.properties.is_file():  # Else these are some other program's files.
            _copy_files(paths, copy)
            copy.config, copy.plugins = paths.config, paths.plugins
        try:
            return await _respond_to_each(copy, Overrides(), *requests)
        except BridgeError as error:  # It is the original that needs mending.
            raise BridgeError(str(error).replace(folder, str(paths.root))) from None


def _copy_files(paths: Paths, copy: Paths) -> None:
    for source, target, kind in (
        (paths.settings, copy.settings, Settings),
        (paths.key_names, copy.key_names, KeyNames),
    ):
        with contextlib.suppress(ConfigError):
            if data := read_bytes(source):
                decode(source, data, kind)
                target.write_bytes(data)
    with contextlib.suppress(OSError):
        for part in paths.private.glob(f"{paths.state.name}*"):
            shutil.copyfile(part, copy.private / part.name)


async def _respond_to_each(
    paths: Paths, overrides: Overrides, *requests: ShellRequest
) -> list[dict[str, Any]]:
    async with open_app(paths, overrides) as app:
        return [await respond(app.runner, request) for request in requests]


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
