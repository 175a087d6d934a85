"""Lets one process at a time have a server's folder."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import filelock

from bridge.common.errors import BridgeError, CommandRunningError, FolderBusyError
from bridge.common.files import cannot_write, make_folder
from bridge.common.ownership import give_to_owner, make_private
from bridge.common.paths import Paths


@contextlib.asynccontextmanager
async def locking(paths: Paths, *, is_command: bool) -> AsyncIterator[None]:
    """Raises FolderBusyError, without waiting, if another process has it."""
    async with contextlib.AsyncExitStack() as stack:
        try:
            make_folder(paths.root)
            _lock_folder_itself(paths.root, stack)
            make_folder(paths.private)
            make_private(paths.private)
            lock = filelock.AsyncFileLock(paths.lock, 0, 0o600, run_in_executor=False)
            await stack.enter_async_context(lock)
            give_to_owner(paths.lock, paths.lock.stat(), paths.private.stat())
            paths.command_mark.unlink(missing_ok=True)  # Of one that was killed.
        except (filelock.Timeout, BlockingIOError):
            raise _busy(paths) from None
        except OSError as error:
            raise BridgeError(cannot_write(paths.private, error)) from None
        if is_command:
            with contextlib.suppress(OSError):
                paths.command_mark.touch()
                stack.callback(paths.command_mark.unlink, missing_ok=True)
        yield


def _lock_folder_itself(folder: Path, stack: contextlib.AsyncExitStack) -> None:
    """The lock file can be deleted from under its holder, except on Windows."""
    if sys.platform != "win32":
        import fcntl

        stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # A network mount may lock only files.
            if isinstance(error, BlockingIOError):
                raise


def _busy(paths: Paths) -> FolderBusyError:
    if paths.command_mark.exists():
        return CommandRunningError(
            "A dbwapi command is at work in {folder}. Try again when it ends.", folder=paths.root
        )
    return FolderBusyError(
        "Another bridge is already running on {folder}. Stop it first, or send it commands, such "
        "as dbwapi status.",
        folder=paths.root,
    )
