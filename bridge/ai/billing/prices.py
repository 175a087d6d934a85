"""Finds each model's price: from the admin, else from a price table, else from its provider.

The table is the package genai-prices, which goes by the provider's URL. It is read in a process of
its own, and the prices are stored, because importing it takes over 30 MB for an answer that is
needed once a week. Its higher rates for very long prompts are used too. A provider's own list is
read only under a budget. If the provider reports a higher cost, the next call reserves that much.
"""

import asyncio
import logging
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bridge.ai.messages import Tokens
from bridge.ai.providers.listings import Listings
from bridge.common.i18n import N_
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import Model, Price, Provider
from bridge.config.urls import is_local, shown_url
from bridge.ledger.records import Account, Claim, Limit
from bridge.state.database import State

log = logging.getLogger(__name__)

_SECTION = "prices"
_KEPT_SECONDS = 7 * 86_400
_ASK_AGAIN_SECONDS = 15 * 60
_TABLE_SECONDS = 30
_HIGHEST_FACTOR = 4  # Any cost beyond this factor is taken as a fee for the call.


class _PriceRecord(msgspec.Struct):
    """A price that was looked up, as it is stored."""

    price: Price | None = None
    long_prompt_prices: list[tuple[int, Price]] = []
    """Higher prices, each with the number of prompt tokens above which it applies, in order."""
    table_at: float = 0
    list_at: float = 0
    """When the price table and the provider's list of models were last read."""
    is_from_table: bool = False
    factor: float = 1
    fee: float = 0
    """The factor and the fee bring the price up to the last cost that was reported."""


def budget_of(provider: Provider) -> Limit:
    """Return a provider's monthly budget as a ledger limit, which is unlimited if it has none."""
    most = UNLIMITED if provider.budget is None else provider.budget
    refusal = N_("monthly budget spent")
    return Limit(Account(f"key:{provider.name}"), most, refusal, unit="usd", zone=provider.timezone)


