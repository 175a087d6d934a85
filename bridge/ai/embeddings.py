"""Calls the embedding model, under the same health, limits and budget as any other model."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import msgspec

from bridge.ai.billing.call_counts import count_call
from bridge.ai.billing.call_size import CallSize
from bridge.ai.billing.metered_call import Bill
from bridge.ai.billing.metering import Metering, NotSentError
from bridge.ai.billing.prices import Prices
from bridge.ai.gate import Gate
from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Outcome, Result, timed_out
from bridge.ai.providers.call import Call
from bridge.ai.providers.client import LazyClient
from bridge.ai.routing.failure_reasons import FailureReasons
from bridge.ai.routing.health import Health, ModelState
from bridge.ai.routing.probation import Probation
from bridge.common.errors import AiError
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import EMBEDDER

if TYPE_CHECKING:
    from bridge.ai.providers.http import HttpClient

MAX_DIMENSIONS = 8192
"""Limit: The numbers in one embedding. A reply with more counts as a failed request."""

Vector = list[float]
_Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


class _Entry(msgspec.Struct):
    """One text's vector in a provider's reply."""

    embedding: Annotated[list[_Number], msgspec.Meta(min_length=1, max_length=MAX_DIMENSIONS)]
    index: int | None = None


class _Usage(msgspec.Struct):
    """The provider's count of the tokens in the texts."""

    prompt_tokens: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None


class _Reply(msgspec.Struct):
    """A provider's reply from `/embeddings`."""

    data: list[_Entry]
    usage: _Usage | None = None


async def request_vectors(
    client: "HttpClient", model: Model, texts: Sequence[str], seconds: float
) -> tuple[Result, list[Vector]]:
    """Make one unmetered HTTP request. Return its result, and the vectors if it succeeded."""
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
        return Result(
            Outcome.SERVER_ERROR,
            _(
                "The provider did not return an embedding for each text. Check that embeddingModel "
                "names an embedding model"
            ),
        ), []
    counted = reply.usage.prompt_tokens if reply.usage else None
    vectors = [entry.embedding for entry in sorted(reply.data, key=lambda entry: entry.index or 0)]
    return Result(Outcome.OK, tokens=Tokens(counted) if counted else None), vectors


@dataclass
class Embeddings:
    """Turns texts into vectors. There is no failover, since no other model's vectors would fit."""

    config: Config
    client: LazyClient
    ledger: Ledger
    prices: Prices
    metering: Metering
    health: Health
    probation: Probation
    gate: Gate
    reasons: FailureReasons

    async def of(self, texts: Sequence[str]) -> list[Vector]:
        """Return a vector for each text on the bridge's own account, or none if that fails."""
        try:
            with self.ledger.reserve(EMBEDDER) as reservation:
                return await self.ask(texts, reservation)
        except AiError:
            return []

    async def ask(self, texts: Sequence[str], reservation: Reservation) -> list[Vector]:
        """Return a vector for each text, and charge the reservation. Raises AiError."""
        model = self.config.embedding_model
        if not model:
            raise self.reasons.no_answer([], {})
        self._check_gate(reservation)
        await self.prices.look_up([model])
        self._check_gate(reservation)  # The look-up can take seconds.
        if self.health.is_due_a_try(model):
            self.health.postpone_next_try(model)
        elif self.health.status(model).state is not ModelState.READY:
            raise self.reasons.no_answer([model], {})
        try:
            result, vectors = await self._send_metered(model, texts, reservation)
        except NotSentError as refusal:
            result, vectors = refusal.result or Result(Outcome.OVER_BUDGET), []
        if not vectors:
            raise self.reasons.no_answer([model], {model.id: result})
        return vectors

    def may_send(self, model: Model, texts: Sequence[str]) -> bool:
        """Return True if the AI is not paused, and the model's budget has room for these texts."""
        return not self.gate.is_paused and self.metering.fits_budget_now(model, _size_of(texts))

    def _check_gate(self, reservation: Reservation) -> None:
        """Raise AiError if the AI is paused, or the asker is muted."""
        self.gate.check(reservation.asker.player_uuid)

    async def _send_metered(
        self, model: Model, texts: Sequence[str], reservation: Reservation
    ) -> tuple[Result, list[Vector]]:
        """Request the vectors within the budget and limits, and learn from the result."""
        size = _size_of(texts)
        is_on_probation = self.probation.applies_to(model)
        async with self.metering.metered(Call(model), size, reservation) as metered:
            burst = self.health.burst_number(model)
            seconds = self.config.settings.request_timeout_seconds
            result = timed_out(seconds)  # A cancelled call is billed like one that timed out.
            try:
                http = self.client.connect()
                loop = asyncio.get_running_loop()
                sent_at = loop.time()
                result, vectors = await request_vectors(http, model, texts, seconds)
                count_call(self.ledger, model.id, result.fault, loop.time() - sent_at)
            finally:
                if result.outcome in (Outcome.OK, Outcome.TIMED_OUT):
                    self.ledger.settle(reservation, model.id)
                    tokens = result.tokens or Tokens(size.prompt_tokens)
                    is_in_doubt = result.outcome is Outcome.TIMED_OUT
                    metered.bill = Bill(tokens, counts_against_asker=True, is_in_doubt=is_in_doubt)
        self.probation.record_end(metered, result, was_on_it=is_on_probation)
        if vectors and is_on_probation:
            self.probation.end(model)
        self.health.learn_from(model, result, burst, is_crowded=False)
        return result, vectors


def _size_of(texts: Sequence[str]) -> CallSize:
    return CallSize(prompt_bytes=len(msgspec.json.encode(texts)))
