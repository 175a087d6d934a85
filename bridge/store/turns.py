"""Takes one file's calls off the event loop, in order. Writes that wait together share a turn."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractAsyncContextManager
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from bridge.common.errors import StoreError, StoreFileError

T = TypeVar("T")

Change = tuple[str, Any]
Apply = Callable[[Sequence[Change]], list[bool]]


class Turns:
    def __init__(
        self,
        threads: Executor,
        apply: Apply,
        around: Callable[[], AbstractAsyncContextManager[None]],
    ) -> None:
        """`apply` makes changes in one write, and says of each whether its key was there."""
        self._around = around
        self._threads = threads
        self._apply = apply
        self._last: asyncio.Task[Any] | None = None
        self._burst: list[Change] = []
        """What the last turn will write, for as long as more can join."""

    async def call(self, work: Callable[[], T]) -> T:
        self._burst = []
        return await _to_its_end(self._queue(work))

    async def change(self, change: Change) -> bool:
        if not (self._burst and self._last):
            self._burst = []
            self._last = self._queue(partial(self._write, self._burst))
        place = len(self._burst)
        self._burst.append(change)
        result: bool | StoreError = (await _to_its_end(self._last))[place]
        if isinstance(result, StoreError):
            raise result
        return result

    def _queue(self, work: Callable[[], T]) -> asyncio.Task[T]:
        async def take_turn(before: asyncio.Task[Any] | None, burst: list[Change]) -> T:
            if before and not before.done():
                await asyncio.wait([before])
            async with self._around():
                if self._burst is burst:
                    self._burst = []
                return await asyncio.wrap_future(self._threads.submit(copy_context().run, work))

        self._last = turn = asyncio.create_task(take_turn(self._last, self._burst))
        return turn

    def _write(self, changes: list[Change]) -> Sequence[bool | StoreError]:
        try:
            return self._apply(changes)
        except StoreError as error:
            if len(changes) == 1 or isinstance(error, StoreFileError):
                return [error] * len(changes)
        half = len(changes) // 2  # One that cannot be stored must not fail the others.
        return [*self._write(changes[:half]), *self._write(changes[half:])]


async def _to_its_end(turn: asyncio.Task[T]) -> T:
    try:
        return await asyncio.shield(turn)
    finally:  # A caller that gives up must not free its place while the thread is busy.
        await asyncio.wait([turn])
