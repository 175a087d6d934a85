"""Calls the embedding model, under the same health, limits and budget as any other."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import msgspec

from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.gate import Gate
from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Outcome, Result, timed_out
from bridge.ai.routing.health import Health, ModelState, model_limits
from bridge.ai.routing.verdict import why_not
from bridge.common.errors import AiError, LimitError
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Asker

if TYPE_CHECKING:
    from bridge.ai.providers.http import HttpClient

MAX_DIMENSIONS = 8192

Vector = list[float]
_Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


class _Entry(msgspec.Struct):
    embedding: Annotated[list[_Number], msgspec.Meta(min_length=1, max_length=MAX_DIMENSIONS)]
    index: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None


class _Reply(msgspec.Struct):
    data: list[_Entry]
    usage: _Usage | None = None


async def request_vectors(
    client: "HttpClient", model: Model, texts: Sequence[str], seconds: float
) -> tuple[Result, list[Vector]]:
    body = msgspec.json.encode({"model": model.entry.name, "input": texts})
    try:
        async with asyncio.timeout(seconds):
            found = await client.embed(model.provider, body)
        if isinstance(found, Result) and found.outcome is not Outcome.OK:
            return found, []
        reply = msgspec.convert(found, _Reply)
    except TimeoutError:
        return timed_out(seconds), []
    except msgspec.ValidationError:
        reply = _Reply([])
    if len(reply.data) != len(texts):
        return Result(Outcome.SERVER_ERROR, _("The reply is not one embedding for each text")), []
    counted = reply.usage.prompt_tokens if reply.usage else None
    vectors = [entry.embedding for entry in sorted(reply.data, key=lambda entry: entry.index or 0)]
    return Result(Outcome.OK, tokens=Tokens(counted) if counted else None), vectors


@dataclass
class Embeddings:
    config: Config
    ledger: Ledger
    prices: Prices
    health: Health
    gate: Gate
    report: Callable[[Model, str, str, str], None]
    connect: Callable[[], "HttpClient"]

    async def of(self, texts: Sequence[str]) -> list[Vector]:
        """Return a vector for each, or none at all."""
        try:
            with self.ledger.reserve(Asker("embeddings")) as reservation:
                return await self.ask(texts, reservation)
        except AiError:
            return []

    async def ask(self, texts: Sequence[str], reservation: Reservation) -> list[Vector]:
        """Raises AiError. There is no failover: no other model's vectors could stand in."""
        if not (model := self.config.embedding_model):
            raise why_not({}, {})
        if refusal := self.gate.refusal(""):
            raise refusal
        await self.prices.look_up([model])
        if self.health.is_due_a_try(model):
            self.health.put_off_next_try(model)
        elif self.health.status(model).state is not ModelState.READY:
            raise why_not({model.id: self.health.status(model)}, {})
        worst, result, vectors = _worst_tokens(texts), Result(Outcome.OVER_BUDGET), list[Vector]()
        claims = [*filter(None, [self.prices.claim(model, worst)])]
        if self.may_send(model, texts):
            with contextlib.suppress(LimitError):
                async with self.ledger.hold(object(), claims, 0):
                    self.ledger.spend(model_limits(model))
                    result, vectors = await self._call(model, texts, worst, reservation)
        if not vectors:
            raise why_not({model.id: self.health.status(model)}, {model.id: result})
        return vectors

    def may_send(self, model: Model, texts: Sequence[str]) -> bool:
        """Whether the AI is not paused, and its key name's budget has room."""
        if self.gate.is_paused:
            return False
        if not (claim := self.prices.claim(model, _worst_tokens(texts))):
            return True
        held = sum(self.ledger.holders(claim.limit).values())
        return self.ledger.tokens_allowed(claim, held) >= 1

    async def _call(
        self, model: Model, texts: Sequence[str], worst: int, reservation: Reservation
    ) -> tuple[Result, list[Vector]]:
        settings, burst = self.config.settings, self.health.penalties_given(model)
        result, seconds = timed_out(0), settings.request_timeout_seconds
        try:
            result, vectors = await request_vectors(self.connect(), model, texts, seconds)
        finally:  # One that was cut short may be charged for all the same.
            if result.outcome in (Outcome.OK, Outcome.TIMED_OUT):
                self._charge(model, result.tokens or Tokens(worst), reservation)
        self.health.learn(model, result, settings, burst, is_crowded=False)
        if not vectors:
            self.report(model, result.outcome.name, result.outcome.words, result.detail)
        return result, vectors

    def _charge(self, model: Model, tokens: Tokens, reservation: Reservation) -> None:
        self.ledger.settle(reservation, model.id)
        usd = self.prices.cost(model, tokens, None)
        self.ledger.charge(reservation, model.id, tokens.total, usd, budget_of(model.provider))


def _worst_tokens(texts: Sequence[str]) -> int:
    return len(msgspec.json.encode(texts))  # No token is shorter than one byte.
