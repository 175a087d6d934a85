"""Passes the progress of one request on to everyone who shares its answer."""

import asyncio
import time

from bridge.ai.progress import Progress, Stage
from bridge.ai.routing.attempts import Attempt

MAX_LIVE_BYTES = 128 * 1024  # The rest of a longer answer comes when it is whole.

_UPDATE_SECONDS = 0.03


class Audience:
    """The askers of one request. Identical requests share one answer, so there may be several."""

    def __init__(self) -> None:
        self.members: list[Progress] = []
        self._stage = Stage.QUEUED
        self._next_update: asyncio.TimerHandle | None = None
        self._updated_at = 0.0

    def join(self, progress: Progress) -> None:
        """Add an asker, and bring it up to the stage that the request has reached."""
        self.members.append(progress)
        if self._stage is not Stage.QUEUED:
            progress.set_stage(self._stage)

    def set_stage(self, stage: Stage) -> None:
        """Tell every asker about a new stage."""
        if stage is not self._stage:
            self._stage = stage
            for progress in self.members:
                progress.set_stage(stage)

    def update_text_soon(self, attempt: Attempt, *, begins_in_thought: bool) -> None:
        """Schedule an update of the askers' text, so that a burst of tokens is parsed once."""
        if not self._next_update and attempt.stream.size <= MAX_LIVE_BYTES:
            delay = self._updated_at + _UPDATE_SECONDS - time.monotonic()
            loop = asyncio.get_running_loop()
            self._next_update = loop.call_later(delay, self._update, attempt, begins_in_thought)

    def cancel_update(self) -> None:
        """Cancel the scheduled update, because its attempt has ended."""
        if self._next_update:
            self._next_update.cancel()
            self._next_update = None

    def _update(self, attempt: Attempt, begins_in_thought: bool) -> None:
        self._next_update, self._updated_at = None, time.monotonic()
        readers = [progress for progress in self.members if progress.is_followed]
        text = attempt.text_to_show(begins_in_thought=begins_in_thought) if readers else ""
        if text:
            for progress in readers:
                progress.set_text(text, attempt.model.id, attempt.stream)