class Prices:
    """The price of every model, and the cost of a call at that price."""

    def __init__(self, state: State, clock: Callable[[], float], listings: Listings) -> None:
        self._state = state
        self._clock = clock
        self._listings = listings
        self._records = state.load(_SECTION, _PriceRecord)
        self._table_lock = asyncio.Lock()
        self._list_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def of(self, model: Model, prompt_tokens: int = 0) -> Price | None:
        """Return a model's price for a prompt of this size, or None if it is not known."""
        if model.entry.price:
            return model.entry.price
        record = self._record(model)
        higher = [price for above, price in record.long_prompt_prices if prompt_tokens > above]
        return higher[-1] if higher else record.price

    def is_paid(self, model: Model) -> bool:
        """Return True if a model is known to cost money."""
        price = self.of(model)
        return bool(price and price.of(1, 1))

    def claim(self, model: Model, prompt_tokens: int) -> Claim | None:
        """Return what a call can take of its provider's budget, given a budget and a price."""
        price = None if model.provider.budget is None else self.of(model, prompt_tokens)
        if not price:
            return None
        found = _PriceRecord() if model.entry.price else self._record(model)
        for_prompt = found.factor * price.of(prompt_tokens, 0) + found.fee
        return Claim(budget_of(model.provider), for_prompt, found.factor * price.of(0, 1))

    def is_missing(self, model: Model) -> bool:
        """Return True if a model has a budget, but no price could be found for it."""
        has_been_looked_up = bool(self._record(model).list_at)
        return model.provider.budget is not None and has_been_looked_up and not self.of(model)

    def cost(self, model: Model, tokens: Tokens, reported: float | None, cached: int = 0) -> float:
        """Return a call's cost in dollars. An admin's price overrides what the provider reports."""
        if reported is not None and not model.entry.price:
            return reported
        price = self.of(model, tokens.prompt)
        return price.of(*tokens, cached) if price else 0

    def record_cost(self, model: Model, tokens: Tokens, usd: float, cached: int) -> None:
        """Adjust a model's cost estimate to match what the provider really charged."""
        price = self.of(model, tokens.prompt)
        if price and not model.entry.price:
            expected = price.of(*tokens, cached)
            factor = min(max(1, round(usd / expected, 2)), _HIGHEST_FACTOR) if expected else 1
            self._change(model, factor=factor, fee=max(0, round(usd - factor * expected, 6)))

    async def look_up(self, models: Iterable[Model]) -> None:
        """Find the prices that are missing or old. Nearly always there are none."""
        unpriced = [model for model in models if model.entry.enabled and not model.entry.price]
        if any(map(self._needs_table_look_up, unpriced)):
            await self._look_up_in_table(unpriced)
        if wanted := [model for model in unpriced if self._needs_list_look_up(model)]:
            providers = {model.provider for model in wanted}
            await asyncio.gather(*(self._look_up_in_list(one, wanted) for one in providers))

    async def _look_up_in_table(self, models: list[Model]) -> None:
        """Store the `genai-prices` price of each model that is due for a look-up there."""
        async with self._table_lock:
            wanted = [model for model in models if self._needs_table_look_up(model)]
            table = await asyncio.to_thread(_read_table, wanted) if wanted else {}
            now = self._clock()
            for model in wanted:
                if table is None:  # The record is backdated, so that the next try comes soon.
                    self._change(model, table_at=now - _KEPT_SECONDS + _ASK_AGAIN_SECONDS)
                    continue
                if tiers := table[model.id]:
                    (_above, price), *higher = tiers
                    self._change(model, price=price, long_prompt_prices=higher)
                self._change(model, table_at=now, is_from_table=bool(tiers))

    async def _look_up_in_list(self, provider: Provider, models: list[Model]) -> None:
        """Store the price that a provider lists for each of its models that is due for that."""
        async with self._list_locks[provider.name]:
            wanted = [m for m in models if m.provider == provider and self._needs_list_look_up(m)]
            if not wanted:
                return
            listed = await self._listings.prices(provider)
            for model in wanted:
                price = listed.get(model.entry.name) or self.of(model)
                self._change(model, price=price, list_at=self._clock())

    def _needs_table_look_up(self, model: Model) -> bool:
        """Return True if a remote model has not been looked up in the table for a week."""
        age = abs(self._clock() - self._record(model).table_at)
        return not is_local(model.provider.url) and age > _KEPT_SECONDS

    def _needs_list_look_up(self, model: Model) -> bool:
        """Return True if a budget needs a price that the table lacks, and the list is due."""
        found = self._record(model)
        if model.provider.budget is None or found.is_from_table:
            return False
        kept = _KEPT_SECONDS if found.price else _ASK_AGAIN_SECONDS
        return abs(self._clock() - found.list_at) > kept

    def _record(self, model: Model) -> _PriceRecord:
        """Return what is stored for a model, or an empty record."""
        return self._records.get(_key(model)) or _PriceRecord()

    def _change(self, model: Model, **changes: object) -> None:
        """Update fields of a model's record, and store it if it has changed."""
        found = replace(self._record(model), **changes)
        if found != self._record(model):
            self._records[_key(model)] = found
            self._state.put(_SECTION, _key(model), found)


def _key(model: Model) -> str:
    """Return the key of a model's record. A price belongs to an address and a model name."""
    return f"{shown_url(model.provider.url)} {model.entry.name}"


def _read_table(models: list[Model]) -> dict[str, list[tuple[int, Price]]] | None:
    """Return the table's price tiers by model id, or None if it cannot be read. This blocks."""
    asked = [(shown_url(model.provider.url), model.entry.name) for model in models]
    try:
        output = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("price_table.py")],
            input=msgspec.json.encode(asked),
            capture_output=True,
            timeout=_TABLE_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("The list of model prices cannot be read: %s. Reinstall the bridge.", error)
        return None
    return {
        model.id: [(above, Price(*rates)) for above, *rates in tiers]
        for model, tiers in zip(models, msgspec.json.decode(output), strict=True)
    }
