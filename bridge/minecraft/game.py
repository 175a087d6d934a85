"""The running server: what it is like, who is on it, and how to speak to them."""

import asyncio
import contextlib
import logging
import math
import time
import uuid
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from typing import Any

from bridge.common.backoff import Backoff
from bridge.common.errors import ConfigError, DeniedError, RconError, ReplyError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.common.server_folder import ServerFolder
from bridge.common.tasks import wait_for_event
from bridge.config.files import Config
from bridge.events import (
    DaemonStarted,
    EventBus,
    HostOpened,
    PlayerLeft,
    RconConnected,
    RconLost,
    ServerPhase,
)
from bridge.minecraft import components, queries, server_commands, slash_commands, snbt
from bridge.minecraft.chat_plugins import ChatPlugins, find_chat_plugins
from bridge.minecraft.command_runner import CommandRunner
from bridge.minecraft.loglines import ChatLine, Presence
from bridge.minecraft.outbox import Outbox
from bridge.minecraft.player_search import PlayerSearch
from bridge.minecraft.players import cached_players, op_levels, recent_players
from bridge.minecraft.properties import Overrides, Properties
from bridge.minecraft.rcon import Rcon
from bridge.minecraft.roster import Roster
from bridge.minecraft.server_kind import ServerKind, identify
from bridge.minecraft.world import Flags, read_flags, running_world, save_flags
from bridge.text.spans import Span

log = logging.getLogger(__name__)

_ACTION_BAR_SECONDS = 2
"""Limit: How long an action bar message waits for a busy server. The message is out of date, and is
dropped."""
_RCON_OPENS_SECONDS = 2  # RCON may open this long after the server says that it has loaded.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.3, 5


