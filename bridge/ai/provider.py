"""Calls a provider over HTTP, in bounded time and memory."""

import asyncio
import time
from dataclasses import replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import NamedTuple

import httpx

from bridge.ai.outcomes import Outcome, Result
from bridge.ai.replies import classify
from bridge.common.errors import ConfigError
from bridge.common.i18n import _
from bridge.common.text import shorten
from bridge.common.version import VERSION
from bridge.config.keynames import Provider

MAX_REPLY_BYTES = 2 * 2**20

_HEADERS = {
    "Accept": "application/json",
    "Content-Type": "application/json",
    "User-Agent": f"aidbwapi-bridge/{VERSION}",
    # A few compressed kilobytes can unpack to gigabytes.
    "Accept-Encoding": "identity",
}
# A proxy named in the environment cannot reach this machine's own model server.
_NO_PROXY = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])
_PROXIES = "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY"


class Response(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


class HttpClient:
    """One pool of connections. Redirects are never followed: the key would go along."""

    def __init__(self) -> None:
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
        try:
            self._client = httpx.AsyncClient(timeout=None, mounts=_NO_PROXY, cookies=no_cookies)
        except (OSError, ValueError, httpx.InvalidURL) as error:
            # Not the error's words: a proxy's address may hold a password.
            culprits = "SSL_CERT_FILE, SSL_CERT_DIR" if isinstance(error, OSError) else _PROXIES
            raise ConfigError(
                "One of the environment variables {names} holds something that cannot be used. "
                "Mend or unset it, and start again.",
                names=culprits,
            ) from None

    async def complete(self, provider: Provider, body: bytes, seconds: float) -> Result:
        response = await self.send("POST", provider.url, bearer(provider), body, seconds)
        if isinstance(response, Response):
            result = classify(response.status, response.headers, response.body, time.time(), body)
        else:
            result = response
        return result if result.outcome is Outcome.OK else without_key(result, provider)

    async def send(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        body: bytes | None,
        seconds: float,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> Response | Result:
        """Return the whole response, or a Result that says why there is none."""
        received = bytearray()
        try:
            # httpx's own time-outs are for each read, so a dripped reply would outlast them.
            async with (
                asyncio.timeout(seconds),
                self._client.stream(
                    method, url, headers=_HEADERS | headers, content=body
                ) as response,
            ):
                async for chunk in response.aiter_raw():
                    received += chunk
                    if len(received) > max_bytes:
                        detail = _("The reply is over {limit:,} bytes", limit=max_bytes)
                        return Result(Outcome.SERVER_ERROR, detail)
        except TimeoutError:
            return Result(Outcome.TIMED_OUT, _("No whole answer in {seconds:g} s", seconds=seconds))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            why = str(error) or type(error).__name__
            return Result(
                Outcome.UNREACHABLE,
                _("{reason}. Check apiUrl, and that the provider is up", reason=why),
            )
        return Response(response.status_code, response.headers, bytes(received))

    async def aclose(self) -> None:
        await self._client.aclose()


def bearer(provider: Provider) -> dict[str, str]:
    return {"Authorization": f"Bearer {provider.key.reveal()}"} if provider.key else {}


def without_key(failure: Result, provider: Provider) -> Result:
    # Cut with room to spare before scrubbing, so that no cut leaves half a key showing.
    detail = provider.key.scrub_echo(" ".join(failure.detail[:2000].split()))
    return replace(failure, detail=shorten(detail, 300).rstrip("."))
