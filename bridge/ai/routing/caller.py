"""Makes one call to a provider: within the limits, against the clock, and counted."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

import msgspec

from bridge.ai.billing import bills
from bridge.ai.billing.bills import Bill
from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.deadline import Deadline
from bridge.ai.providers.dialects import FEWEST_TOKENS
from bridge.ai.providers.draft import Draft
from bridge.ai.replies.completions import read_completion
from bridge.ai.replies.stream import Stream
from bridge.ai.routing.endpoint import Call
from bridge.ai.routing.health import model_limits
from bridge.ai.routing.traffic import Traffic
from bridge.common.errors import LimitError
from bridge.common.i18n import _
from bridge.common.tasks import wait_for_event
from bridge.config.files import Config
from bridge.config.keynames import Model, Provider
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Claim

log = logging.getLogger(__name__)

Send = Callable[[Provider, bytes, Stream], Awaitable[Result]]

_LOOK_SECONDS = 0.25
_ENOUGH_TOKENS = 128
_SMALL_PROMPT_BYTES = 4000


@dataclass
class Caller:
    config: Config
    ledger: Ledger
    prices: Prices
    traffic: Traffic
    send: Send

    async def call(
        self, call: Call, draft: Draft, reservation: Reservation, stream: Stream
    ) -> tuple[Result | None, int]:
        """Return the result, or None if the call was not made or gave way, and the cap sent.

        Raises LimitError if the asker has too few tokens left.
        """
        model, body = call.model, msgspec.json.encode(draft.body(draft.cap))
        if not self.prices.of(model):
            await self.prices.look_up([model])
        if model.provider.budget is not None and not self.prices.of(model):
            return None, 0
        words = bills.words_of(draft.body(draft.cap))
        claims = self._claims(draft, reservation, bills.worst_prompt(words))
        if claims and not draft.dialect.cap_names:
            detail = _("It takes no cap on its answer, so no budget or token limit could be kept")
            return Result(Outcome.UNSUPPORTED, detail), 0
        cap = await self._wait_for_room(claims, draft.cap)
        if cap < min(draft.cap, FEWEST_TOKENS):
            return self._refuse(claims, len(words)), cap
        if cap < draft.cap:
            body = msgspec.json.encode(draft.body(cap))
        async with self.ledger.hold(call, claims, cap):
            try:
                self.ledger.spend(model_limits(model))
            except LimitError:
                return None, cap
            result = None
            try:
                result = await self._send(call, body, stream)
            finally:  # Also when it is cancelled.
                guess = bills.guess(words, result, stream)
                unreported = bills.worst_case(words, cap, result, stream) if claims else guess
                if bill := bills.bill_for(call, result, stream, unreported):
                    self._charge(model, reservation, bill, result)
        return result and replace(result, tokens=result.tokens or guess), cap

    async def _wait_for_room(self, claims: list[Claim], wanted: int) -> int:
        """Return the cap that fits. Room that is only held is waited for, since calls mostly use
        far less. But a call that was overtaken may hang, so it is not."""
        allowed = self.ledger.tokens_allowed
        while True:
            cap = now = soon = int(min([wanted, *map(allowed, claims)]))
            for claim in claims:
                holders = self.ledger.holders(claim.limit)
                stuck = [c for c in holders if isinstance(c, Call) and c.is_overtaken and c.sent_at]
                room = allowed(claim, sum(holders[call] for call in stuck))
                now = int(min(now, allowed(claim, sum(holders.values()))))
                soon = int(min(soon, room))
                if claim.limit.unit == "tokens" and room < min(cap, _ENOUGH_TOKENS):
                    for call in stuck:
                        call.give_way()
            if now == cap or now >= soon >= _ENOUGH_TOKENS:
                return now
            await wait_for_event(self.ledger.released, _LOOK_SECONDS)

    def _claims(self, draft: Draft, reservation: Reservation, prompt: int) -> list[Claim]:
        limits = [limit for limit in reservation.limits if limit.unit == "tokens"]
        claims = [Claim(limit, prompt, 1) for limit in limits if limit.most >= 0]
        return [*claims, *filter(None, [self.prices.claim(draft.model, prompt)])]

    def _refuse(self, claims: list[Claim], prompt_bytes: int) -> Result:
        limit, for_prompt, _per_token = min(claims, key=self.ledger.tokens_allowed)
        wait = self.ledger.until_reset(limit)
        self.ledger.note_refusal(limit, is_small=prompt_bytes <= _SMALL_PROMPT_BYTES)
        if limit.unit == "tokens":
            if 0 < limit.most < for_prompt + FEWEST_TOKENS:
                message = (
                    "A question to %s may take %d tokens, but the day's limit is %d. Raise it."
                )
                log.warning(message, limit.account.name, for_prompt + FEWEST_TOKENS, limit.most)
            raise LimitError(limit.refusal, wait)
        return Result(Outcome.OVER_BUDGET, _("Too little of monthlyBudgetUsd is left"), wait)

    async def _send(self, call: Call, body: bytes, stream: Stream) -> Result | None:
        settings = self.config.settings
        self.traffic.note_sent(call)
        deadline = call.deadline = Deadline(settings.request_timeout_seconds)
        try:
            # httpx's own time-outs are for each read, so keep-alive comments would outlast them.
            async with deadline.enforced():
                result = await self.send(call.model.provider, body, stream)
        except TimeoutError:
            if call.gives_way and not stream.is_shown:  # No fault of its model's.
                return None
            result = deadline.result()
            if stream.finish_reason:
                result = read_completion(stream.as_completion(), stream.expected)
        finally:
            call.deadline = None
        if result.outcome in (Outcome.OK, Outcome.EMPTY):
            self.traffic.note_word(call)
        self.traffic.note_end(call, result, settings)
        return result

    def _charge(
        self, model: Model, reservation: Reservation, bill: Bill, result: Result | None
    ) -> None:
        reported, cached = (result.usd, result.cached_tokens) if result else (None, 0)
        usd, tokens = self.prices.cost(model, bill.tokens, reported, cached), bill.tokens.total
        if reported is not None:
            self.prices.note_cost(model, bill.tokens, usd, cached)
        if usd or bill.is_askers:
            budget = budget_of(model.provider)
            self.ledger.charge(reservation, model.id, tokens if bill.is_askers else 0, usd, budget)
