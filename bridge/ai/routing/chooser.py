"""Picks the model to try next."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from random import Random

from bridge.ai.routing.health import Health, ModelState
from bridge.ai.routing.traffic import Traffic
from bridge.config.keynames import Model

PROBE_SECONDS = 5
_ROUNDS = 100


class Chooser:
    def __init__(
        self, health: Health, traffic: Traffic, clock: Callable[[], float], random: Random
    ) -> None:
        self._traffic = traffic
        self._health = health
        self._clock = clock
        self._random = random
        self._picks = itertools.count(1)
        self._last_pick: dict[str, int] = {}
        self._last_probe = -math.inf
        self._probes: Counter[str] = Counter()
        self._being_probed = ""

    def choose(
        self, untried: Iterable[Model], preferred: Sequence[str], curve_factor: float
    ) -> Model | None:
        def rank(model: Model) -> tuple[int, int, int]:
            place = preferred.index(model.id) if model.id in preferred else len(preferred)
            # Among equals, the one that has waited longest for a turn goes first.
            return place, model.entry.priority, self._last_pick.get(model.id, 0)

        ready, overdue, in_outage = [], [], []
        for model in sorted(untried, key=rank):
            state = self._health.status(model).state
            if self._health.is_due_a_try(model):
                self._health.put_off_next_try(model)
                return self._take(model)
            if state is ModelState.READY and self._traffic.is_overdue(model):
                overdue.append(model)
            elif state is ModelState.READY:
                if self._is_lucky(model, curve_factor):
                    return self._take(model)
                ready.append(model)
            elif state is ModelState.OUTAGE:
                in_outage.append(model)
        if ready:
            later_rounds = (model for _ in range(_ROUNDS - 1) for model in ready)
            lucky = (model for model in later_rounds if self._is_lucky(model, curve_factor))
            return self._take(next(lucky, ready[0]))
        return self._take(overdue[0]) if overdue else self._probe(in_outage)

    def until_probe(self) -> float:
        since = self._clock() - self._last_probe
        return PROBE_SECONDS - since if 0 <= since < PROBE_SECONDS else 0

    def is_being_probed(self, model: Model) -> bool:
        return self._being_probed == model.id and self.until_probe() > 0

    def note_result(self, model: Model, *, is_down: bool) -> None:
        """Count the pause from a probe's end, or a provider that hangs would stall the queue."""
        if self._being_probed == model.id:
            self._being_probed = ""
        if model.id in self._probes and is_down:
            self._last_probe = self._clock()
        elif model.id in self._probes:
            self._probes.clear()

    def _is_lucky(self, model: Model, curve_factor: float) -> bool:
        points = self._health.penalty_points(model)
        return not points or self._random.random() >= points / (points + curve_factor)

    def _take(self, model: Model) -> Model:
        self._last_pick[model.id] = next(self._picks)
        self._probes.pop(model.id, None)
        return model

    def _probe(self, in_outage: list[Model]) -> Model | None:
        if not in_outage or self.until_probe():
            return None
        # The best goes first, but one that stays down must not keep the others from a try.
        model = min(in_outage, key=lambda model: self._probes[model.id])
        self._probes[model.id] += 1
        self._last_probe, self._being_probed = self._clock(), model.id
        return model
