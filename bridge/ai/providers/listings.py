"""Keeps each provider's list of models for a minute, so that many models share one request."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from bridge.ai.outcomes import Result
from bridge.ai.providers.client import LazyClient
from bridge.ai.providers.listing import Listing, fetch_listing
from bridge.config.keynames import Price, Provider

_KEPT_SECONDS = 60
_QUICK_SECONDS = 3
"""Limit: How long `model add` waits for the provider's list of models. The model is added with no
check of its name."""
_NO_LISTING = Listing([], [], {})


class _Kept(NamedTuple):
    """What a provider gave when it was last asked, with the URL and API key of that time."""

    provider: Provider
    listing: Listing
    asked_at: float
    was_too_slow: bool
    """True if a quick check stopped waiting, so that the provider may still have a list."""


class Listings:
    """The providers' lists of models, for checking a model's name and for finding its price."""

    def __init__(self, client: LazyClient, clock: Callable[[], float]) -> None:
        self._client = client
        self._clock = clock
        self._kept: dict[str, _Kept] = {}

    async def fetch(self, provider: Provider) -> Listing | Result:
        """Ask a provider for its list now, or return a Result that says why it gave none."""
        found = await fetch_listing(self._client.connect(), provider)
        self._keep(provider, found if isinstance(found, Listing) else _NO_LISTING)
        return found

    async def prices(self, provider: Provider) -> dict[str, Price]:
        """Return the prices that a provider lists, by model name."""
        if provider.problem:
            return {}
        kept = self._recent(provider)
        listing = kept.listing if kept and not kept.was_too_slow else await self.fetch(provider)
        return listing.prices if isinstance(listing, Listing) else {}

    async def to_check(self, provider: Provider, name: str) -> Listing:
        """Return a list to look a model up in, which is empty if the provider gives none quickly.

        A recent list that lacks the model is fetched again, as it may just have been installed.
        """
        if provider.problem:
            return _NO_LISTING
        kept = self._recent(provider)
        if kept and kept.listing.has(name) is not False:
            return kept.listing
        self._client.connect()  # Its first call takes a moment, which is not the provider's fault.
        try:
            await asyncio.wait_for(self.fetch(provider), _QUICK_SECONDS)
        except TimeoutError:
            self._keep(provider, _NO_LISTING, was_too_slow=True)
        return self._kept[provider.name].listing

    def _recent(self, provider: Provider) -> _Kept | None:
        """Return what a provider gave in the last minute, unless its settings have changed."""
        kept = self._kept.get(provider.name)
        if kept and kept.provider == provider:
            return kept if abs(self._clock() - kept.asked_at) < _KEPT_SECONDS else None
        return None

    def _keep(self, provider: Provider, listing: Listing, *, was_too_slow: bool = False) -> None:
        self._kept[provider.name] = _Kept(provider, listing, self._clock(), was_too_slow)
