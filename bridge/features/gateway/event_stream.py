"""Sends an answer to a client while it is being written."""

import asyncio
import contextlib
import os.path
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
from aiohttp import web

from bridge.ai.messages import Answer, Observer
from bridge.common.tasks import wait_for_event
from bridge.features.gateway import shapes
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.shapes import Json

_HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", "Cache-Control": "no-cache"}


class EventStream:
    """Nothing is sent before the first word: until then it may end in an error status."""

    def __init__(self, request: web.BaseRequest, *, wants_usage: bool) -> None:
        self._request = request
        self._wants_usage = wants_usage
        self._response = web.StreamResponse(headers=_HEADERS)
        self._head = shapes.head("chat.completion.chunk")
        self._model = self._written = self._sent = ""
        self._has_news = asyncio.Event()

    async def serve(
        self, ask: Callable[[Observer], Coroutine[Any, Any, Answer]]
    ) -> web.StreamResponse:
        asking = asyncio.create_task(ask(Observer(on_text=self._hear)))
        asking.add_done_callback(lambda _task: self._has_news.set())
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

    def _hear(self, model: str, text: str) -> bool:
        self._model, self._written = model, text.rstrip()
        self._has_news.set()
        return True

    async def _relay(self, asking: asyncio.Task[Answer]) -> None:
        while await wait_for_event(self._has_news, None) and not asking.done():
            if text := self._unsent(self._written):
                await self._send_delta({"content": text})
        try:
            answer = asking.result()
        except HttpError as error:
            if not self._response.prepared:
                raise
            await self._send(error.body)
            return
        self._model, delta = answer.model, shapes.message(answer)
        if answer.text:
            delta["content"] = self._unsent(answer.text)
        if answer.tool_calls:
            delta["tool_calls"] = [{**call, "index": n} for n, call in enumerate(answer.tool_calls)]
        await self._send_delta({key: value for key, value in delta.items() if key != "role"})
        await self._send_delta({}, shapes.finish_reason(answer))
        if self._wants_usage:
            await self._send_chunk([], shapes.usage(answer))
        await self._response.write(b"data: [DONE]\n\n")

    def _unsent(self, text: str) -> str:
        """It differs from what was sent if that turns out to be thought, or the start of a key."""
        if self._sent.startswith(text):
            return ""
        same = len(os.path.commonprefix([self._sent, text]))  # noqa: RUF071
        self._sent = text
        return text[same:]

    async def _send_delta(self, delta: Json, finish: str | None = None) -> None:
        role = {} if self._response.prepared else {"role": "assistant"}
        await self._send_chunk([shapes.choice(finish, delta=role | delta)])

    async def _send_chunk(self, choices: list[Json], usage: Json | None = None) -> None:
        chunk = self._head | {"model": self._model, "choices": choices}
        await self._send(chunk | {"usage": usage} if self._wants_usage else chunk)

    async def _send(self, data: object) -> None:
        await self._response.prepare(self._request)
        await self._response.write(b"data: %b\n\n" % msgspec.json.encode(data))
