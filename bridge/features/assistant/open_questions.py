"""Tracks the questions that players are waiting for, so that `stop` can end them."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from bridge import Player
from bridge.conversations.pages import Reader


class OpenQuestions:
    """The task that is answering each question from chat.

    Stopping cancels only that task, and the ask path does the rest. A question that has reached a
    model stays counted. A paid request runs to its end, because only that shows its cost. A request
    that another player shares goes on for that player.

    A chat line can be faked, so a stop is always announced to the player. It has no `undo`, since
    the player loses only one answer and can ask again.
    """

    def __init__(self) -> None:
        self._readers: dict[asyncio.Task[Any], Reader] = {}

    @contextlib.contextmanager
    def stoppable(self, reader: Reader) -> Iterator[None]:
        """Run a block that answers one question. `stop` ends the block early, with no error."""
        task = asyncio.current_task()
        assert task
        self._readers[task] = reader
        try:
            yield
        except asyncio.CancelledError:
            was_stopped = task not in self._readers
            if not was_stopped or task.uncancel():  # The bridge itself is shutting down.
                raise
        finally:
            self._readers.pop(task, None)

    def stop(self, player: Player, topic: str | None = None) -> bool:
        """End a player's questions, on one topic or on all. Return whether there were any."""
        tasks = [
            task
            for task, reader in self._readers.items()
            if reader.player.uuid == player.uuid and topic in (None, reader.topic)
        ]
        for task in tasks:
            del self._readers[task]
            task.cancel()
        return bool(tasks)
