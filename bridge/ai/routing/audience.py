"""Passes the progress of one request on to everyone who shares its answer."""

import asyncio

from bridge.ai.progress import Progress, Stage
from bridge.ai.routing.attempts import Attempt
from bridge.ai.routing.contexts import Contexts

MAX_LIVE_BYTES = 128 * 1024
"""Limit: The part of an answer that is passed on while the model is still writing. The rest is
passed on when the answer is complete."""

_UPDATE_SECONDS = 0.03


class Audience:
    """The askers of one request. Identical requests share one answer, so there may be several."""

    def __init__(self, contexts: Contexts) -> None:
        self._contexts = contexts
        self._loop = asyncio.get_running_loop()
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
        """Move every asker on to a new stage."""
        if stage is not self._stage:
            self._stage = stage
            for progress in self.members:
                progress.set_stage(stage)

    def update_text_soon(self, attempt: Attempt, *, begins_in_thought: bool) -> None:
        """Schedule an update of the askers' text, so that a burst of tokens is parsed once."""
        if not self._next_update and attempt.stream.size <= MAX_LIVE_BYTES:
            delay = self._updated_at + _UPDATE_SECONDS - self._loop.time()
            self._next_update = self._loop.call_later(
                delay, self._update, attempt, begins_in_thought
            )

    def cancel_update(self) -> None:
        """Cancel the scheduled update, because its attempt has ended."""
        if self._next_update:
            self._next_update.cancel()
            self._next_update = None

    def _update(self, attempt: Attempt, begins_in_thought: bool) -> None:
        """Give the text so far to the askers who follow it, unless the prompt may have been cut."""
        self._next_update = None
        self._updated_at = self._loop.time()
        readers = [progress for progress in self.members if progress.wants_text]
        model, stream = attempt.model, attempt.stream
        if not readers:
            return
        if self._contexts.may_be_cut(model, attempt.estimated_tokens, stream.fingerprint):
            return
        if text := stream.text(begins_in_thought=begins_in_thought):
            for progress in readers:
                progress.set_text(text, model.id, stream)
