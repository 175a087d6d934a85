"""Announces how each question ended, whoever asked it, without any of its text."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bridge.conversations.question import Origin
from bridge.events import EventBus
from bridge.ledger.records import Asker


class AskingEnded(NamedTuple):
    """The event for any question: from chat, a command, a datapack, a plugin or the gateway."""

    asker: Asker
    seconds: float
    origin: Origin = Origin()
    error: BaseException | None = None
    """Why there was no answer. Its message may quote the question, so keep that private."""


@contextlib.contextmanager
def announcing(events: EventBus, asker: Asker, origin: Callable[[], Origin]) -> Iterator[None]:
    """Time the `with` block, and emit `AskingEnded`. `origin` is called if the block succeeds."""
    clock = asyncio.get_running_loop().time
    started_at = clock()
    try:
        yield
    except (Exception, asyncio.CancelledError) as error:
        events.emit(AskingEnded(asker, clock() - started_at, error=error))
        raise
    events.emit(AskingEnded(asker, clock() - started_at, origin()))
