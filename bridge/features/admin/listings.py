"""Remembers each provider's list of models for a minute, so that it is asked once for many."""

import asyncio
from typing import NamedTuple

from bridge.ai.outcomes import Result
from bridge.ai.providers.listing import Listing, fetch_listing
from bridge.config.keynames import Provider
from bridge.host import Host

_KEPT_SECONDS = 60
_QUICK_SECONDS = 3
"""Limit: REWRITE The wait of `model add` for the provider's list. No warning is given."""
_NO_LISTING = Listing([], [])


class _Kept(NamedTuple):
    """What a provider gave when it was last asked, with the address and key of that time."""

    provider: Provider
    listing: Listing
    asked_at: float


class Listings:
    """The providers' lists of models. Get it with `host.shared(Listings)`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._kept: dict[str, _Kept] = {}

    async def fetch(self, provider: Provider) -> Listing | Result:
        """Ask a provider for its list now, or return a Result that says why it gave none."""
        found = await fetch_listing(self._host.ai.connect(), provider)
        self._keep(provider, found if isinstance(found, Listing) else _NO_LISTING)
        return found

    async def to_check(self, provider: Provider, name: str) -> Listing:
        """Return a list to look a model up in, which is empty if the provider gives none quickly.

        A recent list that lacks the model is fetched again, as it may just have been installed.
        """
        if provider.problem:
            return _NO_LISTING
        kept = self._kept.get(provider.name)
        if kept and kept.provider == provider:
            is_recent = abs(self._host.clock() - kept.asked_at) < _KEPT_SECONDS
            if is_recent and kept.listing.has(name) is not False:
                return kept.listing
        self._host.ai.connect()  # Its first call takes a moment, which is not the provider's fault.
        try:
            await asyncio.wait_for(self.fetch(provider), _QUICK_SECONDS)
        except TimeoutError:
            self._keep(provider, _NO_LISTING)
        return self._kept[provider.name].listing

    def _keep(self, provider: Provider, listing: Listing) -> None:
        self._kept[provider.name] = _Kept(provider, listing, self._host.clock())
