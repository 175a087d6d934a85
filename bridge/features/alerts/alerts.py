"""Sends each alert once, however often its cause is seen or the bridge restarts."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from bridge.common.errors import RconError
from bridge.common.i18n import _
from bridge.events import PlayerJoined, Trouble
from bridge.features.alerts.kinds import AlertKind
from bridge.features.alerts.webhook import Webhook
from bridge.host import Host
from bridge.text.spans import Reply

log = logging.getLogger(__name__)

_SECTION = "alerts"
_AFTER_REPLY_SECONDS = 0.25  # An admin whose question caused the alert gets the reply first.

BuildMessage = Callable[[], Reply]
"""Builds an alert's message. It is called for each reader, since their languages may differ."""


@dataclass
class _Notice:
    """An alert for the admins in the game, and the UUIDs of those who have received it."""

    build_message: BuildMessage
    sent_to: set[str] = field(default_factory=set)


class Alerts:
    """Sends alerts, and remembers which causes have been reported already.

    A cause is a string that identifies one problem. It is open from the first report until the
    problem ends. Open causes are saved, so a restart does not repeat their alerts.
    """

    def __init__(self, host: Host, webhook: Webhook) -> None:
        self._host = host
        self._webhook = webhook
        self._latest_notices: dict[AlertKind, tuple[_Notice, Callable[[], bool]]] = {}
        """The latest notice of each kind, and a function that says if it is still current."""

    @cached_property
    def _open(self) -> dict[str, float]:
        """The open causes, each with the time when it expires, or 0 if it never does."""
        return self._host.state.load(_SECTION, float)

    def is_open(self, cause: str) -> bool:
        """Return True if this cause has been reported, and has not been closed since."""
        return cause in self._open

    def open_causes(self, prefix: str) -> list[str]:
        """Return the open causes that start with the prefix."""
        return [cause for cause in self._open if cause.startswith(prefix)]

    def open(self, cause: str, until: float = 0) -> bool:
        """Mark a cause as reported, and return True if it was not open already.

        If `until` is set, the cause expires at that time. Opening a new cause removes the expired
        ones.
        """
        if cause in self._open:
            return False
        earliest = self._host.state.clock_log.earliest(self._host.clock())
        expired = [other for other, end in self._open.items() if end and end < earliest]
        for other in expired:
            self.close(other)
        self._open[cause] = until
        self._host.state.put(_SECTION, cause, until)
        return True

    def close(self, cause: str) -> None:
        """Mark a cause as ended, so that it is reported again if it comes back."""
        if self._open.pop(cause, None) is not None:
            self._host.state.delete(_SECTION, cause)

    def send(
        self,
        kind: AlertKind,
        build_message: BuildMessage,
        is_current: Callable[[], bool] = lambda: False,
    ) -> None:
        """Send an alert to the webhook, the log and the online admins.

        An admin who joins later gets the latest alert of each kind, while `is_current()` is true.
        """
        self._webhook.add(kind, build_message().text)
        self._latest_notices[kind] = self._announce(build_message), is_current

    def report_trouble(self, trouble: Trouble) -> None:
        """Send a problem to the log and the online admins.

        The webhook does not get it, because players can cause these problems.
        """
        self._announce(lambda: Reply.error(_(trouble.message)))

    async def resend_on_join(self, event: PlayerJoined) -> None:
        """Send an admin who has just joined the alerts that are still current."""
        for notice, is_current in list(self._latest_notices.values()):
            if is_current() and await self._host.permissions.is_admin(event.player):
                await self._send_to_admins(notice)

    def _announce(self, build_message: BuildMessage) -> _Notice:
        """Log an alert, and start sending it to the online admins."""
        reply = build_message()
        log.log(logging.WARNING if reply.status else logging.INFO, "%s", reply.text)
        notice = _Notice(build_message)
        self._host.tasks.start(self._send_to_admins(notice))
        return notice

    async def _send_to_admins(self, notice: _Notice) -> None:
        """Send a notice to each online admin who has not received it, in their own language."""
        host = self._host
        await asyncio.sleep(_AFTER_REPLY_SECONDS)
        with contextlib.suppress(RconError):  # `Game` reports RCON problems itself.
            online = await host.game.roster.refresh()
            for player in list(online.values()):
                if await host.permissions.is_admin(player) and player.uuid not in notice.sent_to:
                    notice.sent_to.add(player.uuid)
                    with host.languages.speaking_to(player.uuid):
                        await host.game.tell(player, notice.build_message().spans)
