"""Posts alerts to the webhook in order, and keeps each on disk until it is accepted."""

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
from bridge.common.backoff import Backoff
from bridge.common.i18n import _
from bridge.common.secrets import MASK
from bridge.common.tasks import wait_for_event
from bridge.config.urls import origin
from bridge.features.alerts.kinds import AlertKind
from bridge.host import Host
from bridge.text.redaction import redact_for_public
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

MAX_WAITING_ALERTS = 100
"""Limit: The number of alerts that wait for the webhook. The oldest alert is dropped."""
MAX_ALERT_LENGTH = 900
"""Limit: The length of an alert. The text is cut, so that it fits in Discord's 2,000 characters
even after escaping."""
WEBHOOK_SECONDS = 15
"""Limit: The time that the webhook has to reply. The alert is sent again later."""
LONGEST_ALERT_WAIT_SECONDS = 86_400
"""Limit: How long an alert waits for a webhook that keeps failing. The alert is dropped."""

_NEWS_SECONDS = 3600
_SECTION = "webhook"
_FIRST_PAUSE_SECONDS = 1
_PAUSE_CAP_SECONDS = 300
_STOPPING_SECONDS = 5
_NO_LINK_PREVIEWS = 4  # This is Discord's message flag SUPPRESS_EMBEDS.
# Mattermost pings on any @name, and Slack on <!here>, whatever `allowed_mentions` says.
_NO_PINGS = str.maketrans("@<>", "＠‹›")


class Alert(NamedTuple):
    """One message for the webhook, as it is saved while it waits."""

    event: str
    text: str
    time: float
    id: str


class Failure(NamedTuple):
    """The reason why a post failed, and when to retry it."""

    reason: str
    wait: float | None = 0
    """The minimum number of seconds before a retry, or None if a retry would not help."""


