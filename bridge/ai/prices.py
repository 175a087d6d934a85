"""What each model costs: the admin's word, else a kept table's, else its provider's."""

import asyncio
import contextlib
import logging
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

import msgspec

from bridge.ai.loose_json import Json, as_mapping
from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Result
from bridge.common.i18n import N_, _
from bridge.common.state import State
from bridge.config.keynames import Model, Price, Provider
from bridge.config.urls import is_local, shown_url
from bridge.ledger.records import Account, Claim, Limit

log = logging.getLogger(__name__)

ListModels = Callable[[Provider], Awaitable[list[Json] | Result]]

_SECTION = "prices"
_KEPT_SECONDS = 7 * 86_400
_ASK_AGAIN_SECONDS = 15 * 60
_TABLE_SECONDS = 30


class _Found(msgspec.Struct):
    price: Price | None = None
    at: float = 0
    """When it was last looked up."""


def budget_of(provider: Provider) -> Limit:
    most = -1 if provider.budget is None else provider.budget
    refusal = N_("monthly budget spent")
    return Limit(Account(f"key:{provider.name}"), most, refusal, unit="usd", zone=provider.timezone)


class Prices:
    def __init__(self, state: State, clock: Callable[[], float], list_models: ListModels) -> None:
        self._state = state
        self._clock = clock
        self._list_models = list_models
        self._found = state.load(_SECTION, _Found)
        self._looking_up = asyncio.Lock()

    def of(self, model: Model) -> Price | None:
        return model.entry.price or self._found.get(_key(model), _Found()).price

    def claim(self, model: Model, prompt_tokens: int) -> Claim | None:
        """Return what a call can take of its key name's budget, if that has one."""
        if model.provider.budget is None or not (price := self.of(model)):
            return None
        return Claim(budget_of(model.provider), price.of(prompt_tokens, 0), price.of(0, 1))

    def problem(self, model: Model) -> str | None:
        if model.provider.budget is None or self.of(model) or _key(model) not in self._found:
            return None
        return _(
            "{name} has a monthlyBudgetUsd, but the price of {model} is not known. Give that model "
            '"price": {example}, in dollars for a million tokens, or run dbwapi model price',
            name=model.provider.name,
            model=model.id,
            example='{"input": 0.15, "output": 0.6}',
        )

    def cost(self, model: Model, tokens: Tokens, reported: float | None) -> float:
        price = self.of(model)
        expected = price.of(*tokens) if price else 0
        if model.entry.price or reported is None:
            return expected
        # The next call's worst case must cover what this one turned out to cost.
        if price and expected and reported > 1.01 * expected:
            self._keep(model, _scaled(price, reported / expected))
        elif not expected and (reported or not price) and all(tokens):
            self._keep(model, _scaled(Price(*(1e6 / count for count in tokens)), reported))
        return reported

    async def look_up(self, models: Iterable[Model]) -> None:
        """Find the prices that are missing or old. Nearly always there are none."""
        if not (wanted := [*filter(self._is_wanted, models)]):
            return
        async with self._looking_up:
            wanted = [*filter(self._is_wanted, wanted)]
            hosted = [model for model in wanted if not is_local(model.provider.url)]
            table = await asyncio.to_thread(_from_table, hosted) if hosted else {}
            for model in wanted:
                price = table.get(model.id)
                if not price and model.provider.budget is not None and not model.provider.problem:
                    price = _listed_price(await self._list_models(model.provider), model)
                self._keep(model, price or self.of(model))

    def _is_wanted(self, model: Model) -> bool:
        has_budget = model.provider.budget is not None
        if model.entry.price or (is_local(model.provider.url) and not has_budget):
            return False
        found = self._found.get(_key(model))
        kept = _ASK_AGAIN_SECONDS if found and has_budget and not found.price else _KEPT_SECONDS
        return not found or abs(self._clock() - found.at) > kept

    def _keep(self, model: Model, price: Price | None) -> None:
        self._found[_key(model)] = found = _Found(price, self._clock())
        self._state.put(_SECTION, _key(model), found)


def _key(model: Model) -> str:
    return f"{shown_url(model.provider.url)} {model.entry.name}"


def _scaled(price: Price, factor: float) -> Price:
    return Price(min(price.input * factor, 1e9), min(price.output * factor, 1e9))


def _from_table(models: list[Model]) -> dict[str, Price]:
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
        return {}
    pairs = zip(models, msgspec.json.decode(output), strict=True)
    return {model.id: Price(*pair) for model, pair in pairs if pair}


def _listed_price(listing: list[Json] | Result, model: Model) -> Price | None:
    """OpenRouter, and others in its manner, list dollars a token."""
    for entry in () if isinstance(listing, Result) else listing:
        if entry.get("id") == model.entry.name:
            pricing = as_mapping(entry.get("pricing"))
            each = {"input": pricing.get("prompt"), "output": pricing.get("completion")}
            with contextlib.suppress(msgspec.ValidationError):
                return _scaled(msgspec.convert(each, Price, strict=False), 1e6)
    return None
