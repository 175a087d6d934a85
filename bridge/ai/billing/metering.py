"""Keeps each call to a provider within the budget and the limits, and charges for it.

Chat and embeddings both go through `Metering.metered`.
"""

import contextlib
import logging
from collections.abc import AsyncIterator, Callable

from bridge.ai.billing.call_size import CallSize
from bridge.ai.billing.metered_call import MeteredCall
from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.billing.room import Room
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.call import Call
from bridge.ai.providers.dialects import FEWEST_TOKENS
from bridge.common.errors import BridgeError, LimitError
from bridge.common.i18n import N_, _
from bridge.config.keynames import Model
from bridge.ledger.holds import Holds
from bridge.ledger.ledger import Ledger, Receipt, Reservation
from bridge.ledger.records import INTERRUPTED, Account, Claim, Limit

log = logging.getLogger(__name__)

MINUTE_LIMIT_SECONDS = 61  # It has a second to spare: a provider counts a request when it arrives.
IGNORES_CAP = N_(
    "the model ignores maxOutputTokens, and its answer could cost more than is left of the budget. "
    "Raise the budget with dbwapi keyname budget, or use another model"
)

_SMALL_PROMPT_BYTES = 4000


def model_account(model: Model) -> Account:
    """Return the ledger account that counts the requests sent to a model."""
    return Account(f"model:{model.id}")


def model_limits(model: Model) -> tuple[Limit, Limit]:
    """Return a model's daily and minute limits. They count every request sent, even failed ones."""
    account, entry = model_account(model), model.entry
    return (
        Limit(account, entry.daily_limit, N_("daily limit reached"), zone=model.provider.timezone),
        Limit(account, entry.minute_limit, N_("minute limit reached"), MINUTE_LIMIT_SECONDS),
    )


class NotSentError(Exception):
    """A call may not be sent, because of its model's price, budget or limits."""

    def __init__(self, result: Result | None = None) -> None:
        super().__init__()
        self.result = result
        """The reason, or None if something has changed, and a model must be chosen again."""