class Webhook:
    """A saved queue of alerts, and the task that posts them with retries."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._failure: Failure | None = None
        self._retry_now = asyncio.Event()
        """Set to end the backoff's current wait early."""
        self._posting: asyncio.Task[None] | None = None

    @cached_property
    def _queue(self) -> list[Alert]:
        """The alerts that have not been posted yet, oldest first."""
        saved = self.host.state.load(_SECTION, Alert)
        return sorted(saved.values(), key=lambda alert: alert.time)

    def warnings(self) -> list[str]:
        """Return a warning if the webhook's setting is invalid, or its last post failed."""
        target = self.host.config.webhook
        if not target:
            return []
        if target.problem:
            return [target.problem]
        return [explain_failure(self._failure)] if self._failure else []

    def add(self, kind: AlertKind, text: str) -> None:
        """Queue an alert if a webhook is set. A full queue drops its oldest alert."""
        if self.host.config.webhook:
            alert = self._make_alert(kind, text)
            self._queue.append(alert)
            self.host.state.put(_SECTION, alert.id, alert)
            if len(self._queue) > MAX_WAITING_ALERTS:
                self._dequeue(self._queue[0])
            self.start_posting()

    def reset_failure(self) -> None:
        """Forget the last failure and end the backoff's wait, after the webhook has changed."""
        self._failure = None
        self._retry_now.set()

    async def test(self, text: str) -> Failure | None:
        """Post a test alert at once, ahead of the queue. Return the failure, if any."""
        self._failure = await self._post(self._make_alert(AlertKind.TEST, text))
        self._retry_now.set()  # The queued alerts may get through now.
        return self._failure

    def start_posting(self, _event: object = None) -> None:
        """Start the task that posts the queued alerts, unless it is already running."""
        if self._queue and (not self._posting or self._posting.done()):
            self._posting = self.host.tasks.start(self._post_queue())

    async def finish(self, _event: object) -> None:
        """Wait briefly at shutdown for the queued alerts to be posted.

        The bridge may be stopping because its server has crashed, and that alert should arrive.
        """
        if self._posting and not self._failure:
            await asyncio.wait([self._posting], timeout=_STOPPING_SECONDS)

    async def _post_queue(self) -> None:
        """Post the queued alerts in order, and retry after temporary failures.

        An alert is dropped if it is too old, the webhook is removed, or a retry would not help.
        """
        backoff = Backoff(_FIRST_PAUSE_SECONDS, _PAUSE_CAP_SECONDS)
        first_seen: dict[str, float] = {}
        while self._queue:
            alert = self._queue[0]
            now = time.monotonic()  # The system's clock may be wrong.
            first_seen = {queued.id: first_seen.get(queued.id, now) for queued in self._queue}
            is_recent = now - first_seen[alert.id] < LONGEST_ALERT_WAIT_SECONDS
            failure = None
            if is_recent and self.host.config.webhook:
                failure = await self._post(alert)
            if failure and failure != self._failure:
                log.warning("%s", explain_failure(failure))
            self._failure = failure
            if not failure or failure.wait is None:
                self._dequeue(alert)
                if not failure:
                    backoff.reset()
            else:
                pause = backoff.next_wait()
                # A wait that the webhook asks for replaces the backoff's, and is not ended early.
                await asyncio.sleep(min(failure.wait, _PAUSE_CAP_SECONDS))
                await wait_for_event(self._retry_now, 0 if failure.wait else pause)

    async def _post(self, alert: Alert) -> Failure | None:
        """Post one alert once. Return the failure, or None if the webhook accepted it."""
        # This module is slow to import, and most commands need no HTTP.
        from bridge.ai.providers.network import FAILURES

        target = self.host.config.webhook
        assert target, "the callers check that a webhook is set"
        if target.problem:
            return Failure(target.problem.rstrip("."))
        try:
            async with asyncio.timeout(WEBHOOK_SECONDS):
                reply = await self.host.ai.connect().post(
                    target, _encode_body(alert, self.host.clock())
                )
        except TimeoutError:
            return Failure(_("timed out"))
        except FAILURES as error:
            reason = _(str(error) or type(error).__name__)
            return Failure(reason.replace(target.url, MASK))
        if reply.is_success:
            return None
        is_temporary = reply.is_server_error or reply.status_code == HTTPStatus.TOO_MANY_REQUESTS
        wait = retry_after(reply.headers, (), {}, "", time.time()) or 0
        return Failure(f"HTTP {reply.status_code}", wait if is_temporary else None)

    def _make_alert(self, kind: AlertKind, text: str) -> Alert:
        """Create an alert, with secrets, paths and addresses removed and mentions disabled.

        The webhook's channel has more readers than the server has admins.
        """
        config = self.host.config
        hosts = {origin(provider.url)[1] or "" for provider in config.providers.values()}
        text = redact_for_public(text, self.host.paths.root, hosts).translate(_NO_PINGS)
        return Alert(kind, shorten(text, MAX_ALERT_LENGTH), self.host.clock(), uuid.uuid4().hex)

    def _dequeue(self, alert: Alert) -> None:
        """Remove an alert from the queue and from disk, if it is still there."""
        if alert in self._queue:
            self._queue.remove(alert)
            self.host.state.delete(_SECTION, alert.id)


def explain_failure(failure: Failure) -> str:
    """Return the warning that tells an admin why a post failed, and what to do."""
    return _(
        "Could not send an alert to the webhook: {reason}. If this keeps happening, copy the "
        "webhook's URL again, and enter it with dbwapi webhook set.",
        reason=failure.reason,
    )


def _encode_body(alert: Alert, now: float) -> bytes:
    """Encode an alert as a JSON body that suits every service.

    Discord reads `content`, and Slack and compatible services read `text`. An alert that has
    waited starts with its time, or it would be read as news.
    """
    made_at, text = datetime.fromtimestamp(alert.time, UTC), alert.text
    if now - alert.time > _NEWS_SECONDS:
        text = f"{made_at:%Y-%m-%d %H:%M} UTC: {text}"
    return msgspec.json.encode(
        {
            "event": alert.event,
            "id": alert.id,
            "time": made_at,
            "text": text,
            "content": re.sub(r"[\\*_~|`\[\]]", r"\\\g<0>", text),
            "allowed_mentions": {"parse": []},
            "flags": _NO_LINK_PREVIEWS,
        }
    )
