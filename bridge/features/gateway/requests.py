"""Tracks each token's requests in progress, and reads their bodies in bounded time and memory."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from bridge.ai.messages import MAX_PICTURE_BYTES
from bridge.ai.providers.hub import Identity, read_identity
from bridge.common import strict_json
from bridge.common.errors import StoreError
from bridge.features.gateway import errors
from bridge.features.gateway.errors import HttpError
from bridge.store.values import checked_copy
from bridge.text.spans import shorten

MAX_BODY_BYTES = 2**20
"""Limit: The size of a request's body, without its images. The request fails with status 413."""
BODY_SECONDS = 10
"""Limit: How long a client may take to send a request's body. The request fails with status 408."""
# The AI queue's own limit is not enough, because identical requests share one place in the queue.
MAX_ACTIVE_REQUESTS = 128
"""Limit: The number of requests that one gateway token has in progress. A further request fails
with status 429."""
MAX_ACTIVE_BYTES = 32 * 2**20
"""Limit: The total size of the requests that one gateway token has in progress. A further request
fails with status 429."""

_PICTURE = re.compile(rb";base64,[\w+/=\\]*+")  # Java writes = as \u003d.


@dataclass(eq=False)
class ClientRequest:
    """An authenticated HTTP request that is in progress."""

    client: str
    """The name of the request's token."""
    request: web.BaseRequest
    active_for_client: set["ClientRequest"]
    """All the requests that this token has in progress, including this one."""
    interrupter: asyncio.Timeout
    """A timeout with no deadline, which is made to expire to cancel the request."""
    size: int = 0
    """The bytes of the body that have been read so far."""

    def identity(self) -> Identity | None:
        """Return the player whom the request is for, if it names one. Raises HttpError."""
        try:
            return read_identity(self.request.headers)
        except ValueError as error:
            raise errors.bad_request(f"{error}.") from None

    async def read_json(self, *, takes_pictures: bool = False) -> Any:
        """Read and parse the JSON body, or raise HttpError.

        The body must follow the store's rules for a value, which also suit a provider.
        """
        request = self.request
        body = bytearray()
        max_bytes = MAX_BODY_BYTES
        if takes_pictures:
            max_bytes += MAX_PICTURE_BYTES
        _check_size(request.content_length or 0, max_bytes)
        if request.headers.get("Content-Encoding", "identity").lower() != "identity":
            message = "A compressed body is not supported. Send plain JSON."
            raise HttpError("compressed_body", message)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                if "Expect" in request.headers and request.version == HttpVersion11:
                    await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                async for chunk in request.content.iter_any():
                    body += chunk
                    self.size = len(body)
                    _check_size(self.size, max_bytes)
                    if sum(active.size for active in self.active_for_client) > MAX_ACTIVE_BYTES:
                        raise _too_many(f"{MAX_ACTIVE_BYTES:,} bytes of requests")
        except TimeoutError:
            message = f"The body did not arrive within {BODY_SECONDS} seconds. Send it again."
            raise HttpError("slow_body", message) from None
        except (HttpProcessingError, web.RequestPayloadError, ConnectionError):
            raise errors.bad_request("The body is incomplete. Send the request again.") from None
        # A megabyte of tiny items takes long enough to check that chat would notice.
        return await asyncio.to_thread(_parse_body, body)


class ActiveRequests:
    """The requests in progress, grouped by token."""

    def __init__(self) -> None:
        self._by_client: dict[str, set[ClientRequest]] = {}

    @contextlib.asynccontextmanager
    async def track(self, client: str, request: web.BaseRequest) -> AsyncIterator[ClientRequest]:
        """Count a request as active during the block. Raise HttpError if its token has too many."""
        active_for_client = self._by_client.setdefault(client, set())
        if len(active_for_client) >= MAX_ACTIVE_REQUESTS:
            raise _too_many(f"{MAX_ACTIVE_REQUESTS} requests")
        active = ClientRequest(client, request, active_for_client, asyncio.timeout(None))
        active_for_client.add(active)
        try:
            async with active.interrupter:
                yield active
        except TimeoutError:
            raise errors.bad_token() from None
        finally:
            active_for_client.remove(active)

    def cancel_all(self, client: str) -> None:
        """Interrupt all of a token's requests, and answer each with the error for a bad token."""
        for active in self._by_client.pop(client, ()):
            active.interrupter.reschedule(0)


def _parse_body(body: bytearray) -> Any:
    """Return the body's JSON value, or raise HttpError if it is too large or invalid."""
    _check_size(len(_PICTURE.sub(b"", body)), MAX_BODY_BYTES)
    try:
        return checked_copy(strict_json.loads(body))
    except ValueError as error:
        problem = f"The body is not JSON in UTF-8: {shorten(str(error), 200)}."
    except StoreError as error:
        problem = str(error)
    raise errors.bad_request(problem)


def _check_size(size: int, max_bytes: int) -> None:
    """Raise HttpError if a body of this size is over the limit."""
    if size > max_bytes:
        raise errors.too_large(f"The body is over {max_bytes:,} bytes. Send a smaller request.")


def _too_many(limit: str) -> HttpError:
    """Return the error for a token that has too much in progress."""
    message = f"A gateway token may have up to {limit} in progress. Wait for an answer, then retry."
    return HttpError("too_many_requests", message, errors.retry_after())
