"""Makes one call to a provider: within the limits, against the clock, and counted."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

import msgspec

from bridge.ai.completions import read_completion
from bridge.ai.dialects import FEWEST_TOKENS
from bridge.ai.draft import Draft
from bridge.ai.health import model_limits
from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Outcome, Result, timed_out
from bridge.ai.prices import Prices, budget_of
from bridge.ai.stream import Stream
from bridge.ai.traffic import Call, Traffic
from bridge.common.errors import LimitError
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Provider
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Claim

log = logging.getLogger(__name__)

Send = Callable[[Provider, bytes, Stream], Awaitable[Result]]

_BYTES_A_TOKEN = 4  # A fair guess. No token is shorter than one byte, which is the worst case.
_TOKENS_AN_IMAGE = 50_000  # The most that any model is known to count.
_ANSWERED = {Outcome.OK, Outcome.EMPTY}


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
        """Return the result, or None if the model cannot be used after all, and the cap sent.

        Raises LimitError if the asker has too few tokens left.
        """
        model, body = call.model, msgspec.json.encode(draft.body(draft.cap))
        prompt = len(body) + _TOKENS_AN_IMAGE * body.count(b'"type":"image_url"')
        claims = self._claims(draft, reservation, prompt)
        if model.provider.budget is not None and not self.prices.of(model):
            await self.prices.look_up([model])  # It was added while the request waited.
            return None, 0
        if claims and not draft.dialect.cap_names:
            detail = _("It takes no cap on its answer, so no budget or token limit could be kept")
            return Result(Outcome.UNSUPPORTED, detail), 0
        async with self.ledger.hold(claims, draft.cap) as cap:
            if cap < min(draft.cap, FEWEST_TOKENS):
                return self._refuse(claims), cap
            try:
                self.ledger.spend(model_limits(model))
            except LimitError:
                return None, cap
            if cap < draft.cap:
                body = msgspec.json.encode(draft.body(cap))
            result = None
            try:
                result = await self._send(call, body, stream)
            finally:  # Also when it is cancelled.
                written = _written(result, stream)
                guess = Tokens(len(body) // _BYTES_A_TOKEN, written // _BYTES_A_TOKEN + 1)
                is_known = result and result.outcome is Outcome.OK and not result.has_reasoned
                worst = Tokens(prompt, min(cap, written) if is_known else cap)
                self._charge(call, reservation, result, stream, worst if claims else guess)
        return replace(result, tokens=result.tokens or guess), cap

    def _claims(self, draft: Draft, reservation: Reservation, prompt: int) -> list[Claim]:
        limits = [limit for limit in reservation.limits if limit.unit == "tokens"]
        claims = [Claim(limit, prompt, 1) for limit in limits if limit.most >= 0]
        return [*claims, *filter(None, [self.prices.claim(draft.model, prompt)])]

    def _refuse(self, claims: list[Claim]) -> Result:
        limit, for_prompt, _per_token = min(claims, key=self.ledger.tokens_allowed)
        wait = self.ledger.until_reset(limit)
        if limit.unit == "tokens":
            if 0 < limit.most < for_prompt + FEWEST_TOKENS:
                message = (
                    "A question to %s may take %d tokens, but the day's limit is %d. Raise it."
                )
                log.warning(message, limit.account.name, for_prompt + FEWEST_TOKENS, limit.most)
            raise LimitError(limit.refusal, wait)
        return Result(Outcome.OVER_BUDGET, _("Too little of monthlyBudgetUsd is left"), wait)

    async def _send(self, call: Call, body: bytes, stream: Stream) -> Result:
        seconds = self.config.settings.request_timeout_seconds
        self.traffic.note_sent(call)
        try:
            # httpx's own time-outs are for each read, so a dripped reply would outlast them.
            async with asyncio.timeout(seconds) as call.deadline:
                result = await self.send(call.model.provider, body, stream)
        except TimeoutError:
            is_whole = stream.finish_reason
            result = read_completion(stream.as_completion()) if is_whole else timed_out(seconds)
        finally:
            call.deadline = None
        if result.outcome in _ANSWERED:
            self.traffic.note_word(call)
        self.traffic.note_end(call, result, seconds)
        return result

    def _charge(
        self,
        call: Call,
        reservation: Reservation,
        result: Result | None,
        stream: Stream,
        unreported: Tokens,
    ) -> None:
        outcome = result.outcome if result else None
        is_askers = outcome is None or outcome in _ANSWERED or bool(result and result.tokens)
        # A provider may charge for what never arrived, but an outage costs the asker nothing.
        if not (is_askers or stream.size or outcome is Outcome.TIMED_OUT):
            return
        tokens = (result and result.tokens) or unreported
        usd = self.prices.cost(call.model, tokens, result.usd if result else None)
        counted = tokens.total if is_askers or stream.is_shown else 0
        if counted or usd:
            self.ledger.charge(
                reservation, call.model.id, counted, usd, budget_of(call.model.provider)
            )


def _written(result: Result | None, stream: Stream) -> int:
    """Return how many bytes the model is known to have written."""
    if stream.size or not result:
        return stream.size
    return len(result.text.encode()) + sum(len(str(call)) for call in result.tool_calls)
