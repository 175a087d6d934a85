"""Locks a server's folder, so that one process at a time has it open."""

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
    """Hold the folder's lock, or raise FolderBusyError at once if another process holds it.

    With `is_command`, a marker file tells other processes that the lock will soon be free.
    """
    async with contextlib.AsyncExitStack() as stack:
        try:
            make_folder(paths.root)
            _lock_folder_itself(paths.root, stack)
            make_folder(paths.private)
            make_private(paths.private)
            lock = filelock.AsyncFileLock(paths.lock, 0, 0o600, run_in_executor=False)
            await stack.enter_async_context(lock)
            give_to_owner(paths.lock, paths.lock.stat(), paths.private.stat())
            paths.command_mark.unlink(missing_ok=True)  # A killed command may have left one.
        except (filelock.Timeout, BlockingIOError):
            raise _busy_error(paths) from None
        except OSError as error:
            raise BridgeError(cannot_write(paths.private, error)) from None
        if is_command:
            with contextlib.suppress(OSError):
                paths.command_mark.touch()
                stack.callback(paths.command_mark.unlink, missing_ok=True)
        yield


def _lock_folder_itself(folder: Path, stack: contextlib.AsyncExitStack) -> None:
    """Lock the folder too, since the lock file can be deleted while it is held.

    Windows does not allow that deletion, and so needs no second lock. The file's lock is still
    needed, because a network mount may lock only files.
    """
    if sys.platform != "win32":
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, handle)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # A network mount may lock only files.
            if isinstance(error, BlockingIOError):
                raise


def _busy_error(paths: Paths) -> FolderBusyError:
    """Return the error that says who holds the lock: a shell command or another bridge."""
    if paths.command_mark.exists():
        return CommandRunningError(
            "Another dbwapi command is still running in {folder}. Try again when it has finished.",
            folder=paths.root,
        )
    return FolderBusyError(
        "Another bridge is already running in {folder}. You can use that bridge with commands such "
        "as dbwapi status. To start a new bridge, stop the running one first.",
        folder=paths.root,
    )
