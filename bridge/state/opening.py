"""Locks a server's folder and opens its state database."""

import contextlib
from collections.abc import AsyncIterator

from bridge.common.files import write_atomic
from bridge.common.paths import Paths
from bridge.state.database import State
from bridge.state.lock import locking


@contextlib.asynccontextmanager
async def open_state(paths: Paths, *, is_command: bool) -> AsyncIterator[State]:
    """Hold the lock and the open database. Raises FolderBusyError if another process has them.

    A mark records that the folder has been opened, so that a missing database counts as lost.
    """
    is_new = not (paths.opened_mark.exists() or paths.lock.exists())
    async with locking(paths, is_command=is_command):
        with contextlib.closing(State(paths.state, is_new=is_new)) as state:
            with contextlib.suppress(OSError):  # A full disk must not keep it from opening.
                if not paths.opened_mark.exists():
                    write_atomic(paths.opened_mark, b"")
            yield state
