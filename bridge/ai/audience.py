"""Tells all who wait for one answer how it is getting on."""

import asyncio
import time
from collections.abc import Callable

from bridge.ai.attempts import Attempt
from bridge.ai.messages import Observer
from bridge.common.tasks import report

MAX_LIVE_BYTES = 128 * 1024  # The rest of a longer answer comes when it is whole.

_TELLING_SECONDS = 0.03


class Audience:
    def __init__(self) -> None:
        self.observers: list[Observer] = []
        self._has_turn = self._is_waiting = False
        self._next_telling: asyncio.TimerHandle | None = None
        self._told_at = 0.0

    def join(self, observer: Observer) -> None:
        self.observers.append(observer)
        if self._has_turn:
            _tell(observer.on_turn)
        if self._is_waiting:
            _tell(observer.on_wait, True)

    def tell_turn(self) -> None:
        self._has_turn = True
        for observer in self.observers:
            _tell(observer.on_turn)

    def tell_wait(self, *, is_waiting: bool) -> None:
        if is_waiting != self._is_waiting:
            self._is_waiting = is_waiting
            for observer in self.observers:
                _tell(observer.on_wait, is_waiting)

    def follow(self, attempt: Attempt | None, begins_in_thought: bool = False) -> None:
        """Pass its text on soon: a burst of tokens is then read through once."""
        if attempt is None and self._next_telling:
            self._next_telling.cancel()
            self._next_telling = None
        elif attempt and not self._next_telling and attempt.stream.size <= MAX_LIVE_BYTES:
            self._next_telling = asyncio.get_running_loop().call_later(
                self._told_at + _TELLING_SECONDS - time.monotonic(),
                self._tell_text,
                attempt,
                begins_in_thought,
            )

    def _tell_text(self, attempt: Attempt, begins_in_thought: bool) -> None:
        self._next_telling, self._told_at = None, time.monotonic()
        readers = [observer.on_text for observer in self.observers if observer.on_text]
        if readers and (text := attempt.text_to_show(begins_in_thought=begins_in_thought)):
            for reader in readers:
                attempt.stream.is_shown |= bool(_tell(reader, attempt.model.id, text))


def _tell(callback: Callable[..., object] | None, *news: object) -> object:
    """A plugin's faulty callback must not cost the others their answer."""
    try:
        return callback(*news) if callback else None
    except Exception as error:
        report(error)
        return None
