"""Sends an answer to a client while it is being written."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Protocol

import msgspec
from aiohttp import web

from bridge.ai.messages import Completion
from bridge.ai.progress import Progress
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.shapes import Json

_HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", "Cache-Control": "no-cache"}


class Format(Protocol):
    """An API's events. One that has a `type` is sent under that name, and text as it is."""

    def text(self, model: str, text: str) -> Iterable[Json]: ...

    def end(self, answer: Completion, unsent: str) -> Iterable[Json | str]: ...

    def failure(self, error: HttpError) -> Iterable[Json]: ...


class EventStream:
    """Nothing is sent before the first word: until then it may end in an error status."""

    def __init__(self, request: web.BaseRequest, events: Format) -> None:
        self._request = request
        self._events = events
        self._response = web.StreamResponse(headers=_HEADERS)
        self._sent = ""
        self._progress = Progress()

    async def serve(
        self, ask: Callable[[Progress], Coroutine[Any, Any, Completion]]
    ) -> web.StreamResponse:
        asking = asyncio.create_task(ask(self._progress))
        try:
            with contextlib.suppress(ConnectionError):  # The client has gone.
                await self._relay(asking)
        except asyncio.CancelledError:
            if self._response.prepared and self._request.transport:
                self._request.transport.close()  # No error status can follow a stream's start.
            raise
        finally:
            asking.cancel()
        return self._response

    async def _relay(self, asking: asyncio.Task[Completion]) -> None:
        progress = self._progress
        async for _change in progress.changes(asking):
            progress.mark_shown()
            if text := self._unsent(progress.text.rstrip()):
                await self._send(self._events.text(progress.model, text))
        try:
            answer = asking.result()
        except HttpError as error:
            if not self._response.prepared:
                raise
            await self._send(self._events.failure(error))
        else:
            await self._send(self._events.end(answer, self._unsent(answer.text)))

    def _unsent(self, text: str) -> str:
        """It differs from what was sent if that turns out to be thought, or the start of a key."""
        if self._sent.startswith(text):
            return ""
        same = len(self._sent)
        if not text.startswith(self._sent):
            same = next(at for at, sent in enumerate(self._sent) if sent != text[at])
        self._sent = text
        return text[same:]

    async def _send(self, events: Iterable[Json | str]) -> None:
        await self._response.prepare(self._request)
        for event in events:
            data = event if isinstance(event, str) else msgspec.json.encode(event).decode()
            name = (
                f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            )
            await self._response.write(f"{name}data: {data}\n\n".encode())
