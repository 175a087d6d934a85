"""Alerts for when no model answers, and when one does again."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Sequence
from functools import partial

from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.routing.health import ModelState
from bridge.ai.stats import ANSWERED, RequestEnded
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_
from bridge.common.tasks import wait_for_event
from bridge.config.keynames import Model
from bridge.events import ConfigChanged
from bridge.features.alerts.alerts import Alerts
from bridge.host import Host
from bridge.ledger.records import Asker
from bridge.text.spans import Reply

FIRST_CHECK_SECONDS = 30
LONGEST_CHECK_SECONDS = 3600
BRIEF_SECONDS = 300

_DOWN = "models_down"
"""The cause for all models. For a few, their ids follow it."""
_FLAPS, _FLAP_SECONDS = 3, 1800
_ALL_DOWN = "models_down", N_("All models are down. {why}")
_SOME_DOWN = "only_models_down", N_("The models that some players are held to are down. {why}")
_BACK = N_("The models are answering again.")
_NOT_THE_MODELS = ("", AiErrorKind.REFUSED, AiErrorKind.QUEUE_FULL)


class Outages:
    """It takes a request that failed to call them down, and an answer to call them back."""

    def __init__(self, host: Host, alerts: Alerts) -> None:
        self._host = host
        self._alerts = alerts
        self._failing: dict[str, tuple[float, float]] = {}
        """By cause, the first and the last of a run of failures."""
        self._last_failure = -math.inf
        self._alerted_at = deque([-math.inf] * _FLAPS, maxlen=_FLAPS)
        self._has_news = asyncio.Event()

    def watch(self) -> None:
        self._host.on(RequestEnded, self._note_request)
        self._host.on(ConfigChanged, lambda _event: self._has_news.set())
        self._host.on_start(self._keep_checking)

    def _note_request(self, ended: RequestEnded) -> None:
        if ended.outcome == ANSWERED:
            self._failing.pop(_DOWN, None)
            self._failing.pop(_cause(ended.held_to), None)
            self._note_answer()
        elif ended.outcome not in _NOT_THE_MODELS and self._host.config.chat_models:
            self._note_failure(_DOWN)
            if ended.held_to and not self._alerts.is_standing(_DOWN):
                self._note_failure(_cause(ended.held_to))

    def _note_failure(self, cause: str) -> None:
        now = time.monotonic()
        first, last = self._failing.get(cause, (now, now))
        self._failing[cause] = (first := first if now - last < BRIEF_SECONDS else now), now
        # A free key meets its minute's limit all day long. That counts only if it lasts.
        patience = BRIEF_SECONDS if now - first < BRIEF_SECONDS else 0
        outage = partial(self._host.ai.outage, patience, self._models(cause))
        if not (why := outage()):
            return
        self._last_failure = now
        if self._alerts.open(cause):
            event, message = _ALL_DOWN if cause == _DOWN else _SOME_DOWN
            self._alerts.send(
                event,
                lambda: Reply.deny(message, why=outage() or why),
                is_news=lambda: self._alerts.is_standing(cause),
            )
            self._alerted_at.append(now)
            self._has_news.set()

    def _note_answer(self) -> None:
        """Models that keep coming and going are called back only once they have stayed."""
        now = time.monotonic()
        if now - self._alerted_at[0] < _FLAP_SECONDS and now - self._last_failure < BRIEF_SECONDS:
            return
        for cause in self._alerts.standing(_DOWN):
            if not (models := self._models(cause)):
                self._alerts.close(cause)
            elif not self._host.ai.outage(BRIEF_SECONDS, models):
                self._alerts.close(cause)
                self._alerts.send("models_back", lambda: Reply.say(_BACK))

    async def _keep_checking(self) -> None:
        """Players give up asking, and then nothing else would show that the models are back."""
        pause = FIRST_CHECK_SECONDS
        while True:
            if await wait_for_event(
                self._has_news, pause if self._alerts.standing(_DOWN) else None
            ):
                pause = FIRST_CHECK_SECONDS
            elif await self._check():
                pause = min(2 * pause, LONGEST_CHECK_SECONDS)

    async def _check(self) -> bool:
        """Return whether any model was worth a try."""
        host, health = self._host, self._host.ai.health
        models = [
            model.id
            for cause in self._alerts.standing(_DOWN)
            for model in self._models(cause)
            if health.outlook(model).state in (ModelState.READY, ModelState.OUTAGE)
            or health.is_due_a_try(model)
        ]
        if not models or host.ai.gate.is_paused:
            return False
        with contextlib.suppress(AiError), host.ledger.reserve(Asker("health check")) as place:
            await host.ai.ask(Request(TEST_PROMPT, models, failover=False, is_test=True), place)
        return True

    def _models(self, cause: str) -> list[Model]:
        ids = cause.split("\n")[1:]
        return [model for model in self._host.config.chat_models if not ids or model.id in ids]


def _cause(held_to: Sequence[str] | None) -> str:
    return "\n".join([_DOWN, *sorted(held_to or ())])
