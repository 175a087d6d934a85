"""Picks the model to try next.

The models that the request prefers come first, and then the others by priority. Models of equal
priority take turns. A model with penalty points is skipped with the probability `points / (points +
penaltyCurveFactor)`. If `_DRAWING_ROUNDS` passes pick nothing, the best model that is not cooling
down is taken.

If every model is cooling down, one is probed, so that a short outage does not cost a server with
one model several minutes. The best goes first, and then the others in turn. Only a cooldown after
an outage, or after a 429 that named no wait, can be cut short in this way. A wait that the provider
named is always kept, and so is a wait on probation.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from random import Random

from bridge.ai.routing.health import Health, ModelState
from bridge.ai.routing.traffic import Traffic
from bridge.config.keynames import Model

PROBE_SECONDS = 5
"""Limit: The shortest time between probes, which are early retries of a model while all models are
cooling down. Other requests wait for up to `retryWaitSeconds`, and then fail."""

_DRAWING_ROUNDS = 100


class Chooser:
    """Picks a model by priority and health. Penalty points lower its chance."""

    def __init__(
        self, health: Health, traffic: Traffic, clock: Callable[[], float], random: Random
    ) -> None:
        self._traffic = traffic
        self._health = health
        self._clock = clock
        self._random = random
        self._pick_numbers = itertools.count(1)
        self._last_pick: dict[str, int] = {}
        self._last_probe_at = -math.inf
        self._probe_counts: Counter[str] = Counter()
        self._being_probed = ""

    def choose(
        self, models: Iterable[Model], preferred: Sequence[str], curve_factor: float
    ) -> Model | None:
        """Return the best model that can be tried now, if there is one.

        A ready model comes first, then one with an overdue call, and then a probe.
        """

        def rank(model: Model) -> tuple[int, int, int]:
            place = preferred.index(model.id) if model.id in preferred else len(preferred)
            # Among equals, the one that has waited longest for a turn goes first.
            return place, model.entry.priority, self._last_pick.get(model.id, 0)

        ready, overdue, cooling = [], [], []
        for model in sorted(models, key=rank):
            status = self._health.status(model)
            if self._health.is_due_a_try(model):
                self._health.postpone_next_try(model)
                return self._pick(model)
            if status.state is ModelState.READY and self._traffic.is_overdue(model):
                overdue.append(model)
            elif status.state is ModelState.READY:
                if self._wins_draw(model, curve_factor):
                    return self._pick(model)
                ready.append(model)
            elif status.may_be_probed:
                cooling.append(model)
        if ready:
            return self._pick(self._draw_again(ready, curve_factor))
        if overdue:
            return self._pick(overdue[0])
        return self._pick_probe(cooling)

    def seconds_until_probe(self) -> float:
        """Return how long it is until the next probe is allowed."""
        since = self._clock() - self._last_probe_at
        return PROBE_SECONDS - since if 0 <= since < PROBE_SECONDS else 0

    def is_being_probed(self, model: Model) -> bool:
        """Return True if a recent probe of this model has no result yet."""
        return self._being_probed == model.id and self.seconds_until_probe() > 0

    def record_result(self, model: Model, *, is_down: bool) -> None:
        """Record how a call ended, in case it was a probe.

        The pause counts from a failed probe's end, or a provider that hangs would stall the queue.
        """
        if self._being_probed == model.id:
            self._being_probed = ""
        if model.id in self._probe_counts and is_down:
            self._last_probe_at = self._clock()
        elif model.id in self._probe_counts:
            self._probe_counts.clear()

    def _wins_draw(self, model: Model, curve_factor: float) -> bool:
        """Return True at random, and less often the more penalty points the model has."""
        points = self._health.penalty_points(model)
        return not points or self._random.random() >= points / (points + curve_factor)

    def _draw_again(self, ready: list[Model], curve_factor: float) -> Model:
        """Return the first model to win one of the later draws, or the best if none does."""
        for _round in range(_DRAWING_ROUNDS - 1):
            for model in ready:
                if self._wins_draw(model, curve_factor):
                    return model
        return ready[0]

    def _pick(self, model: Model) -> Model:
        """Record that a model has had its turn, and return it."""
        self._last_pick[model.id] = next(self._pick_numbers)
        self._probe_counts.pop(model.id, None)
        return model

    def _pick_probe(self, cooling: list[Model]) -> Model | None:
        """Return a model to try despite its cool-down, if a probe is allowed now."""
        if not cooling or self.seconds_until_probe():
            return None
        # The best goes first, but one that stays down must not keep the others from a try.
        model = min(cooling, key=lambda model: self._probe_counts[model.id])
        self._probe_counts[model.id] += 1
        self._last_probe_at = self._clock()
        self._being_probed = model.id
        return model
