"""The alert for a server that crashes. A log line can be faked, so it must also have gone away."""

import asyncio
import math
import time

from bridge.common.errors import RconLostError
from bridge.common.i18n import N_
from bridge.events import RconConnected, RconLost, ServerExited, ServerPhase
from bridge.features.alerts.alerts import Alerts
from bridge.host import Host
from bridge.minecraft.loglines import CrashLine
from bridge.text.spans import Reply

_CRASHED = "server_crashed"
_SETTLE_SECONDS = 2  # For the log to be read, and for a line that only dropped to come back.
_LAST_LINES_SECONDS = 0.3
_DYING_SECONDS = 300  # After a crash the server still saves, if it can.
_NEWS_SECONDS = 3600  # No admin is online to hear of it at the time.
_SAID_SO = N_("The server has crashed. To learn why: dbwapi ai diagnose")
_VANISHED = N_(
    "The server has crashed or was killed: it went away without stopping. To learn why: dbwapi ai "
    "diagnose"
)


class Crashes:
    def __init__(self, host: Host, alerts: Alerts) -> None:
        self._host = host
        self._alerts = alerts
        self._phases: set[ServerPhase] = set()
        """Those in the log since the server was last known to be up."""
        self._crash_line_at = -math.inf
        self._started_at = -math.inf
        self._is_judging = False

    def watch(self) -> None:
        self._host.on(ServerPhase, self._note_phase)
        self._host.on(CrashLine, self._note_crash_line)
        self._host.on(RconLost, self._note_loss)
        self._host.on(RconConnected, self._note_up)
        self._host.on(ServerExited, self._judge_exit)

    def _note_phase(self, phase: ServerPhase) -> None:
        self._phases.add(phase)
        if phase is ServerPhase.STARTING:
            self._started_at = time.monotonic()

    def _note_crash_line(self, _line: CrashLine) -> None:
        self._crash_line_at = time.monotonic()
        if self._is_gone and not self._is_judging:  # As when its mods do not load.
            self._report(has_vanished=False)

    def _note_up(self, _event: object = None) -> None:
        """Only now is another crash news: a server that cannot start may try all night."""
        if not self._is_judging:
            self._phases.clear()
            self._crash_line_at = -math.inf
            self._alerts.close(_CRASHED)

    def _note_loss(self, _event: RconLost) -> None:
        if not self._is_judging:
            self._is_judging = True  # At once: a new connection may be reported next.
            self._host.tasks.start(self._judge_loss())

    async def _judge_loss(self) -> None:
        try:
            await asyncio.sleep(_SETTLE_SECONDS)
            while isinstance(self._host.game.problem, RconLostError):  # It is only frozen, so far.
                await asyncio.sleep(_SETTLE_SECONDS)
            await self._host.game.look_again()
        finally:
            self._is_judging = False
        if not self._is_gone and self._crash_line_at > self._started_at:
            self._crash_line_at = -math.inf  # The server that logged it is still up.
        if self._is_gone or ServerPhase.STARTING in self._phases:
            self._report(has_vanished=True)
        if not self._host.game.problem:
            self._note_up()

    async def _judge_exit(self, exited: ServerExited) -> None:
        await asyncio.sleep(_LAST_LINES_SECONDS)
        self._report(has_vanished=exited.code != 0)

    @property
    def _is_gone(self) -> bool:
        problem = self._host.game.problem
        return bool(problem) and not isinstance(problem, RconLostError)

    def _report(self, *, has_vanished: bool) -> None:
        """Unless it only stopped. A crash is followed by "Stopping server" too."""
        has_said_so = time.monotonic() - self._crash_line_at < _DYING_SECONDS
        is_crash = has_said_so or (has_vanished and ServerPhase.STOPPING not in self._phases)
        if is_crash and self._alerts.open(_CRASHED):
            message = _SAID_SO if has_said_so else _VANISHED
            stale_at = time.monotonic() + _NEWS_SECONDS
            self._alerts.send(
                _CRASHED, lambda: Reply.deny(message), lambda: time.monotonic() < stale_at
            )
