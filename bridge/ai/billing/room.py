"""Decides how much of a budget or a token limit a call may reserve, and when.

Nobody knows what a call that never ends has cost, so it is charged its worst case. To keep an
outage cheap, calls that have written nothing yet may reserve only `SILENT_SHARE` of a budget. For a
model at $3 and $15 per million tokens, a budget of $5 lets 14 calls start together, and $0.25 lets
one.

A call that is writing keeps its whole reservation, because some providers write on, and charge for
it, after the bridge has gone. So 40 answers from that model that are all cut off halfway count as
$1.36.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence

from bridge.ai.billing.metered_call import MeteredCall
from bridge.common.tasks import wait_for_event
from bridge.ledger.holds import Holds
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Claim, Limit

SILENT_SHARE = 0.1
"""The share of a budget that calls with no output yet may reserve. An outage may cost all of it."""

_CROWD_SHARE = 0.5
"""The share of what is left of a budget that several calls may reserve. The rest lets them grow."""
_POLL_SECONDS = 0.25
_USEFUL_ANSWER_TOKENS = 128


class Room:
    """What the limits leave for one more call, beside the calls that are in flight."""

    def __init__(self, ledger: Ledger, holds: Holds) -> None:
        self._ledger = ledger
        self._holds = holds
        self._lines: dict[Account, asyncio.Lock] = defaultdict(asyncio.Lock)

    def now(self, claim: Claim) -> float:
        """Return the most output tokens that fit beside all that other calls have reserved."""
        return self._ledger.tokens_allowed(claim, self._holds.total(claim.limit))

    async def wait(self, claims: Sequence[Claim], wanted: int) -> int:
        """Return how many of the wanted output tokens fit, waiting for other calls if that helps.

        Calls wait for a budget in order, or small ones would keep passing a large one. The caller
        must reserve the tokens before it awaits anything else.
        """
        # This wait comes first, so that one asker's own limit holds up nobody in the line.
        on_tokens = [claim for claim in claims if claim.limit.unit == "tokens"]
        tokens = await self._wait_for_all(on_tokens, wanted)
        for claim in claims:
            if claim.limit.unit == "usd" and claim.amount(wanted):
                async with self._lines[claim.limit.account]:
                    return await self._wait_for_all(claims, wanted)
        return tokens

    async def _wait_for_all(self, claims: Sequence[Claim], wanted: int) -> int:
        """Return how many tokens fit under all the claims, once no wait would make that more."""
        while True:
            tokens = self._best_fit(claims, wanted)
            if tokens is not None and not any(self._must_wait(claim, tokens) for claim in claims):
                return tokens
            await wait_for_event(self._holds.changed, _POLL_SECONDS)

    def _best_fit(self, claims: Sequence[Claim], wanted: int) -> int | None:
        """Return how many output tokens fit now, or None if more will fit after a wait.

        Calls mostly use far less than they reserve. But a call that was overtaken may hang, so it
        is not waited for. It is ended if it leaves too little of a limit on tokens.
        """
        if_alone = int(min([wanted, *map(self._ledger.tokens_allowed, claims)]))
        now = after_wait = if_alone
        for claim in claims:
            stalled = self._reserved(claim.limit, _is_stalled)
            room = self._ledger.tokens_allowed(claim, sum(stalled.values()))
            now = int(min(now, self.now(claim)))
            after_wait = int(min(after_wait, room))
            if claim.limit.unit == "tokens" and room < min(if_alone, _USEFUL_ANSWER_TOKENS):
                for metered in stalled:
                    metered.call.preempt()
        is_best = now == if_alone or now >= after_wait >= _USEFUL_ANSWER_TOKENS
        return now if is_best else None

    def _must_wait(self, claim: Claim, tokens: int) -> bool:
        """Return True if this call and the others would reserve too much of a budget together.

        A call that is alone may always go.
        """
        budget, own = claim.limit, claim.amount(tokens)
        if budget.unit != "usd" or not own:
            return False
        silent = sum(self._reserved(budget, lambda metered: metered.is_silent).values())
        if silent and silent + own > SILENT_SHARE * budget.most:
            return True
        moving = sum(self._reserved(budget, _is_moving).values())
        left = budget.most - self._ledger.used(budget)
        return bool(moving) and moving + own > _CROWD_SHARE * left

    def _reserved(
        self, limit: Limit, is_counted: Callable[[MeteredCall], bool]
    ) -> dict[MeteredCall, float]:
        """Return what each call of some kind has reserved under a limit."""
        return {
            holder: amount
            for holder, amount in self._holds.under(limit).items()
            if isinstance(holder, MeteredCall) and is_counted(holder)
        }


def _is_stalled(metered: MeteredCall) -> bool:
    """Return True for a slow call that a second model is racing."""
    return metered.call.is_overtaken and metered.call.is_in_flight


def _is_moving(metered: MeteredCall) -> bool:
    """Return True for a chat call that is likely to end soon."""
    return metered.size.is_chat and not _is_stalled(metered)
