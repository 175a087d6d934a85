"""Keeps the chat messages that are waiting on disk, so that they outlast the bridge."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

import msgspec

from bridge.common.files import cannot_write, write_atomic
from bridge.common.player import Player
from bridge.common.tasks import Tasks

log = logging.getLogger(__name__)


class ChatMessage(msgspec.Struct, eq=False):
    reader: Player | None
    """None for everyone."""
    asker: Player | None
    """Of a public answer. If they miss it, it becomes a message for them."""
    components: list[str]
    time: float
    is_urgent: bool = False
    sent: int = 0
    is_in_doubt: bool = False
    """The next component was sent, but its reply never came."""


class OutboxFile:
    """There is no file while nothing waits."""

    def __init__(self, path: Path, waiting: Callable[[], list[ChatMessage]]) -> None:
        self._path = path
        self._waiting = waiting
        self._tasks = Tasks()
        self._saving = asyncio.Lock()
        self._is_due = False
        self.exists = False

    def load(self) -> list[ChatMessage]:
        with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
            data, self.exists = self._path.read_bytes(), True
            return msgspec.json.decode(data, type=list[ChatMessage])
        return []

    def save_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            self._tasks.start(self.save())

    async def save(self) -> None:
        async with self._saving:
            self._is_due, waiting = False, self._waiting()
            if waiting or self.exists:
                self.exists = bool(waiting)
                await asyncio.to_thread(
                    self._write, msgspec.json.encode(waiting) if waiting else None
                )

    def _write(self, data: bytes | None) -> None:
        try:
            if data:
                write_atomic(self._path, data, private=True)
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            log.warning("%s", cannot_write(self._path, error))
