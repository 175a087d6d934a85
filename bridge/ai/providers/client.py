"""Creates the HTTP client on first use, so that most shell commands never import httpx."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridge.ai.providers.http import HttpClient


class LazyClient:
    """Holds the one HTTP client that all calls to providers share."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._http: HttpClient | None = None

    def connect(self) -> "HttpClient":
        """Return the HTTP client. The first call creates it, which takes a moment."""
        if self._http is None:
            from bridge.ai.providers.http import HttpClient

            self._http = HttpClient(self._clock)
        return self._http

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()
