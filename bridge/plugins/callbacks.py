"""Calls the `on_turn`, `on_wait` and `on_text` options of `request_ai` as an answer progresses."""

import contextlib
from collections.abc import Callable
from typing import Any

from bridge.ai.progress import Stage
from bridge.conversations.answer import Answer

Callback = Callable[..., Any]


class Callbacks:
    """The callbacks of one request. One that raises is reported, and is not called again."""

    def __init__(self, report: Callable[[Exception], object], **callbacks: Callback | None) -> None:
        self._report = report
        self._callbacks = {name: callback for name, callback in callbacks.items() if callback}
        self._stage = Stage.QUEUED

    async def follow(self, answer: Answer) -> None:
        """Wait for the answer, and make the calls on the way."""
        if not self._callbacks:
            await answer
            return
        last_text = ""
        try:
            async with contextlib.aclosing(aiter(answer)) as texts:
                async for text in texts:
                    self._enter(answer.stage)
                    is_new = text and text != last_text and not answer.is_done
                    if is_new and self._call("on_text", text):
                        answer.mark_shown()
                    last_text = text
        finally:
            self._enter(answer.stage)  # A request can get its turn and fail in the same instant.

    def _enter(self, stage: Stage) -> None:
        """Make the calls for a change of stage."""
        before, self._stage = self._stage, stage
        if stage is before:
            return
        if before is Stage.QUEUED:
            self._call("on_turn")
        if Stage.WAITING_FOR_MODEL in (before, stage):
            self._call("on_wait", stage is Stage.WAITING_FOR_MODEL)

    def _call(self, name: str, *arguments: object) -> object:
        """Call one callback, if it was given, and return its result."""
        callback = self._callbacks.get(name)
        try:
            return callback(*arguments) if callback else None
        except Exception as error:
            del self._callbacks[name]
            self._report(error)
            return None
