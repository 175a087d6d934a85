"""What each model costs: the admin's word, else a kept table's, else its provider's."""

import asyncio
import contextlib
import logging
import subprocess
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Result
from bridge.ai.replies.loose_json import Json, as_mapping
from bridge.common.i18n import N_, _
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import Model, Price, Provider
from bridge.config.urls import is_local, shown_url
from bridge.ledger.records import Account, Claim, Limit
from bridge.state.database import State

log = logging.getLogger(__name__)

ListModels = Callable[[Provider], Awaitable[list[Json] | Result]]

_SECTION = "prices"
_KEPT_SECONDS = 7 * 86_400
_ASK_AGAIN_SECONDS = 15 * 60
_TABLE_SECONDS = 30
_HIGHEST_FACTOR = 4  # What is beyond that is a fee for the call, and not a dearer token.


class _Found(msgspec.Struct):
    price: Price | None = None
    table_at: float = 0
    list_at: float = 0
    """When each source was last asked."""
    is_from_table: bool = False
    factor: float = 1
    fee: float = 0
    """These two bring the price up to the last cost that was reported."""


def budget_of(provider: Provider) -> Limit:
    most = UNLIMITED if provider.budget is None else provider.budget
    refusal = N_("monthly budget spent")
    return Limit(Account(f"key:{provider.name}"), most, refusal, unit="usd", zone=provider.timezone)


class Prices:
    def __init__(self, state: State, clock: Callable[[], float], list_models: ListModels) -> None:
        self._state = state
        self._clock = clock
        self._list_models = list_models
        self._found = state.load(_SECTION, _Found)
        self._reading_table = asyncio.Lock()
        self._asking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def of(self, model: Model) -> Price | None:
        return model.entry.price or self._record(model).price

    def claim(self, model: Model, prompt_tokens: int) -> Claim | None:
        """Return what a call can take of its key name's budget, if that has one."""
        if model.provider.budget is None or not (price := self.of(model)):
            return None
        found = _Found() if model.entry.price else self._record(model)
        for_prompt = found.factor * price.of(prompt_tokens, 0) + found.fee
        return Claim(budget_of(model.provider), for_prompt, found.factor * price.of(0, 1))

    def problem(self, model: Model) -> str | None:
        if model.provider.budget is None or self.of(model) or not self._record(model).list_at:
            return None
        return _(
            "{name} has a monthlyBudgetUsd, but the price of {model} is not known. Give that model "
            '"price": {example}, in dollars for a million tokens, or run dbwapi model price',
            name=model.provider.name,
            model=model.id,
            example='{"input": 0.15, "output": 0.6}',
        )

    def cost(self, model: Model, tokens: Tokens, reported: float | None, cached: int = 0) -> float:
        if reported is not None and not model.entry.price:
            return reported
        return price.of(*tokens, cached) if (price := self.of(model)) else 0

    def note_cost(self, model: Model, tokens: Tokens, usd: float, cached: int) -> None:
        """The next call's worst case must cover what this one turned out to cost."""
        if not model.entry.price and (price := self.of(model)):
            expected = price.of(*tokens, cached)
            factor = min(max(1, round(usd / expected, 2)), _HIGHEST_FACTOR) if expected else 1
            self._change(model, factor=factor, fee=max(0, round(usd - factor * expected, 6)))

    async def look_up(self, models: Iterable[Model]) -> None:
        """Find the prices that are missing or old. Nearly always there are none."""
        unpriced = [model for model in models if model.entry.enabled and not model.entry.price]
        if any(map(self._wants_table, unpriced)):
            async with self._reading_table:
                wanted = [*filter(self._wants_table, unpriced)]
                table = await asyncio.to_thread(_from_table, wanted) if wanted else {}
                for model in wanted:
                    if table is None:  # Try again soon.
                        soon = self._clock() - _KEPT_SECONDS + _ASK_AGAIN_SECONDS
                        self._change(model, table_at=soon)
                        continue
                    price, now = table.get(model.id), self._clock()
                    known = price or self.of(model)
                    self._change(model, price=known, table_at=now, is_from_table=bool(price))
        if wanted := [*filter(self._wants_list, unpriced)]:
            providers = {model.provider for model in wanted}
            await asyncio.gather(*(self._ask(provider, wanted) for provider in providers))

    async def _ask(self, provider: Provider, models: list[Model]) -> None:
        async with self._asking[provider.name]:
            if wanted := [m for m in models if m.provider == provider and self._wants_list(m)]:
                listing = [] if provider.problem else await self._list_models(provider)
                for model in wanted:
                    price = _listed_price(listing, model) or self.of(model)
                    self._change(model, price=price, list_at=self._clock())

    def _wants_table(self, model: Model) -> bool:
        age = abs(self._clock() - self._record(model).table_at)
        return not is_local(model.provider.url) and age > _KEPT_SECONDS

    def _wants_list(self, model: Model) -> bool:
        found = self._record(model)
        if model.provider.budget is None or found.is_from_table:
            return False
        kept = _KEPT_SECONDS if found.price else _ASK_AGAIN_SECONDS
        return abs(self._clock() - found.list_at) > kept

    def _record(self, model: Model) -> _Found:
        return self._found.get(_key(model)) or _Found()

    def _change(self, model: Model, **changes: object) -> None:
        if (found := replace(self._record(model), **changes)) != self._record(model):
            self._found[_key(model)] = found
            self._state.put(_SECTION, _key(model), found)


def _key(model: Model) -> str:
    return f"{shown_url(model.provider.url)} {model.entry.name}"


def _from_table(models: list[Model]) -> dict[str, Price] | None:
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
        log.warning("The price table cannot be read: %s. Install the bridge again.", error)
        return None
    pairs = zip(models, msgspec.json.decode(output), strict=True)
    return {model.id: Price(*pair) for model, pair in pairs if pair}


def _listed_price(listing: list[Json] | Result, model: Model) -> Price | None:
    """OpenRouter, and others in its manner, list dollars a token."""
    for entry in () if isinstance(listing, Result) else listing:
        if entry.get("id") == model.entry.name:
            pricing = as_mapping(entry.get("pricing"))
            each = {"input": pricing.get("prompt"), "output": pricing.get("completion")}
            if cached := pricing.get("input_cache_read"):
                each["cachedInput"] = cached
            with contextlib.suppress(msgspec.ValidationError):
                rates = astuple(msgspec.convert(each, Price, strict=False))
                return Price(*(min(rate * 1e6, 1e9) for rate in rates if rate is not msgspec.UNSET))
    return None