class Metering:
    """Admits calls to providers, and charges them to the ledger."""

    def __init__(self, ledger: Ledger, prices: Prices) -> None:
        self._ledger = ledger
        self._prices = prices
        self._holds = Holds(ledger)
        self._room = Room(ledger, self._holds)

    @contextlib.asynccontextmanager
    async def metered(
        self,
        call: Call,
        size: CallSize,
        reservation: Reservation,
        may_send: Callable[[], bool] = lambda: True,
    ) -> AsyncIterator[MeteredCall]:
        """Reserve a call's worst-case cost while the block sends it, and then charge its bill.

        `may_send` is asked after any wait for room. Raises NotSentError if the model cannot take
        the call, and LimitError if the asker has too few tokens left.
        """
        model = call.model
        if not self._prices.of(model):
            await self._prices.look_up([model])
        if model.provider.budget is not None and not self._prices.of(model):
            raise NotSentError
        claims = self._claims(model, size, reservation)
        cap = await self._fit_cap(claims, size) if size.is_chat else self._fit_now(claims)
        # A call that ended during the wait may have shown that the price is higher.
        if claims != self._claims(model, size, reservation) or not may_send():
            raise NotSentError
        metered = MeteredCall(self._holds, call, size, cap, is_under_limit=bool(claims))
        with self._holds.hold(metered, claims, metered.output_cap):
            receipt = await self._record_sending(model, claims)
            call.is_billed = bool(claims) or self._prices.is_paid(model)
            try:
                yield metered
            finally:  # A call that is cancelled may be charged for all the same.
                call.is_billed = False
                self._charge(metered, reservation)
                if metered.is_player_refused:
                    self._ledger.refund(receipt)

    def fits_budget_now(self, model: Model, size: CallSize) -> bool:
        """Return True if a prompt fits in the model's budget beside the calls in flight."""
        claim = self._prices.claim(model, size.prompt_tokens)
        return claim is None or self._room.now(claim) >= 1

    def _claims(self, model: Model, size: CallSize, reservation: Reservation) -> list[Claim]:
        """Return what the call can take of the asker's token limits and the provider's budget."""
        limits = [limit for limit in reservation.limits if limit.unit == "tokens"]
        claims = [Claim(limit, size.prompt_tokens, 1) for limit in limits if limit.most >= 0]
        if on_budget := self._prices.claim(model, size.prompt_tokens):
            claims.append(on_budget)
        return [claim._replace(fixed=claim.amount(size.overrun_tokens)) for claim in claims]

    async def _fit_cap(self, claims: list[Claim], size: CallSize) -> int:
        """Return the output cap that the claims have room for, or raise if the call cannot fit."""
        if claims and not size.takes_cap:
            detail = _(
                "The length of this model's answers cannot be limited, so it cannot be used with a "
                "budget or a token limit. Use another model"
            )
            raise NotSentError(Result(Outcome.UNSUPPORTED, detail))
        cap = await self._room.wait(claims, size.answer_tokens * size.choices) // size.choices
        if cap < min(size.answer_tokens, FEWEST_TOKENS):
            raise self._record_refusal(claims, size)
        return cap

    def _fit_now(self, claims: list[Claim]) -> int:
        """Raise unless an embedding fits at once, and return its output cap, which is 0.

        It never waits for room: a question may be waiting for it, and can do without it.
        """
        for claim in claims:
            if self._room.now(claim) >= 1:
                continue
            if claim.limit.unit == "tokens":
                raise claim.limit.error(self._ledger.until_reset(claim.limit))
            raise NotSentError(Result(Outcome.OVER_BUDGET))
        return 0

    async def _record_sending(self, model: Model, claims: list[Claim]) -> Receipt:
        """Write what is reserved to the disk, and count the call under the model's limits.

        Money that cannot be recorded is not spent, since a restart would forget it.
        """
        try:
            if claims:
                await self._ledger.flush()
        except BridgeError as error:
            if any(claim.limit.unit == "usd" and claim.amount(1) for claim in claims):
                raise NotSentError(Result(Outcome.NOT_RECORDED, str(error).rstrip("."))) from None
        try:
            return self._ledger.spend(model_limits(model))
        except LimitError:
            raise NotSentError from None

    def _record_refusal(self, claims: list[Claim], size: CallSize) -> LimitError | NotSentError:
        """Record that the tightest limit had no room for a call, and return the error to raise."""
        claim = min(claims, key=self._ledger.tokens_allowed)
        limit = claim.limit
        wait = self._ledger.until_reset(limit)
        if size.overrun_tokens:  # Another model may well fit in the same limit.
            return NotSentError(Result(Outcome.OVER_BUDGET, _(IGNORES_CAP), wait))
        self._ledger.record_shortfall(limit, is_small=size.prompt_bytes <= _SMALL_PROMPT_BYTES)
        if limit.unit != "tokens":
            detail = _("Too little of the monthly budget is left for this request")
            return NotSentError(Result(Outcome.OVER_BUDGET, detail, wait))
        needed = claim.amount(FEWEST_TOKENS)
        if 0 < limit.most < needed:
            message = (
                "A question to %s may need %d tokens, but its daily token limit is only %d. "
                "Raise that limit."
            )
            log.warning(message, limit.account.name, needed, limit.most)
        return limit.error(wait)

    def _charge(self, metered: MeteredCall, reservation: Reservation) -> None:
        """Price a call's bill, and add it to the provider's budget and the asker's usage."""
        model, bill = metered.call.model, metered.bill
        if not bill:
            return
        usd = self._prices.cost(model, bill.tokens, bill.reported_usd, bill.cached_tokens)
        metered.usd = usd
        if bill.reported_usd is not None:
            self._prices.record_cost(model, bill.tokens, usd, bill.cached_tokens)
        if bill.is_in_doubt and not bill.counts_against_asker:
            reservation = Reservation(limits=(), at=0, asker=INTERRUPTED)
        if usd or bill.counts_against_asker:
            tokens = bill.tokens.total if bill.counts_against_asker else 0
            self._ledger.charge(reservation, model.id, tokens, usd, budget_of(model.provider))
