"""One token's requests in progress, and their bodies, in bounded time and memory."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from bridge.ai.messages import MAX_PICTURE_BYTES
from bridge.common import strict_json
from bridge.common.errors import StoreError
from bridge.features.gateway import errors
from bridge.features.gateway.clients import TokenRemoved
from bridge.features.gateway.errors import HttpError
from bridge.store.values import checked_copy
from bridge.text.spans import shorten

MAX_BODY_BYTES = 2**20  # Less its pictures.
BODY_SECONDS = 10
# For each token. Identical requests share one place in the AI queue, so its bound is not enough.
MAX_ACTIVE_REQUESTS = 128
MAX_ACTIVE_BYTES = 32 * 2**20

_PICTURE = re.compile(rb";base64,[\w+/=\\]*+")  # Java writes = as \u003d.


@dataclass(eq=False)
class ClientRequest:
    client: str
    request: web.BaseRequest
    of_client: set["ClientRequest"]
    """All that this token has in progress."""
    ending: asyncio.Timeout
    size: int = 0

    async def read_json(self, *, takes_pictures: bool = False) -> Any:
        """Return the body, held to the store's rules for a value, which also suit a provider."""
        request, body = self.request, bytearray()
        most = MAX_BODY_BYTES + MAX_PICTURE_BYTES * takes_pictures
        _check_size(request.content_length or 0, most)
        if request.headers.get("Content-Encoding", "identity").lower() != "identity":
            message = "A compressed body is not taken. Send plain JSON."
            raise HttpError("compressed_body", message)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                if "Expect" in request.headers and request.version == HttpVersion11:
                    await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                async for chunk in request.content.iter_any():
                    body += chunk
                    self.size = len(body)
                    _check_size(self.size, most)
                    if sum(active.size for active in self.of_client) > MAX_ACTIVE_BYTES:
                        raise _too_many(f"{MAX_ACTIVE_BYTES:,} bytes of requests")
        except TimeoutError:
            message = f"The body did not arrive within {BODY_SECONDS} s. Send it again."
            raise HttpError("slow_body", message) from None
        except (HttpProcessingError, web.RequestPayloadError, ConnectionError):
            raise errors.bad_request("The body was cut short. Send it again.") from None
        # A megabyte of tiny items takes long enough to check that chat would notice.
        return await asyncio.to_thread(_parse, body)


class ActiveRequests:
    def __init__(self) -> None:
        self._by_client: dict[str, set[ClientRequest]] = {}

    @contextlib.asynccontextmanager
    async def admit(self, client: str, request: web.BaseRequest) -> AsyncIterator[ClientRequest]:
        of_client = self._by_client.setdefault(client, set())
        if len(of_client) >= MAX_ACTIVE_REQUESTS:
            raise _too_many(f"{MAX_ACTIVE_REQUESTS} requests")
        active = ClientRequest(client, request, of_client, asyncio.timeout(None))
        of_client.add(active)
        try:
            async with active.ending:
                yield active
        except TimeoutError:
            raise errors.bad_token() from None
        finally:
            of_client.remove(active)

    def end_all(self, event: TokenRemoved) -> None:
        """Answer them as a removed token is answered, wherever each is waiting."""
        for active in self._by_client.pop(event.name, ()):
            active.ending.reschedule(0)


def _parse(body: bytearray) -> Any:
    _check_size(len(_PICTURE.sub(b"", body)), MAX_BODY_BYTES)
    try:
        return checked_copy(strict_json.loads(body))
    except ValueError as error:
        problem = f"The body is not JSON in UTF-8: {shorten(str(error), 200)}."
    except StoreError as error:
        problem = str(error)
    raise errors.bad_request(problem)


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise errors.too_large(f"The body is over {most:,} bytes. Send less.")


def _too_many(limit: str) -> HttpError:
    message = f"A token may have {limit} in progress. Wait for some to be answered."
    return HttpError("too_many_requests", message, errors.retry_after())
