"""Alerts admins when the server crashes.

A log line can be faked, so a crash counts only if the server has also gone away.
"""

import asyncio
import math
import time

from bridge.common.errors import RconLostError
from bridge.common.i18n import N_
from bridge.events import RconConnected, RconLost, ServerExited, ServerPhase
from bridge.features.alerts.alerts import Alerts
from bridge.features.alerts.kinds import AlertKind
from bridge.host import Host
from bridge.minecraft.loglines import CrashLine
from bridge.text.spans import Reply

_CRASHED = AlertKind.SERVER_CRASHED
_SETTLE_SECONDS = 2  # Time for a connection that only dropped to come back.
_LAST_LINES_SECONDS = 0.3
_DYING_SECONDS = 300  # After a crash the server still saves, if it can.
_NEWS_SECONDS = 3600  # Nobody is online during a crash, so admins who join this soon are told.
_LOGGED_CRASH = N_("The server has crashed. To find out why, run: dbwapi ai diagnose")
_VANISHED = N_(
    "The server has crashed or was killed: the connection was lost, and the log shows no normal "
    "stop. To find out why, run: dbwapi ai diagnose"
)


class Crashes:
    """Tells a crash from an orderly stop and from a dropped connection."""

    def __init__(self, host: Host, alerts: Alerts) -> None:
        self._host = host
        self._alerts = alerts
        self._phases: set[ServerPhase] = set()
        """The phases that the log has shown since the server was last known to be up."""
        self._crash_line_at = -math.inf
        self._started_at = -math.inf
        self._is_investigating = False

    def watch(self) -> None:
        """Subscribe to the events that may be signs of a crash."""
        self._host.on(ServerPhase, self._on_phase)
        self._host.on(CrashLine, self._on_crash_line)
        self._host.on(RconLost, self._on_rcon_lost)
        self._host.on(RconConnected, self._on_server_up)
        self._host.on(ServerExited, self._on_exit)

    def _on_phase(self, phase: ServerPhase) -> None:
        self._phases.add(phase)
        if phase is ServerPhase.STARTING:
            self._started_at = time.monotonic()

    def _on_crash_line(self, _line: CrashLine) -> None:
        """Record the line, and alert at once if the server is down, as when mods fail to load."""
        self._crash_line_at = time.monotonic()
        if self._is_gone and not self._is_investigating:
            self._alert_if_crashed(has_vanished=False)

    def _on_server_up(self, _event: object = None) -> None:
        """Clear the crash alert once the server is up, so that a restart loop alerts only once."""
        if not self._is_investigating:
            self._phases.clear()
            self._crash_line_at = -math.inf
            self._alerts.close(_CRASHED)

    def _on_rcon_lost(self, _event: RconLost) -> None:
        if not self._is_investigating:
            self._is_investigating = True  # At once: a new connection may be reported next.
            self._host.tasks.start(self._investigate_lost_connection())

    async def _investigate_lost_connection(self) -> None:
        """Wait until RCON and the log can show what happened, and alert if it was a crash."""
        game = self._host.game
        try:
            await asyncio.sleep(_SETTLE_SECONDS)
            while isinstance(game.problem, RconLostError):  # The server is only frozen, so far.
                await asyncio.sleep(_SETTLE_SECONDS)
            await game.recheck_connection()
            # After a quick restart, only the log shows the crash, and it may lag behind RCON.
            await self._host.log_reader.catch_up()
        finally:
            self._is_investigating = False
        if not self._is_gone and self._crash_line_at > self._started_at:
            self._crash_line_at = -math.inf  # The server that logged it is still up.
        if self._is_gone or ServerPhase.STARTING in self._phases:
            self._alert_if_crashed(has_vanished=True)
        if not game.problem:
            self._on_server_up()

    async def _on_exit(self, exited: ServerExited) -> None:
        """Alert if the server that the bridge started has crashed, by its log or exit code."""
        await asyncio.sleep(_LAST_LINES_SECONDS)
        self._alert_if_crashed(has_vanished=exited.code != 0)

    @property
    def _is_gone(self) -> bool:
        """Whether the server cannot be reached at all. A frozen one is not gone."""
        problem = self._host.game.problem
        return bool(problem) and not isinstance(problem, RconLostError)

    def _alert_if_crashed(self, *, has_vanished: bool) -> None:
        """Send the alert, unless the server only stopped. A crash logs "Stopping server" too."""
        has_logged_crash = time.monotonic() - self._crash_line_at < _DYING_SECONDS
        was_killed = has_vanished and ServerPhase.STOPPING not in self._phases
        if (has_logged_crash or was_killed) and self._alerts.open(_CRASHED):
            message = _LOGGED_CRASH if has_logged_crash else _VANISHED
            stale_at = time.monotonic() + _NEWS_SECONDS
            self._alerts.send(
                _CRASHED, lambda: Reply.deny(message), lambda: time.monotonic() < stale_at
            )
