"""Calls a provider over HTTP, in bounded memory."""

import asyncio
import contextlib
import ssl
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from httpx_sse import EventSource

from bridge.ai.outcomes import Outcome, Result, timed_out
from bridge.ai.providers import hub, network, ollama
from bridge.ai.replies.classify import classify
from bridge.ai.replies.completions import read_completion
from bridge.ai.replies.echoes import without_echoes
from bridge.ai.replies.loose_json import Json, as_mappings, first_choice, parse
from bridge.ai.replies.stream import Stream
from bridge.common.i18n import _
from bridge.common.version import VERSION
from bridge.config.keynames import Model, Provider
from bridge.config.urls import endpoint, origin
from bridge.ledger.ledger import Reservation
from bridge.text.spans import shorten

MAX_REPLY_BYTES = 2 * 2**20
"""Limit: The size of a provider's reply, of one event in a stream, or of a stream's text. The reply
is dropped, and the next model is asked. Compressed replies are never unpacked."""
MAX_STREAM_BYTES = 32 * 2**20
"""Limit: The size of a whole stream, in which each token comes wrapped in some 300 bytes. The
stream is ended, and the next model is asked."""
MAX_MODEL_LIST_BYTES = 8 * 2**20
"""Limit: The size of a provider's list of models. A larger list is not read, but you can still add
a model by its name."""

_HEADERS = {
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
    "User-Agent": f"aidbwapi-bridge/{VERSION}",
    # A few compressed kilobytes can unpack to gigabytes.
    "Accept-Encoding": "identity",
}
_AS_EVENTS = {"Content-Type": "text/event-stream; charset=utf-8-sig"}
_TRUST_NOBODY = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_LIST_SECONDS = 15
"""Limit: The wait for a provider's list of models. The list is not read, but you can still add a
model by its name."""
_CONTEXT_SECONDS = 2
"""Limit: The wait for Ollama to report a model's context size. The bridge works out the size from
the reply's token count instead."""
_USAGE_SECONDS = 2  # How long to wait for the token count after the answer has ended.
# How long to read on after the last event. Only a reply read to its end keeps the connection.
_CLOSE_SECONDS = 0.1


class _TooLongError(Exception):
    """A reply is larger than the bridge will read."""

    def __init__(self, limit: int) -> None:
        super().__init__(_("The reply is over {limit:,} bytes", limit=limit))


