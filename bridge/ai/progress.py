"""The live state of a request, which its asker can follow while it waits for the answer."""

import asyncio
from collections.abc import AsyncIterator
from enum import Enum, auto
from typing import Any

from bridge.ai.replies.stream import Stream
from bridge.common.tasks import wait_for_event


class Stage(Enum):
    """What a request is waiting for: `QUEUED`, `ANSWERING` or `WAITING_FOR_MODEL`.

    Example:
        is_queued = answer.stage is Stage.QUEUED
    """

    QUEUED = auto()
    """It is waiting for its turn."""
    ANSWERING = auto()
    """It has had its turn. The stage stays so through later rounds of tool calls."""
    WAITING_FOR_MODEL = auto()
    """Every model is busy or failing, and it is waiting for one to come back."""


class Progress:
    """The stage that a request has reached, and the text that has been written so far.

    It holds only the latest state, and no queue of updates. A slow reader therefore costs no
    memory, and never sees the text of a call that has failed in the meantime.
    """

    def __init__(self) -> None:
        self.stage = Stage.QUEUED
        self.model = ""
        """The id of the model that is writing."""
        self._has_reader = False
        self._is_text_hidden = False
        self._text = ""
        self._stream: Stream | None = None
        self._has_changed = asyncio.Event()

    @property
    def text(self) -> str:
        """All that has been written so far. It starts again after a failover or a tool call."""
        return "" if self._stream and self._stream.is_discarded else self._text

    @property
    def wants_text(self) -> bool:
        """Whether anyone reads the unfinished text. If not, it is never parsed."""
        return self._has_reader and not self._is_text_hidden

    def hide_text(self) -> None:
        """Report only the stages from now on."""
        self._is_text_hidden = True

    def mark_shown(self) -> None:
        """Record that someone has seen the text, so that no other model takes over.

        Call it before awaiting anything, or the text may be another call's by then.
        """
        if self._stream and self.text:
            self._stream.is_shown = True

    async def changes(self, asking: asyncio.Task[Any]) -> AsyncIterator[None]:
        """Yield when the stage changes or a model writes, until the asking task has ended."""
        self._has_reader = True
        asking.add_done_callback(lambda _task: self._has_changed.set())
        while not asking.done():
            await wait_for_event(self._has_changed, None)
            if not asking.done():
                yield

    def set_stage(self, stage: Stage) -> None:
        """Move on to a stage, and wake the reader."""
        self.stage = stage
        self._has_changed.set()

    def set_text(self, text: str, model: str = "", stream: Stream | None = None) -> None:
        """Replace the text with what `model` has written to `stream`, and wake the reader."""
        self._text, self.model, self._stream = text, model, stream
        self._has_changed.set()
