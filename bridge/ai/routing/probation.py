"""Keeps an outage from draining a budget.

A call that never ends has to be charged its worst case. After one, each paid model of that key name
is on probation until it answers a real request: it gets one request at a time, each only after it
has passed a health check, and the wait grows after each failure.

The first wait is 5 s. It doubles after a failed health check, and grows fourfold after a failed
question. With a budget of $5, and a model at $3 and $15 per million tokens, the wait between health
checks grows to about 15 minutes. Admins never see the word "probation".
"""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable

from bridge.ai.billing.metered_call import MeteredCall
from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.messages import MAX_HEALTH_CHECK_TOKENS
from bridge.ai.outcomes import Result
from bridge.ai.routing.chooser import PROBE_SECONDS
from bridge.ai.routing.health import Health
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.ledger.ledger import Ledger

LONGEST_PROBATION_WAIT_SECONDS = 4 * 3600
"""Limit: The delay between retries of a paid model with a budget, after its requests have timed out
or been cut off. The delay stops growing."""

_DAY_SECONDS = 86_400
_DAILY_SHARE = 0.02
"""The wait stops growing once a whole day of failures would cost this share of the budget."""


class Probation:
    """Decides which models are on probation, and how long each must wait for its next try."""

    def __init__(
        self,
        config: Config,
        ledger: Ledger,
        prices: Prices,
        health: Health,
        clock: Callable[[], float],
    ) -> None:
        self._config = config
        self._ledger = ledger
        self._prices = prices
        self._health = health
        self._clock = clock
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def applies_to(self, model: Model) -> bool:
        """Return True if a call to a model's key name has not ended, and it has not answered since.

        The ledger counts such calls, since it also finds those that a kill cut off.
        """
        if not self._is_under_budget(model):
            return False
        doubts = self._ledger.doubts(budget_of(model.provider))
        return self._health.record(model).doubts_cleared != doubts

    @contextlib.asynccontextmanager
    async def turn(self, model: Model) -> AsyncIterator[bool]:
        """Yield whether a model is on probation. If it is, only one caller at a time gets in."""
        if self.applies_to(model):
            async with self._locks[model.id]:
                if self.applies_to(model):
                    yield True
                    return
        yield False

    def record_end(self, metered: MeteredCall, result: Result | None, *, was_on_it: bool) -> None:
        """Start probation after a call whose cost is in doubt, or lengthen its wait.

        `was_on_it` says whether the call was sent on probation. A cancelled call has no result.
        """
        model = metered.call.model
        if not (metered.bill and metered.bill.is_in_doubt and self._is_under_budget(model)):
            return
        if not was_on_it:
            self._ledger.record_doubt(budget_of(model.provider))
        elif result:
            record = self._health.record(model)
            # A real request that fails costs far more than a health check that does.
            growth = 2 if metered.cap <= MAX_HEALTH_CHECK_TOKENS else 4
            longer = min(growth * record.probation_seconds, self._longest_wait(model, metered.usd))
            record.probation_seconds = max(PROBE_SECONDS, longer)
            record.probation_wait = (self._clock() + record.probation_seconds, result.outcome)
            self._health.save(model)

    def end(self, model: Model) -> None:
        """Take a model off probation, because it has answered."""
        record = self._health.record(model)
        record.doubts_cleared = self._ledger.doubts(budget_of(model.provider))
        record.probation_seconds = 0
        record.probation_wait = (0, "")
        self._health.save(model)

    def end_wait(self, model: Model) -> None:
        """Let a model that is on probation have its next try at once."""
        if self.applies_to(model):
            record = self._health.record(model)
            record.probation_wait = (0, "")
            record.outage = (0, record.outage[1])
            self._health.save(model)

    def _is_under_budget(self, model: Model) -> bool:
        return bool(model.provider.budget) and self._prices.is_paid(model)

    def _longest_wait(self, model: Model, usd: float) -> float:
        """Return the longest wait between failures that each cost this much.

        The key name's models share what a day may cost, since they mostly fail together.
        """
        models = len(self._config.models_of(model.provider.name))
        daily_usd = _DAILY_SHARE * budget_of(model.provider).most
        return min(LONGEST_PROBATION_WAIT_SECONDS, _DAY_SECONDS * usd * models / daily_usd)
