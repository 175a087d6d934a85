"""Derives events for plugins from the log: deaths, advancements, and server starts and stops."""

import asyncio
import contextlib
from collections.abc import Collection, Mapping

from bridge.common.errors import RconError
from bridge.common.player import Player
from bridge.events import (
    PluginListenersChanged,
    ServerExited,
    ServerPhase,
    ServerStarted,
    ServerStopped,
)
from bridge.features.plugin_manager.game_jar import EVENTS_FROM_JAR
from bridge.host import Host
from bridge.knowledge.service import Knowledge
from bridge.minecraft.announcements import Announcements
from bridge.minecraft.loglines import CrashLine, LogLine


class AnnouncementEvents:
    """Turns log lines into Death and Advancement events, while any plugin listens for those."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._files = host.shared(Knowledge).files
        self._templates: Mapping[str, str] = {}
        """The game's message templates, from which `_parser` was built."""
        self._parser = Announcements({})
        self._in_order = asyncio.Lock()
        self._subscription = contextlib.ExitStack()
        host.on(PluginListenersChanged, self._update_subscription)

    def _update_subscription(self, _event: PluginListenersChanged) -> None:
        """Subscribe to log lines only while a plugin needs them, since all must then be parsed."""
        self._subscription.close()
        if self._host.events.has_listeners(*EVENTS_FROM_JAR):
            self._subscription.callback(self._host.on(LogLine, self._on_log_line))

    def _on_log_line(self, line: LogLine) -> None:
        """Start parsing a line that may announce an online player's death or advancement."""
        roster = self._host.game.roster
        may_name_a_player = roster.is_stale or any(name in line.message for name in roster.online)
        if line.is_announcement and may_name_a_player:
            self._host.tasks.start(self._parse_and_emit(line.message, roster.online))

    async def _parse_and_emit(self, message: str, online_when_logged: Mapping[str, Player]) -> None:
        """Match a message against the game's templates, and emit the first event that fits."""
        async with self._in_order:
            if self._files.updater.is_running and not self._files.summary.announcements:
                await self._files.updater.start_and_wait(until_done=True)
            templates = self._files.summary.announcements
            if templates is not self._templates:
                self._parser = Announcements(templates)
                self._templates = templates
            readings = list(self._parser.readings(message))
            if not readings:
                return
            online = await self._players_by_display_name(
                online_when_logged, readings[0].names.values()
            )
            for reading in readings:
                if event := reading.as_event(online):
                    self._host.events.emit(event)
                    return

    async def _players_by_display_name(
        self, online_when_logged: Mapping[str, Player], names: Collection[str]
    ) -> dict[str, Player]:
        """Return the players by account name, and by display name if the names need that.

        A team's prefix is part of a display name, and only the server's `list` says whose it is.
        """
        roster = self._host.game.roster
        online = dict(online_when_logged)
        with contextlib.suppress(RconError):
            online |= await roster.current()
            if any(account != name and account in name for name in names for account in online):
                return await roster.display_names(names) | online
        return online


class ServerLifecycle:
    """Emits `ServerStarted` when the server takes commands, and `ServerStopped` once per stop."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._is_up: bool | None = None
        """Whether the server is running, or None until the log has shown that."""
        self._has_loaded = False
        """Whether the log has said that the server is ready, since its last stop."""
        host.on(ServerPhase, self._on_phase)
        host.on(CrashLine, self._emit_stopped)
        host.on(ServerExited, self._emit_stopped)

    def _on_phase(self, phase: ServerPhase) -> None:
        """Treat a phase in the log as a start or a stop of the server."""
        if phase is ServerPhase.READY:
            if not self._has_loaded:
                self._has_loaded = True
                self._host.tasks.start(self._emit_started())
        # A server that was killed logs no stop, so only its next start reveals that it stopped.
        elif phase is ServerPhase.STOPPING or self._is_up or self._host.game.rcon.connections:
            self._emit_stopped(phase)

    async def _emit_started(self) -> None:
        """Wait until the server answers over RCON, and emit the start unless it has stopped."""
        await self._host.game.online_when_reached()
        if self._has_loaded and not self._is_up:
            self._is_up = True
            self._host.events.emit(ServerStarted())

    def _emit_stopped(self, _event: object) -> None:
        """Emit the stop, unless the server is already known to be down."""
        was_up = self._is_up
        self._is_up = False
        self._has_loaded = False
        if was_up is not False:
            self._host.events.emit(ServerStopped())