class Game:
    """The Minecraft server: its settings, its RCON connection, its players and their chat."""

    def __init__(
        self,
        paths: Paths,
        folder: ServerFolder,
        overrides: Overrides,
        config: Config,
        events: EventBus,
        clock: Callable[[], float],
    ) -> None:
        self._paths = paths
        self.folder = folder
        self._config = config
        self._events = events
        self._should_connect = asyncio.Event()
        self.problem: RconError | None = None
        """Why the daemon cannot reach the server now."""
        self._has_logged_like_bukkit = False
        self._quiet_until = 0.0
        self.visitors: Callable[[], Iterable[Player]] = tuple
        """Returns the players who have asked from other servers. The gateway sets it."""
        self._old_keys_by_connection: dict[int, bool] = {}
        self.rcon = Rcon(lambda: Properties(paths).rcon_login(overrides, folder))
        self.runner = CommandRunner(self.rcon, clock, self._past_plugins)
        search = PlayerSearch(
            self.runner,
            lambda: self.kind.has_data_commands,
            lambda: recent_players(paths, self.properties.world, folder, clock()),
        )
        # The file is only a hint: it outlives a move to another kind of server.
        self.roster = Roster(self.rcon, search, events, (paths.server / "bukkit.yml").exists)
        self.outbox = Outbox(
            self.runner,
            self.roster,
            paths.outbox,
            clock,
            lambda: self.trusts_names,
            self.wait_for_server,
            self._reads_old_event_keys,
        )
        self.tell = self.outbox.send
        events.on(HostOpened, lambda _event: self.outbox.load())
        events.on(DaemonStarted, lambda _event: self.outbox.resume())
        events.on(PlayerLeft, self._on_player_left)
        events.on(ChatLine, self._on_chat)
        events.on(Presence, self._on_presence)
        events.on(ServerPhase, self._on_phase)

    @cached_property
    def properties(self) -> Properties:
        """The properties as of the server's last start. Like the server, we ignore later edits."""
        return Properties(self._paths)

    @cached_property
    def kind(self) -> ServerKind:
        """The server's software and version."""
        return identify(self._paths)

    @cached_property
    def chat_plugins(self) -> ChatPlugins:
        """The installed plugins and mods that change how chat is logged."""
        return find_chat_plugins(self._paths.server)

    @cached_property
    def has_slash_command(self) -> Callable[[str], bool]:
        """Tells whether a word is set up as a slash command. Aliases load at the server's start."""
        if not self.kind.is_paper:  # Only Paper gets aliases for triggers.
            return lambda _word: False
        return cache(partial(slash_commands.is_set_up, self._paths.server))

    @property
    def trusts_names(self) -> bool:
        """Whether player names are trusted: in online mode, or with `trustOfflineOps`."""
        return self.properties.checks_accounts or self._config.settings.trust_offline_ops

    @property
    def is_bukkit(self) -> bool:
        """Whether this is Paper, Spigot or one of their forks, which log slash commands."""
        return self._has_logged_like_bukkit or bool(self.roster.namespace)

    def reply_problem(self) -> str | None:
        """Describe the latest reply that was cut short or not understood."""
        error = self.runner.problem()
        if error and str(error) != str(self.problem):
            return str(error)
        return self.roster.problem()

    def _past_plugins(self, command: str) -> str:
        """Return a command in the form that reaches the game's own, and not a plugin's."""
        if not self.roster.namespace:
            return command
        return server_commands.with_namespace(command, is_paper=self.kind.is_paper)

    async def _reads_old_event_keys(self) -> bool:
        """Return whether the server reads clicks and tooltips in the form from before 1.21.5.

        The version is unknown once the log has been rotated. The server is then asked, once for
        each connection.
        """
        if self.kind.version:
            return self.kind.version < components.NEW_KEYS_SINCE
        if self.rcon.connections not in self._old_keys_by_connection:
            with contextlib.suppress(ReplyError):  # The message is worth sending in either form.
                is_old = await self.runner.run(server_commands.reads_old_event_keys())
                self._old_keys_by_connection = {self.rcon.connections: is_old}
        return self._old_keys_by_connection.get(self.rcon.connections, False)

    def _on_chat(self, line: ChatLine) -> None:
        """Record that the server is Bukkit's kind if it logs chat on a chat thread."""
        self._has_logged_like_bukkit |= line.is_on_chat_thread

    def _on_presence(self, change: Presence) -> None:
        """Record a join or a leave, and have the player list refreshed."""
        self.roster.record_presence(change)
        self.connect_soon()

    def _on_player_left(self, event: PlayerLeft) -> None:
        """Drop a player's waiting messages, if anyone can take their name."""
        if not self.trusts_names:
            self.outbox.take_back(event.player)

    def _on_phase(self, phase: ServerPhase) -> None:
        """Reset what is known of the server when it starts, becomes ready or stops."""
        if phase is ServerPhase.READY:
            self._quiet_until = time.monotonic() + _RCON_OPENS_SECONDS
            self.connect_soon()
        else:
            self.expect_down()
            self.roster.clear()
        # Reread at READY too: at STARTING, the server may be still rewriting its properties.
        if phase is not ServerPhase.STOPPING:
            self._has_logged_like_bukkit = False
            for cached in ("kind", "chat_plugins", "has_slash_command"):
                vars(self).pop(cached, None)
            self.properties = Properties(self._paths)
        if phase is ServerPhase.READY:
            self._adopt_running_world()

    async def recheck_connection(self) -> None:
        """Retry a remote server that seems down, until it answers or the link stays up.

        For a remote server, `problem` says something about the server only while the link is up.
        """
        while self.problem and self.folder.is_remote:
            was_up = await self.folder.refresh(self._paths.properties)
            await self.wait_for_server(_LONGEST_PAUSE_SECONDS)
            if was_up and await self.folder.refresh(self._paths.properties):
                return

    async def locate_world(self) -> None:
        """Find the running server's world, if that is not in the expected folder.

        A server that is up has a world. If the world is not where we look, a flag has moved it.
        """
        if running_world(self.properties.world, self._paths):
            with contextlib.suppress(RconError):
                await self.roster.refresh()
                self._adopt_running_world()

    def _adopt_running_world(self) -> None:
        """Use the world that the server has open, if it is elsewhere, and save that as a guess."""
        if found := running_world(self.properties.world, self._paths):
            universe = str(found.parent.relative_to(self._paths.server))
            save_flags(self._paths, Flags(universe, read_flags(self._paths).world, is_guess=True))
            self.properties = Properties(self._paths)

    def expect_down(self) -> None:
        """Stop warning that the server is unreachable, while it starts or stops."""
        self._quiet_until = math.inf

    def connect_soon(self) -> None:
        """Wake `keep_connected`, to connect if need be and refresh the player list."""
        self._should_connect.set()

    async def wait_for_server(self, seconds: float) -> None:
        """Wait until the server answers again, for about this many seconds at most.

        The retrying is left to `keep_connected`, since each attempt adds two lines to the log.
        """
        await asyncio.sleep(_FIRST_PAUSE_SECONDS)
        self.connect_soon()
        await wait_for_event(self.roster.refreshed, seconds)

    async def online_when_reached(self) -> dict[str, Player]:
        """Return the online players by name, waiting until the server has listed them."""
        while self.roster.is_stale:
            await wait_for_event(self.roster.refreshed, None)
        return self.roster.online

    async def op_level(self, player: Player) -> int:
        """Return the player's level in `ops.json`, or 0 if they are not an operator."""
        return (await op_levels(self._paths.ops, self.folder)).get(player.uuid, 0)

    async def player_data(self, player: Player, path: str) -> Any:
        """Return the player's NBT at a path such as `Pos`, as plain values, or else None."""
        if not self.kind.has_data_commands:
            raise DeniedError(
                "The bridge cannot read a player's data on this server, because Folia has no /data "
                "command."
            )
        try:
            nbt = await queries.read_nbt(self.runner, server_commands.entity(player.uuid), path)
        except snbt.OverLimitError as error:
            raise RconError(
                "Cannot read {path} in the player's data: {error}. Ask for a smaller part of it.",
                path=path,
                error=error,
            ) from None
        return nbt.value if nbt else None

    async def time_of_day(self) -> int:
        """Return the ticks since sunrise in the overworld."""
        return await queries.time_of_day(self.runner, await self.command_namespace())

    async def command_namespace(self) -> str:
        """Return the prefix that reaches the game's own commands past a plugin's, or ""."""
        await self.roster.current()
        return self.roster.namespace

    async def known_players(self) -> list[Player]:
        """Return the players in the server's user cache, who have been on the server lately."""
        return await cached_players(self._paths, self.properties.world, self.folder)

    async def find_player(self, name_or_uuid: str) -> Player:
        """Find a player who is online, has been, or is a visitor, by name or UUID.

        Raises DeniedError.
        """
        wanted = name_or_uuid.casefold()

        def among(players: Iterable[Player]) -> Player | None:
            return next((p for p in players if wanted in (p.name.casefold(), p.uuid)), None)

        if player := among(self.roster.online.values()):
            return player
        why = _("No player {name} has been on this server lately.", name=name_or_uuid[:40])
        known: list[Player] = []
        try:
            known = await self.known_players()
            if player := among(known):
                return player
        except ConfigError:
            message = N_("{name} is not online, and the server's usercache.json cannot be read.")
            why = _(message, name=name_or_uuid[:40])
        if player := among(self.visitors()):
            return player
        with contextlib.suppress(ValueError):
            return Player(name_or_uuid, str(uuid.UUID(name_or_uuid)))
        with contextlib.suppress(RconError):
            if player := among((await self.roster.current()).values()):
                return player
        # The hint does not use the online players, since some of them may be vanished.
        hint = did_you_mean(name_or_uuid, [p.name for p in known]) or _(
            "Check the spelling, or type the player's UUID instead."
        )
        raise DeniedError("{why} {hint}", why=why, hint=hint)

    async def show_action_bar(self, player: Player, spans: Iterable[Span]) -> None:
        """Show text above a player's hotbar, or drop it if the server stays busy."""
        namespace = self.roster.namespace if self.kind.is_paper else ""
        command = partial(server_commands.show_action_bar, player.uuid, namespace)
        component = next(components.split(spans, len(self._past_plugins(command("").text))))
        with contextlib.suppress(TimeoutError, RconError):
            async with asyncio.timeout(_ACTION_BAR_SECONDS):
                await self.runner.run_when_idle(command(component))

    async def keep_connected(self) -> None:
        """Connect, and refresh the player list whenever asked, until cancelled.

        A failure is retried with backoff, and each new reason for it is logged once.
        """
        last_warning = ""
        backoff = Backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        connection = 0  # The number of the connection that was announced, or 0 for none.
        self.rcon.on_drop = partial(self._on_connection_dropped, asyncio.get_running_loop())
        while True:
            try:
                await self.roster.refresh()
                self.problem = None
            except RconError as error:
                self.problem = error
            if connection and (self.problem or connection != self.rcon.connections):
                connection = 0
                self._events.emit(RconLost())
            if self.problem:
                if str(self.problem) != last_warning and time.monotonic() > self._quiet_until:
                    last_warning = str(self.problem)
                    log.warning("%s", last_warning)
                await wait_for_event(self._should_connect, backoff.next_wait())
                continue
            if not connection:
                last_warning = ""
                backoff.reset()
                connection = self.rcon.connections
                log.info("Connected to the server over RCON.")
                self._events.emit(RconConnected())
            # Players who could not be identified may be in the user cache a moment later.
            seconds = _LONGEST_PAUSE_SECONDS if self.roster.unidentified else None
            await wait_for_event(self._should_connect, seconds)

    def _on_connection_dropped(self, loop: asyncio.AbstractEventLoop) -> None:
        """Wake `keep_connected` from RCON's thread, unless it is already retrying."""
        if not self.problem:  # Retries keep to their backoff.
            with contextlib.suppress(RuntimeError):  # The bridge has stopped.
                loop.call_soon_threadsafe(self.connect_soon)
