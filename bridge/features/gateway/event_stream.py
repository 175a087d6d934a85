"""Streams an answer to a client as server-sent events, while the model writes it."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Protocol

import msgspec
from aiohttp import web

from bridge.ai.messages import Completion
from bridge.ai.progress import Progress
from bridge.features.gateway.chat_format import Json
from bridge.features.gateway.errors import HttpError

_HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", "Cache-Control": "no-cache"}


class EventFormat(Protocol):
    """Builds the events of one streaming API.

    An event with a `type` is sent under that name, and a string is sent as it is.
    """

    def text(self, model: str, text: str) -> Iterable[Json]:
        """Return the events for a new piece of the answer."""

    def end(self, answer: Completion, unsent: str) -> Iterable[Json | str]:
        """Return the closing events, including the text that has not been sent yet."""

    def failure(self, error: HttpError) -> Iterable[Json]:
        """Return the events for an error that came after the stream began."""


class EventStream:
    """One streamed response.

    Nothing is sent before the first word, so that an early failure can still get an error status.
    """

    def __init__(self, request: web.BaseRequest, events: EventFormat) -> None:
        self._request = request
        self._events = events
        self._response = web.StreamResponse(headers=_HEADERS)
        self._sent = ""
        self._progress = Progress()

    async def serve(
        self, ask: Callable[[Progress], Coroutine[Any, Any, Completion]]
    ) -> web.StreamResponse:
        """Run `ask` and stream its answer. The request is cancelled if the client hangs up."""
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
        """Send the text as it grows, and then the closing events or the error."""
        progress = self._progress
        async for _change in progress.changes(asking):
            progress.mark_shown()
            if text := self._take_unsent(progress.text.rstrip()):
                await self._send(self._events.text(progress.model, text))
        try:
            answer = asking.result()
        except HttpError as error:
            if not self._response.prepared:
                raise
            await self._send(self._events.failure(error))
        else:
            await self._send(self._events.end(answer, self._take_unsent(answer.text)))

    def _take_unsent(self, text: str) -> str:
        """Return the part of the text that the client does not have yet, and count it as sent.

        Text that was sent can change afterwards, if it turns out to be reasoning or the start of
        an API key. The new text is then sent from the first difference.
        """
        if self._sent.startswith(text):
            return ""
        common_length = len(self._sent)
        if not text.startswith(self._sent):
            common_length = next(at for at, sent in enumerate(self._sent) if sent != text[at])
        self._sent = text
        return text[common_length:]

    async def _send(self, events: Iterable[Json | str]) -> None:
        """Write the events to the client, after the headers if these are the first."""
        await self._response.prepare(self._request)
        for event in events:
            await self._response.write(_encode_event(event))


def _encode_event(event: Json | str) -> bytes:
    """Return an event in the wire format of server-sent events."""
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name_line = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name_line}data: {msgspec.json.encode(event).decode()}\n\n".encode()
