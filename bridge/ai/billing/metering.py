"""Keeps each call to a provider within the budget and the limits, and charges for it.

Chat and embeddings both go through `Metering.metered`.
"""

import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.messages import Tokens, without_pictures
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.call import Call
from bridge.ai.providers.dialects import FEWEST_TOKENS
from bridge.ai.providers.draft import Draft
from bridge.ai.replies.stream import Stream
from bridge.common.errors import LimitError
from bridge.common.i18n import N_, _
from bridge.common.tasks import wait_for_event
from bridge.config.keynames import Model
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Account, Claim, Limit

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_USEFUL_ANSWER_TOKENS = 128
_SMALL_PROMPT_BYTES = 4000
_BYTES_PER_TOKEN = 4  # This is a fair guess. The worst case is one byte for each token.
_TOKENS_PER_IMAGE = 50_000  # No model is known to count more.
_MINUTE = 61  # It has a second to spare, since the provider counts a request when it arrives.


def model_account(model: Model) -> Account:
    """Return the ledger account that counts the requests sent to a model."""
    return Account(f"model:{model.id}")


def model_limits(model: Model) -> tuple[Limit, Limit]:
    """Return a model's daily and minute limits. They count every request sent, even failed ones."""
    account, entry = model_account(model), model.entry
    return (
        Limit(account, entry.daily_limit, N_("daily limit reached"), zone=model.provider.timezone),
        Limit(account, entry.minute_limit, N_("minute limit reached"), _MINUTE),
    )


