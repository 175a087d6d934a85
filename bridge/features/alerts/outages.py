"""Alerts when no model answers, and when a model answers again."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Sequence
from functools import partial

import msgspec

from bridge.ai.messages import HEALTH_CHECK
from bridge.ai.routing.attempts import HEALTH_CHECKER
from bridge.ai.routing.health import ModelState
from bridge.ai.stats import ANSWERED, RequestEnded
from bridge.common.backoff import Backoff
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_
from bridge.common.tasks import wait_for_event
from bridge.config.keynames import Model
from bridge.events import ConfigChanged
from bridge.features.alerts.alerts import Alerts
from bridge.features.alerts.kinds import AlertKind
from bridge.host import Host
from bridge.text.spans import Reply

FIRST_CHECK_SECONDS = 30
LONGEST_CHECK_SECONDS = 3600
"""Limit: The time between health checks of models that are down. The interval stops doubling."""
BRIEF_SECONDS = 300
"""A rate limit, a gap between failures or a recovery counts as brief if shorter than this."""

_DOWN = "models_down"
"""The alert cause for all models. The cause for some of the models adds their ids, one a line."""
_FLAPS = 3
"""The models are flapping if there were this many alerts within `_FLAP_SECONDS`."""
_FLAP_SECONDS = 1800
_ALL_DOWN = AlertKind.MODELS_DOWN, N_("All models are down. {why}")
_SOME_DOWN = (
    AlertKind.ONLY_MODELS_DOWN,
    N_(
        "Some questions get no answer, because they may only use models that are down: "
        "{models}. {why}"
    ),
)
_BACK = N_("The models are answering again.")
_UNRELATED_OUTCOMES = ("", AiErrorKind.REFUSED, AiErrorKind.QUEUE_FULL)
"""A request that ends in one of these ways says nothing about the models' health."""


class Outages:
    """Detects outages of the models from the outcomes of requests.

    Only a failed request starts an outage, and only an answer ends one.
    """

    def __init__(self, host: Host, alerts: Alerts) -> None:
        self._host = host
        self._alerts = alerts
        self._failure_streaks: dict[str, tuple[float, float]] = {}
        """For each cause, the times of the first and the last failure in the current streak."""
        self._last_failure = -math.inf
        self._alerted_at = deque([-math.inf] * _FLAPS, maxlen=_FLAPS)
        self._restart_checks = asyncio.Event()
        """Set by a new outage or a config change, to restart the health checks' backoff."""

    def watch(self) -> None:
        """Subscribe to the outcomes of requests, and register the health checks."""
        self._host.on(RequestEnded, self._on_request_ended)
        self._host.on(ConfigChanged, lambda _event: self._restart_checks.set())
        self._host.on_start(self._run_health_checks)

    def _on_request_ended(self, ended: RequestEnded) -> None:
        """Count a request's outcome for all models, and for the models that it was limited to."""
        if ended.outcome == ANSWERED:
            self._failure_streaks.pop(_DOWN, None)
            self._failure_streaks.pop(_cause_for(ended.only_models), None)
            self._report_recoveries()
        elif ended.outcome not in _UNRELATED_OUTCOMES and self._host.config.chat_models:
            self._record_failure(_DOWN)
            if ended.only_models and not self._alerts.is_open(_DOWN):
                self._record_failure(_cause_for(ended.only_models))

    def _record_failure(self, cause: str) -> None:
        """Record a failed request, and send an alert if the cause's models are now down."""
        now = time.monotonic()
        first, last = self._failure_streaks.get(cause, (now, now))
        if now - last >= BRIEF_SECONDS:
            first = now  # This failure starts a new streak.
        self._failure_streaks[cause] = first, now
        # A free key reaches its per-minute limit all day long. That is an outage only if it lasts.
        patience = BRIEF_SECONDS if now - first < BRIEF_SECONDS else 0
        explain_outage = partial(self._host.ai.outage, patience, self._models_of(cause))
        why = explain_outage()
        if not why:
            return
        self._last_failure = now
        if self._alerts.open(cause):
            kind, message = _ALL_DOWN if cause == _DOWN else _SOME_DOWN
            model_ids = ", ".join(model.id for model in self._models_of(cause))
            self._alerts.send(
                kind,
                lambda: Reply.deny(message, models=model_ids, why=explain_outage() or why),
                is_current=lambda: self._alerts.is_open(cause),
            )
            self._alerted_at.append(now)
            self._restart_checks.set()

    def _report_recoveries(self) -> None:
        """Close each outage whose models are available again, and send an alert about it.

        Models that are flapping must first go `BRIEF_SECONDS` without a failure.
        """
        now = time.monotonic()
        is_flapping = now - self._alerted_at[0] < _FLAP_SECONDS
        if is_flapping and now - self._last_failure < BRIEF_SECONDS:
            return
        for cause in self._alerts.open_causes(_DOWN):
            models = self._models_of(cause)
            if not models:  # The cause's models are no longer in the config.
                self._alerts.close(cause)
            elif not self._host.ai.outage(BRIEF_SECONDS, models):
                self._alerts.close(cause)
                self._alerts.send(AlertKind.MODELS_BACK, lambda: Reply.say(_BACK))

    async def _run_health_checks(self) -> None:
        """Send health checks during an outage, at doubling intervals.

        Players give up asking, and then nothing else would show that the models are back.
        """
        backoff = Backoff(FIRST_CHECK_SECONDS, LONGEST_CHECK_SECONDS)
        wait = backoff.next_wait()
        while True:
            timeout = wait if self._alerts.open_causes(_DOWN) else None
            if await wait_for_event(self._restart_checks, timeout):
                backoff.reset()
                wait = backoff.next_wait()
            elif await self._send_health_check():
                wait = backoff.next_wait()

    async def _send_health_check(self) -> bool:
        """Send a test prompt to the models that are down. Return False if none was tried."""
        host = self._host
        model_ids: list[str] = []
        for cause in self._alerts.open_causes(_DOWN):
            model_ids += [
                model.id for model in self._models_of(cause) if self._is_worth_trying(model)
            ]
        if not model_ids or host.ai.gate.is_paused:
            return False
        request = msgspec.structs.replace(HEALTH_CHECK, models=model_ids, failover=False)
        with (
            contextlib.suppress(AiError),
            host.ledger.reserve(HEALTH_CHECKER) as reservation,
        ):
            await host.ai.ask(request, reservation)
        return True

    def _is_worth_trying(self, model: Model) -> bool:
        """Return True if the model is ready, may be probed, or is disabled but due for a retry."""
        health = self._host.ai.health
        status = health.status(model)
        is_probed = status.state is ModelState.OUTAGE and status.may_be_probed
        may_answer = (status.state is ModelState.READY or is_probed) and not health.has_run_out(
            model
        )
        return may_answer or health.is_due_a_try(model)

    def _models_of(self, cause: str) -> list[Model]:
        """Return the configured chat models that an alert cause covers."""
        ids = cause.split("\n")[1:]
        return [model for model in self._host.config.chat_models if not ids or model.id in ids]


def _cause_for(model_ids: Sequence[str] | None) -> str:
    """Return the alert cause for an outage of these models, or of all models if none is given."""
    return "\n".join([_DOWN, *sorted(model_ids or ())])