class HttpClient:
    """Makes the HTTP requests to providers, and keeps connections open between them.

    Redirects are never followed, because the API key would be sent along.
    """

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._pools: dict[tuple[str | None, bool], httpx.AsyncClient] = {}

    async def complete(
        self,
        provider: Provider,
        body: bytes,
        stream: Stream,
        reservation: Reservation | None = None,
    ) -> Result:
        """Send a chat request, feed its reply to `stream`, and return the result.

        Only connecting has a time-out here. The caller sets the time-out for the rest. A hub is
        told whose reservation it is.
        """
        identity = hub.identity_headers(provider, reservation) if reservation else {}
        headers = _bearer(provider) | identity
        try:
            async with self._open(provider, provider.url, headers, body) as response:
                result = await _read_reply(response, body, stream, self._clock)
        except (_TooLongError, *network.FAILURES) as error:
            result = _failure(error, provider)
        if identity:
            result = hub.with_player_refusal(result)
        return result if result.outcome is Outcome.OK else _safe_to_log(result, provider, body)

    async def list_models(self, provider: Provider) -> list[Json] | Result:
        """Return what the provider says of each model, or a Result that says why it does not."""
        url, headers = endpoint(provider.url, "/models"), _bearer(provider)
        if origin(url)[1] == "api.anthropic.com":
            headers = {"x-api-key": provider.key.reveal(), "anthropic-version": "2023-06-01"}
        try:
            async with asyncio.timeout(_LIST_SECONDS):
                listing = await self._fetch_data(provider, url, headers)
        except TimeoutError:
            return timed_out(_LIST_SECONDS)
        return listing if isinstance(listing, Result) else as_mappings(listing["data"])

    async def ollama_context(self, model: Model) -> int | None:
        """Return the context that Ollama has loaded a model with, or None if it does not say."""
        provider, body = model.provider, bytearray()
        url = ollama.loaded_models_url(provider.url)
        with contextlib.suppress(TimeoutError, _TooLongError, *network.FAILURES):
            async with (
                asyncio.timeout(_CONTEXT_SECONDS),
                self._open(provider, url, _bearer(provider)) as reply,
            ):
                async for _chunk in _collect(reply, body, MAX_REPLY_BYTES):
                    pass
        return ollama.context_in(parse(bytes(body)) or {}, model.entry.name)

    async def embed(self, provider: Provider, body: bytes) -> Json | Result:
        """Request embeddings with no time-out. Return the reply, or a Result for a failure."""
        url = endpoint(provider.url, "/embeddings")
        return await self._fetch_data(provider, url, _bearer(provider), body)

    async def post(self, target: Provider, body: bytes) -> httpx.Response:
        """Post to a webhook, and return the unread reply. Raises any of `network.FAILURES`."""
        async with self._open(target, target.url, {}, body) as response:
            return response

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def pool_for(self, provider: Provider) -> httpx.AsyncClient:
        """Return the connection pool for a provider. Raises InvalidError for a bad proxy or CA."""
        proxy = network.proxy_for(provider)
        # Plain HTTP needs no certificates, and should not fail if they are missing.
        is_secure = any(url.lower().startswith("https:") for url in (provider.url, proxy or ""))
        if (proxy, is_secure) not in self._pools:
            self._pools[proxy, is_secure] = httpx.AsyncClient(
                proxy=proxy,
                verify=network.certificates() if is_secure else _TRUST_NOBODY,
                trust_env=False,
                timeout=httpx.Timeout(None, connect=network.CONNECT_SECONDS),
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            )
        return self._pools[proxy, is_secure]

    async def _fetch_data(
        self, provider: Provider, url: str, headers: dict[str, str], sent: bytes | None = None
    ) -> Json | Result:
        """Return a JSON reply that has a `data` field, or a Result that says what went wrong."""
        body = bytearray()
        try:
            async with self._open(provider, url, headers, sent) as reply:
                async for _chunk in _collect(reply, body, MAX_MODEL_LIST_BYTES):
                    pass
        except (_TooLongError, *network.FAILURES) as error:
            return _safe_to_log(_failure(error, provider), provider)
        found = parse(bytes(body)) or {}
        if "data" in found and reply.is_success:
            return found
        failure = classify(reply.status_code, reply.headers, bytes(body), self._clock())
        return _safe_to_log(failure, provider, sent or b"")

    @contextlib.asynccontextmanager
    async def _open(
        self, provider: Provider, url: str, headers: dict[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        """Send a POST, or a GET if there is no body, and yield the response unread."""
        pool = self.pool_for(provider)
        method = "POST" if body else "GET"
        request = pool.build_request(method, url, headers=_HEADERS | headers, content=body)
        if network.proxy_for(provider):
            response = await network.send_through_proxy(pool, request)
        else:
            response = await pool.send(request, stream=True)
        async with contextlib.aclosing(response):
            yield response


async def _read_reply(
    response: httpx.Response, sent: bytes, stream: Stream, clock: Callable[[], float]
) -> Result:
    """Read a chat reply, which may be a stream or plain JSON whatever its headers say.

    A reply with no events in it is taken as plain JSON.
    """
    unread = bytearray()  # This holds the bytes that came after the last event.
    chunks = _collect(response, unread, MAX_REPLY_BYTES)
    has_events = False
    stream.has_begun = response.is_success
    try:
        async with asyncio.timeout(None) as ending:
            async for data in _json_events(chunks):
                unread.clear()
                has_events = True
                chunk = parse(data)
                if chunk is None:  # This is [DONE], or an event that was cut.
                    ending.reschedule(asyncio.get_running_loop().time() + _CLOSE_SECONDS)
                    if data != "[DONE]":
                        break
                    stream.mark_done()
                elif chunk.get("error") or first_choice(chunk).get("error") or response.is_error:
                    status, headers = response.status_code, response.headers
                    stream.has_begun, stream.has_error = stream.size > 0, True
                    return classify(status, headers, data.encode(), clock(), sent)
                else:
                    stream.add(chunk)
                    if stream.size > MAX_REPLY_BYTES:
                        raise _TooLongError(MAX_REPLY_BYTES)
                    if stream.is_stopped:
                        break
                    if stream.finish_reason and ending.when() is None:
                        ending.reschedule(asyncio.get_running_loop().time() + _USAGE_SECONDS)
    except (TimeoutError, httpx.TransportError):
        if not has_events:
            raise
    if not has_events:
        is_cut_json = unread.lstrip().startswith(b"{") and parse(bytes(unread)) is None
        stream.has_begun = stream.has_begun and is_cut_json
        status, headers = response.status_code, response.headers
        return classify(status, headers, bytes(unread), clock(), sent, stream.expected)
    if not stream.finish_reason:
        return Result(Outcome.SERVER_ERROR, _("The answer stopped before it was complete"))
    return read_completion(stream.as_completion(), stream.expected)


async def _json_events(chunks: AsyncIterator[bytes]) -> AsyncIterator[str]:
    """Yield the data of each event that is JSON or `[DONE]`, and skip others, such as pings."""
    response = httpx.Response(200, headers=_AS_EVENTS, content=chunks)
    async for event in EventSource(response).aiter_sse():
        # Events with no blank line between them arrive as the lines of one event.
        are_several = "\n" in event.data and parse(event.data) is None
        parts = event.data.split("\n") if are_several else [event.data]
        for data in map(str.strip, parts):
            if data.startswith(("{", "[")):
                yield data


async def _collect(response: httpx.Response, kept: bytearray, most: int) -> AsyncIterator[bytes]:
    """Yield a response's chunks and add them to `kept`. Raise if that grows past `most` bytes."""
    async for chunk in response.aiter_raw():
        kept += chunk
        if len(kept) > most:
            raise _TooLongError(most)
        if response.num_bytes_downloaded > MAX_STREAM_BYTES:
            raise _TooLongError(MAX_STREAM_BYTES)
        yield chunk
    yield b"\n\n"  # Some servers end their last event with no blank line.


def _failure(error: Exception, provider: Provider) -> Result:
    """Return the result for a request that ended with an exception."""
    if isinstance(error, _TooLongError):
        return Result(Outcome.SERVER_ERROR, str(error))
    return Result(Outcome.UNREACHABLE, network.explain(error, provider))


def _bearer(provider: Provider) -> dict[str, str]:
    """Return the Authorization header, if the provider has a key."""
    return {"Authorization": f"Bearer {provider.key.reveal()}"} if provider.key else {}


def _safe_to_log(failure: Result, provider: Provider, sent: bytes = b"") -> Result:
    """Return a failure with its detail shortened, and no echo of the API key or of the prompt."""
    # Cut with room to spare before scrubbing, so that no cut leaves half a key showing.
    detail = provider.key.scrub_echo(" ".join(failure.detail[:2000].split()))
    return replace(failure, detail=without_echoes(shorten(detail, 400).rstrip("."), sent))
