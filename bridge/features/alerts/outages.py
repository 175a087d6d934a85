"""Alerts for when no model answers, and when one does again."""

import asyncio
import contextlib
import time

from bridge.ai.health import ModelState
from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.stats import ANSWERED, RequestEnded
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.tasks import wait_for_event
from bridge.common.text import Reply
from bridge.events import ConfigChanged
from bridge.features.alerts.alerts import Alerts
from bridge.host import Host
from bridge.ledger.records import Asker

FIRST_CHECK_SECONDS = 30
LONGEST_CHECK_SECONDS = 3600
BRIEF_LIMIT_SECONDS = 300

_DOWN = "models_down"
_NO_MODEL_ANSWERED = (AiErrorKind.ALL_FAILED, AiErrorKind.RATE_LIMITED, AiErrorKind.NO_MODELS)


class Outages:
    """It takes a request that failed to call them down, and an answer to call them back."""

    def __init__(self, host: Host, alerts: Alerts) -> None:
        self._host = host
        self._alerts = alerts
        self._failing_since: float | None = None
        self._has_news = asyncio.Event()

    def watch(self) -> None:
        self._host.on(RequestEnded, self._note_request)
        self._host.on(ConfigChanged, lambda _event: self._has_news.set())
        self._host.on_start(self._keep_checking)

    def _note_request(self, ended: RequestEnded) -> None:
        ai, now = self._host.ai, time.monotonic()
        if ended.outcome == ANSWERED:
            self._failing_since = None
            if self._alerts.is_standing(_DOWN) and not ai.outage(BRIEF_LIMIT_SECONDS):
                self._alerts.close(_DOWN)
                self._has_news.set()
                self._alerts.send(
                    "models_back", lambda: Reply.say("The models are answering again.")
                )
        elif ended.outcome in _NO_MODEL_ANSWERED and self._host.config.chat_models:
            # A free key meets its minute's limit all day long. That counts only if it lasts.
            self._failing_since = self._failing_since or now
            patience = BRIEF_LIMIT_SECONDS * (now - self._failing_since < BRIEF_LIMIT_SECONDS)
            if (why := ai.outage(patience)) and self._alerts.open(_DOWN):
                self._alerts.send(
                    _DOWN,
                    lambda: Reply.deny(
                        "All models are down. {why}", why=ai.outage(patience) or why
                    ),
                )
                self._has_news.set()

    async def _keep_checking(self) -> None:
        """Players give up asking, and then nothing else would show that the models are back."""
        pause = FIRST_CHECK_SECONDS
        while True:
            if await wait_for_event(
                self._has_news, pause if self._alerts.is_standing(_DOWN) else None
            ):
                pause = FIRST_CHECK_SECONDS
            elif await self._check():
                pause = min(2 * pause, LONGEST_CHECK_SECONDS)

    async def _check(self) -> bool:
        """Return whether any model was worth a try."""
        host, health = self._host, self._host.ai.health
        models = [
            model.id
            for model in host.config.chat_models
            if health.outlook(model).state in (ModelState.READY, ModelState.OUTAGE)
            or health.is_due_a_try(model)
        ]
        if not models or host.ai.gate.is_paused:
            return False
        with contextlib.suppress(AiError), host.ledger.reserve(Asker("health check")) as place:
            await host.ai.ask(Request(TEST_PROMPT, models, failover=False, may_wait=False), place)
        return True
