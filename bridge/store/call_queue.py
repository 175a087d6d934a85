"""Runs one file's calls in threads, in order, and batches the writes that wait together."""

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


class CallQueue:
    """A first-in, first-out queue of the calls on one store file."""

    def __init__(
        self,
        threads: Executor,
        apply: Apply,
        around_each_call: Callable[[], AbstractAsyncContextManager[None]],
    ) -> None:
        """Create an empty queue.

        `apply` makes several changes in one write, and returns for each whether its key existed.
        """
        self._around_each_call = around_each_call
        self._threads = threads
        self._apply = apply
        self._last_task: asyncio.Task[Any] | None = None
        self._batch: list[Change] = []
        """The changes that the last task will write. More can join until it starts."""

    async def call(self, work: Callable[[], T]) -> T:
        """Run `work` in a thread, after every earlier call. Later changes start a new batch."""
        self._batch = []
        return await _await_to_completion(self._enqueue(work))

    async def change(self, change: Change) -> bool:
        """Add a change to the open batch, await the write, and return whether the key existed."""
        if not (self._batch and self._last_task):
            self._batch = []
            self._last_task = self._enqueue(partial(self._write, self._batch))
        index = len(self._batch)
        self._batch.append(change)
        result: bool | StoreError = (await _await_to_completion(self._last_task))[index]
        if isinstance(result, StoreError):
            raise result
        return result

    def _enqueue(self, work: Callable[[], T]) -> asyncio.Task[T]:
        """Start a task that waits for the previous one, and then runs `work` in a thread."""

        async def run_in_order(previous: asyncio.Task[Any] | None, batch: list[Change]) -> T:
            if previous and not previous.done():
                await asyncio.wait([previous])
            async with self._around_each_call():
                if self._batch is batch:
                    self._batch = []
                return await asyncio.wrap_future(self._threads.submit(copy_context().run, work))

        task = asyncio.create_task(run_in_order(self._last_task, self._batch))
        self._last_task = task
        return task

    def _write(self, changes: list[Change]) -> Sequence[bool | StoreError]:
        """Write a batch, and return each change's result or error.

        A batch that is rejected is halved and retried, so that one bad value fails no other.
        """
        try:
            return self._apply(changes)
        except StoreError as error:
            if len(changes) == 1 or isinstance(error, StoreFileError):
                return [error] * len(changes)
        half = len(changes) // 2
        return [*self._write(changes[:half]), *self._write(changes[half:])]


async def _await_to_completion(task: asyncio.Task[T]) -> T:
    """Return the task's result. Even if the caller is cancelled, wait until the task ends."""
    try:
        return await asyncio.shield(task)
    finally:  # A caller that gives up must not free its place while the thread is busy.
        await asyncio.wait([task])
