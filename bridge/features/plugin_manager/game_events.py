"""Works out deaths, advancements, and the server's starts and stops, for whoever listens."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator, Mapping

from bridge.common.errors import RconError
from bridge.common.i18n import _
from bridge.common.player import Player
from bridge.events import (
    Advancement,
    Death,
    PluginListenersChanged,
    ServerExited,
    ServerPhase,
    ServerStarted,
    ServerStopped,
)
from bridge.host import Host
from bridge.knowledge.service import Knowledge
from bridge.minecraft.announcements import Announcements
from bridge.minecraft.loglines import CrashLine, LogLine


class Announcer:
    """Turns log lines into Death and Advancement events, while any plugin listens for those."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._files = host.shared(Knowledge).files
        self._known: tuple[Mapping[str, str], Announcements] = {}, Announcements({})
        self._in_order = asyncio.Lock()
        self._subscription = contextlib.ExitStack()
        host.on(PluginListenersChanged, self._follow_listeners)

    def _follow_listeners(self, _event: PluginListenersChanged) -> None:
        """Listen to the log only when it is needed, since every line must then be parsed."""
        self._subscription.close()
        if self._host.events.is_heard(Death, Advancement):
            self._subscription.callback(self._host.on(LogLine, self._hear))

    def _hear(self, line: LogLine) -> None:
        roster = self._host.game.roster
        may_be_one = roster.is_stale or any(name in line.message for name in roster.online)
        if line.is_announcement and may_be_one:
            self._host.tasks.start(self._read(line.message, roster.online))

    def warnings(self) -> Iterator[str]:
        is_wanted = self._host.events.is_heard(Death, Advancement) and self._host.is_daemon
        has_looked = self._files.upkeep.has_run
        if (
            is_wanted
            and has_looked
            and "death.attack.generic" not in self._files.summary.announcements
        ):
            yield _(
                "Plugins will miss deaths and advancements: the game's jar was not found in the "
                "server's folder. See dbwapi knowledge list."
            )

    async def _read(self, message: str, online_then: Mapping[str, Player]) -> None:
        async with self._in_order:
            if self._files.upkeep.is_running and not self._files.summary.announcements:
                await self._files.upkeep.catch_up(wholly=True)
            if (templates := self._files.summary.announcements) is not self._known[0]:
                self._known = templates, Announcements(templates)
            if readings := [*self._known[1].readings(message)]:
                online = await self._by_shown_name(online_then, readings[0].names.values())
                if event := next(filter(None, (r.as_event(online) for r in readings)), None):
                    self._host.events.emit(event)

    async def _by_shown_name(
        self, online_then: Mapping[str, Player], names: Collection[str]
    ) -> dict[str, Player]:
        """A team's prefix is part of the name, and only the server's `list` says whose it is."""
        roster, online = self._host.game.roster, {**online_then}
        with contextlib.suppress(RconError):
            online |= await roster.current()
            if any(own != name and own in name for name in names for own in online):
                return await roster.display_names(names) | online
        return online


class ServerLife:
    """Tells of each start once the server takes commands, and of each stop once."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._is_up: bool | None = None
        """None until the log has shown which."""
        self._has_loaded = False
        host.on(ServerPhase, self._note_phase)
        host.on(CrashLine, self._stop)
        host.on(ServerExited, self._stop)

    def _note_phase(self, phase: ServerPhase) -> None:
        if phase is ServerPhase.READY:
            if not self._has_loaded:
                self._has_loaded = True
                self._host.tasks.start(self._start())
        # A server that was killed shows it only by starting again.
        elif phase is ServerPhase.STOPPING or self._is_up or self._host.game.rcon.connections:
            self._stop(phase)

    async def _start(self) -> None:
        await self._host.game.online_when_reached()
        if self._has_loaded and not self._is_up:
            self._is_up = True
            self._host.events.emit(ServerStarted())

    def _stop(self, _event: object) -> None:
        was_up, self._is_up, self._has_loaded = self._is_up, False, False
        if was_up is not False:
            self._host.events.emit(ServerStopped())
