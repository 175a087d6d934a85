"""Keeps the chat messages that are waiting on disk, so that they outlast the bridge."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

import msgspec

from bridge.common.files import cannot_write, rewrite_private
from bridge.common.player import Player
from bridge.common.tasks import Tasks

log = logging.getLogger(__name__)


class ChatMessage(msgspec.Struct, eq=False, weakref=True):
    """A message that waits to be shown in chat, and how much of it has been sent."""

    reader: Player | None
    """The player who is to see the message, or None for everyone."""
    asker: Player | None
    """Who asked for this public answer. If they miss it, it is sent again to them alone."""
    components: list[str]
    time: float
    is_urgent: bool = False
    sent: int = 0
    is_in_doubt: bool = False
    """The next component was sent, but its reply never came."""


class OutboxFile:
    """The file of waiting messages. It exists only while some are waiting."""

    def __init__(self, path: Path, waiting: Callable[[], list[ChatMessage]]) -> None:
        self._path = path
        self._waiting = waiting
        self._tasks = Tasks()
        self._saving = asyncio.Lock()
        self._is_due = False
        self.exists = False

    def load(self) -> list[ChatMessage]:
        """Return the saved messages, or none if the file is missing or damaged."""
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
            data = self._path.read_bytes()
            self.exists = True
            return msgspec.json.decode(data, type=list[ChatMessage])
        return []

    def save_soon(self) -> None:
        """Start a save in the background, unless one is already waiting to begin."""
        if not self._is_due:
            self._is_due = True
            self._tasks.start(self.save())

    async def save(self) -> None:
        """Write the waiting messages, or delete the file if there are none."""
        async with self._saving:
            self._is_due = False
            waiting = self._waiting()
            if waiting or self.exists:
                self.exists = bool(waiting)
                data = msgspec.json.encode(waiting) if waiting else None
                await asyncio.to_thread(self._write, data)

    def _write(self, data: bytes | None) -> None:
        """Write the data, or delete the file if it is None. A failure is only logged."""
        try:
            if data:
                rewrite_private(self._path, data)
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            log.warning("%s", cannot_write(self._path, error))