class CallSize(NamedTuple):
    """The most that a call can use, as far as that is known before it is sent."""

    prompt_bytes: int
    images: int = 0
    answer_tokens: int = 0
    """The output cap that the call would like. It is 0 for an embedding."""
    takes_cap: bool = True
    """False for a model that rejects every kind of output cap."""

    @classmethod
    def of_chat(cls, draft: Draft) -> "CallSize":
        """Measure a chat request. Its pictures count by their number, and not by their size."""
        body = draft.body(draft.cap)
        text = msgspec.json.encode({**body, "messages": without_pictures(body["messages"])})
        images = text.count(b'"type":"image_url"')
        return cls(len(text), images, draft.cap, takes_cap=bool(draft.dialect.cap_names))

    @property
    def prompt_tokens(self) -> int:
        """The most tokens that the prompt can have. No token is shorter than one byte."""
        return self.prompt_bytes + _TOKENS_PER_IMAGE * self.images

    def guess_tokens(self, result: Result | None, stream: Stream) -> Tokens:
        """Estimate what a chat call used, for a provider that does not report it."""
        written = _bytes_written(result, stream)
        return Tokens(self.prompt_bytes // _BYTES_PER_TOKEN, written // _BYTES_PER_TOKEN + 1)


class Bill(NamedTuple):
    """What a call is charged for."""

    tokens: Tokens
    counts_against_asker: bool
    """A provider may charge for what never arrived, but an outage costs the asker nothing."""
    reported_usd: float | None = None
    cached_tokens: int = 0


@dataclass
class MeteredCall:
    """A call that may be sent. Whoever sends it sets `bill`, unless the call cost nothing."""

    size: CallSize
    cap: int
    """The output cap that fits. It may be lower than the call would like."""
    is_under_limit: bool
    """Whether a budget or a limit on tokens applies."""
    bill: Bill | None = None

    def bill_chat(self, call: Call, result: Result | None, stream: Stream) -> None:
        """Set the bill of a chat call by how it ended. A cancelled call has no result."""
        if result is None:
            self.bill = Bill(self._assumed_tokens(None, stream), not call.is_overdue)
            return
        is_answered = result.outcome in (Outcome.OK, Outcome.EMPTY)
        is_paid_refusal = result.outcome is Outcome.REFUSED and result.tokens is not None
        broke_off = stream.has_begun or result.is_cut_short or result.outcome is Outcome.TIMED_OUT
        if is_answered or is_paid_refusal or broke_off:
            tokens = result.tokens or self._assumed_tokens(result, stream)
            counts_against_asker = is_answered or is_paid_refusal or stream.is_shown
            self.bill = Bill(tokens, counts_against_asker, result.usd, result.cached_tokens)

    def _assumed_tokens(self, result: Result | None, stream: Stream) -> Tokens:
        """Return what to count if no usage came: the worst case under a limit, or else a guess."""
        if not self.is_under_limit:
            return self.size.guess_tokens(result, stream)
        if result and result.outcome is Outcome.OK and not result.has_reasoned:
            # All that the model wrote has been seen.
            return Tokens(self.size.prompt_tokens, min(self.cap, _bytes_written(result, stream)))
        return Tokens(self.size.prompt_tokens, self.cap)


class NotSentError(Exception):
    """A call may not be sent, because of its model's price, budget or limits."""

    def __init__(self, result: Result | None = None) -> None:
        super().__init__()
        self.result = result
        """The reason, or None if the model's status now gives the reason."""


class Metering:
    """Admits calls to providers, and charges them to the ledger."""

    def __init__(self, ledger: Ledger, prices: Prices) -> None:
        self._ledger = ledger
        self._prices = prices

    @contextlib.asynccontextmanager
    async def metered(
        self, call: Call, size: CallSize, reservation: Reservation, *, waits_for_room: bool
    ) -> AsyncIterator[MeteredCall]:
        """Hold a call's worst-case cost while the block sends it, and then charge its bill.

        Raises NotSentError if the model cannot take the call, and LimitError if the asker has too
        few tokens left.
        """
        model = call.model
        if not self._prices.of(model):
            await self._prices.look_up([model])
        if model.provider.budget is not None and not self._prices.of(model):
            raise NotSentError
        claims = self._claims(model, size, reservation)
        cap = await self._fit_cap(claims, size, waits_for_room=waits_for_room)
        async with self._ledger.hold(call, claims, cap):
            try:
                self._ledger.spend(model_limits(model))
            except LimitError:
                raise NotSentError from None
            metered = MeteredCall(size, cap, is_under_limit=bool(claims))
            try:
                yield metered
            finally:  # A call that is cancelled may be charged for all the same.
                if metered.bill:
                    self._charge(model, reservation, metered.bill)

    def fits_budget_now(self, model: Model, size: CallSize) -> bool:
        """Return True if a prompt fits in the model's budget beside the calls in flight."""
        claim = self._prices.claim(model, size.prompt_tokens)
        return claim is None or self._room_now(claim) >= 1

    def _claims(self, model: Model, size: CallSize, reservation: Reservation) -> list[Claim]:
        """Return what the call can take of the asker's token limits and the provider's budget."""
        limits = [limit for limit in reservation.limits if limit.unit == "tokens"]
        claims = [Claim(limit, size.prompt_tokens, 1) for limit in limits if limit.most >= 0]
        if on_budget := self._prices.claim(model, size.prompt_tokens):
            claims.append(on_budget)
        return claims

    async def _fit_cap(self, claims: list[Claim], size: CallSize, *, waits_for_room: bool) -> int:
        """Return the output cap that the claims have room for, or raise if the call cannot fit."""
        if claims and not size.takes_cap:
            detail = _("It takes no cap on its answer, so no budget or token limit could be kept")
            raise NotSentError(Result(Outcome.UNSUPPORTED, detail))
        if not waits_for_room:
            rooms = [self._room_now(claim) for claim in claims]
            for claim, room in zip(claims, rooms, strict=True):
                if room < 1 and claim.limit.unit == "tokens":
                    raise LimitError(claim.limit.refusal, self._ledger.until_reset(claim.limit))
                if room < 1:
                    raise NotSentError(Result(Outcome.OVER_BUDGET))
            return int(min([size.answer_tokens, *rooms]))
        cap = await self._wait_for_room(claims, size.answer_tokens)
        if cap < min(size.answer_tokens, FEWEST_TOKENS):
            raise self._record_refusal(claims, size)
        return cap

    def _room_now(self, claim: Claim) -> float:
        """Return the longest answer that fits beside all that other calls hold."""
        return self._ledger.tokens_allowed(claim, sum(self._ledger.holders(claim.limit).values()))

    async def _wait_for_room(self, claims: list[Claim], wanted: int) -> int:
        """Return the largest output cap that fits, waiting for other calls if that helps.

        Calls mostly use far less than they hold. But a call that was overtaken may hang, so it is
        not waited for. It is ended if it leaves too little of a limit on tokens.
        """
        while True:
            cap_if_alone = int(min([wanted, *map(self._ledger.tokens_allowed, claims)]))
            cap_now = cap_after_wait = cap_if_alone
            for claim in claims:
                stalled = self._stalled_holders(claim.limit)
                room = self._ledger.tokens_allowed(claim, sum(stalled.values()))
                cap_now = int(min(cap_now, self._room_now(claim)))
                cap_after_wait = int(min(cap_after_wait, room))
                if claim.limit.unit == "tokens" and room < min(cap_if_alone, _USEFUL_ANSWER_TOKENS):
                    for call in stalled:
                        call.preempt()
            if cap_now == cap_if_alone or cap_now >= cap_after_wait >= _USEFUL_ANSWER_TOKENS:
                return cap_now
            await wait_for_event(self._ledger.released, _POLL_SECONDS)

    def _stalled_holders(self, limit: Limit) -> dict[Call, float]:
        """Return the amount reserved by each slow call that a second model is racing."""
        return {
            holder: amount
            for holder, amount in self._ledger.holders(limit).items()
            if isinstance(holder, Call) and holder.is_overtaken and holder.is_in_flight
        }

    def _record_refusal(self, claims: list[Claim], size: CallSize) -> LimitError | NotSentError:
        """Record that the tightest limit had no room for a call, and return the error to raise."""
        claim = min(claims, key=self._ledger.tokens_allowed)
        limit = claim.limit
        wait = self._ledger.until_reset(limit)
        self._ledger.record_shortfall(limit, is_small=size.prompt_bytes <= _SMALL_PROMPT_BYTES)
        if limit.unit != "tokens":
            detail = _("Too little of monthlyBudgetUsd is left")
            return NotSentError(Result(Outcome.OVER_BUDGET, detail, wait))
        needed = claim.for_prompt + FEWEST_TOKENS
        if 0 < limit.most < needed:
            message = "A question to %s may take %d tokens, but the day's limit is %d. Raise it."
            log.warning(message, limit.account.name, needed, limit.most)
        return LimitError(limit.refusal, wait)

    def _charge(self, model: Model, reservation: Reservation, bill: Bill) -> None:
        """Price a bill, and add it to the provider's budget and the asker's usage."""
        usd = self._prices.cost(model, bill.tokens, bill.reported_usd, bill.cached_tokens)
        if bill.reported_usd is not None:
            self._prices.record_cost(model, bill.tokens, usd, bill.cached_tokens)
        if usd or bill.counts_against_asker:
            tokens = bill.tokens.total if bill.counts_against_asker else 0
            self._ledger.charge(reservation, model.id, tokens, usd, budget_of(model.provider))


def _bytes_written(result: Result | None, stream: Stream) -> int:
    """Return the size of what the model wrote, whether or not the reply was streamed."""
    if stream.size or not result:
        return stream.size
    return len(result.text.encode()) + sum(len(str(call)) for call in result.tool_calls)
