"""Posts alerts in order, and keeps each on disk until the webhook has taken it."""

import asyncio
import logging
import re
import time
import uuid
from datetime import UTC, datetime
from functools import cached_property
from http import HTTPStatus
from typing import NamedTuple

import msgspec

from bridge.ai.replies.retry_after import retry_after
from bridge.common.i18n import _
from bridge.common.secrets import MASK
from bridge.common.tasks import wait_for_event
from bridge.config.urls import origin
from bridge.host import Host
from bridge.text.redaction import for_public
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

MAX_WAITING_ALERTS = 100
MAX_ALERT_LENGTH = 900  # Escaped, that is still within Discord's 2,000.
WEBHOOK_SECONDS = 15
LONGEST_ALERT_WAIT = 86_400

_SECTION = "webhook"
_FIRST_PAUSE_SECONDS, _LAST_PAUSE_SECONDS = 1, 300
_STOPPING_SECONDS = 5
_NO_LINK_PREVIEWS = 4
# Mattermost pings on any @name, and Slack on <!here>, whatever else is sent along.
_NO_PINGS = str.maketrans("@<>", "＠‹›")


class Alert(NamedTuple):
    event: str
    text: str
    time: float
    id: str


class Failure(NamedTuple):
    reason: str
    wait: float | None = 0
    """The least time before another try, or None if that would not help."""


class Webhook:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._failure: Failure | None = None
        self._has_news = asyncio.Event()
        self._posting: asyncio.Task[None] | None = None

    @cached_property
    def _waiting(self) -> list[Alert]:
        return sorted(self.host.state.load(_SECTION, Alert).values(), key=lambda a: a.time)

    def warnings(self) -> list[str]:
        if not (target := self.host.config.webhook):
            return []
        return [*filter(None, [target.problem or (self._failure and explain(self._failure))])]

    def add(self, event: str, text: str) -> None:
        if self.host.config.webhook:
            self._waiting.append(alert := self._make(event, text))
            self.host.state.put(_SECTION, alert.id, alert)
            if len(self._waiting) > MAX_WAITING_ALERTS:
                self._drop(self._waiting[0])
            self.resume()

    def start_afresh(self) -> None:
        self._failure = None
        self._has_news.set()

    async def test(self, text: str) -> Failure | None:
        self._failure = await self._post(self._make("test", text))
        self._has_news.set()  # What is waiting may get through now.
        return self._failure

    def resume(self, _event: object = None) -> None:
        if self._waiting and (not self._posting or self._posting.done()):
            self._posting = self.host.tasks.start(self._post_waiting())

    async def finish(self, _event: object) -> None:
        """The bridge may be ending because its server has crashed."""
        if self._posting and not self._failure:
            await asyncio.wait([self._posting], timeout=_STOPPING_SECONDS)

    async def _post_waiting(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while self._waiting:
            alert = self._waiting[0]
            is_wanted = abs(self.host.clock() - alert.time) < LONGEST_ALERT_WAIT
            failure = await self._post(alert) if is_wanted and self.host.config.webhook else None
            if failure and failure != self._failure:
                log.warning("%s", explain(failure))
            self._failure = failure
            if not failure or failure.wait is None:
                self._drop(alert)
            else:
                await asyncio.sleep(min(failure.wait, _LAST_PAUSE_SECONDS))
                await wait_for_event(self._has_news, 0 if failure.wait else pause)
                pause = min(2 * pause, _LAST_PAUSE_SECONDS)

    async def _post(self, alert: Alert) -> Failure | None:
        from bridge.ai.providers.network import (
            FAILURES,  # Slow to import, and most commands need no HTTP.
        )

        target = self.host.config.webhook
        assert target, "its callers have looked"
        if target.problem:
            return Failure(target.problem.rstrip("."))
        try:
            async with asyncio.timeout(WEBHOOK_SECONDS):
                reply = await self.host.ai.connect().post(target, _body(alert))
        except TimeoutError:
            return Failure(_("timed out"))
        except FAILURES as error:
            return Failure(_(str(error) or type(error).__name__).replace(target.url, MASK))
        if reply.is_success:
            return None
        may_pass = reply.is_server_error or reply.status_code == HTTPStatus.TOO_MANY_REQUESTS
        wait = retry_after(reply.headers, (), {}, "", time.time()) or 0
        return Failure(f"HTTP {reply.status_code}", wait if may_pass else None)

    def _make(self, event: str, text: str) -> Alert:
        """A channel has more readers than the server has admins."""
        config = self.host.config
        hosts = {origin(provider.url)[1] or "" for provider in config.providers.values()}
        text = for_public(text, self.host.paths.root, hosts).translate(_NO_PINGS)
        return Alert(event, shorten(text, MAX_ALERT_LENGTH), self.host.clock(), uuid.uuid4().hex)

    def _drop(self, alert: Alert) -> None:
        if alert in self._waiting:
            self._waiting.remove(alert)
            self.host.state.delete(_SECTION, alert.id)


def explain(failure: Failure) -> str:
    return _(
        "The webhook did not take an alert: {reason}. If that lasts, copy its address again, and "
        "give it to dbwapi webhook set.",
        reason=failure.reason,
    )


def _body(alert: Alert) -> bytes:
    """One shape for all: Discord reads `content`, and Slack and its kin `text`."""
    return msgspec.json.encode(
        {
            "event": alert.event,
            "id": alert.id,
            "time": datetime.fromtimestamp(alert.time, UTC),
            "text": alert.text,
            "content": re.sub(r"[\\*_~|`\[\]]", r"\\\g<0>", alert.text),
            "allowed_mentions": {"parse": []},
            "flags": _NO_LINK_PREVIEWS,
        }
    )
