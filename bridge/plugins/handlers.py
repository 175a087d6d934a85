"""The part of the API with which a plugin registers its code: the decorators, and `spawn`."""

import asyncio
import dataclasses
import re
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeVar, overload

from bridge.ai.tools import Tool
from bridge.commands.command import Command, Effect, Sender
from bridge.commands.parser.arguments import ArgumentType
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.common.player import Player
from bridge.conversations.forgetting import Forgetting
from bridge.conversations.keywords import Keyword, read_keyword
from bridge.conversations.pages import Reader
from bridge.conversations.personas import FindVoice, Voice
from bridge.events import (
    Advancement,
    Death,
    PlayerChatted,
    PlayerJoined,
    PlayerLeft,
    ServerStarted,
    ServerStopped,
)
from bridge.host import Host
from bridge.ledger.records import Asker
from bridge.minecraft.loglines import LogLine
from bridge.plugins.arguments import checked_voice
from bridge.plugins.chat import Chat
from bridge.plugins.function_tool import FunctionTool
from bridge.plugins.guard import waiting_for_bridge
from bridge.plugins.registry import Plugin, Registry, TriggerHandler
from bridge.plugins.schedule import Schedule
from bridge.plugins.services import Services
from bridge.plugins.turns import close_if_unstarted
from bridge.store.category import Category
from bridge.text.spans import Reply

MAX_EVENTS_IN_PROGRESS = 10_000
"""Limit: The number of events that one plugin is handling at once. The plugin misses further
events, and this is reported as its error.
"""

ChatHandler = TypeVar("ChatHandler", bound=Callable[[Chat], object])
PlayerHandler = TypeVar("PlayerHandler", bound=Callable[[Player], object])
DeathHandler = TypeVar("DeathHandler", bound=Callable[[Death], object])
AdvancementHandler = TypeVar("AdvancementHandler", bound=Callable[[Advancement], object])
LogHandler = TypeVar("LogHandler", bound=Callable[[re.Match[str]], object])
PlainHandler = TypeVar("PlainHandler", bound=Callable[[], object])
AnyHandler = TypeVar("AnyHandler", bound=Callable[..., object])

_TOO_SLOW = N_(
    "events arrive faster than this plugin handles them, so some are skipped. Make its handlers "
    "faster, or listen for fewer events"
)


class Handlers(Services):
    """The decorators. A handler may be plain or `async`, and raises DeniedError to refuse."""

    def __init__(self, host: Host, plugin: Plugin, registry: Registry) -> None:
        super().__init__(host, plugin.name, is_limited=plugin.is_limited)
        self._plugin = plugin
        self._registry = registry
        self._is_behind = False

    def trigger(
        self, prefix: str, *aliases: str, is_public: bool = False, voice: FindVoice | None = None
    ) -> Callable[[ChatHandler], ChatHandler]:
        """Call the handler with a Chat for each chat line that starts with the prefix.

        A trigger has no cooldown or limit for each player unless you add one with `reserve`.

        Args:
            prefix: What players type, such as `!hello`.
            aliases: Other prefixes for the same handler.
            is_public: Whether `ai log` may keep the text of a line that has a blocked word.
            voice: An `async` function that gets a Player or None, and returns a Voice. With it, a
                datapack can name this trigger as its persona.

        Example:
            @bridge.trigger("!hello", "!hi")
            async def hello(chat):
                await chat.reply(f"Hello, {chat.player.name}!")
        """
        if not all(isinstance(word, str) for word in (prefix, *aliases)):
            raise TypeError('give the trigger its prefix, as in @bridge.trigger("!bard")')
        topic = f"plugin:{self._name}:{prefix}"

        def register(handler: ChatHandler) -> ChatHandler:
            async def run(chat: Chat) -> None:
                pages, reader = self.memory.pages, Reader(topic, chat.player, chat.prefix)
                try:
                    if pages.has_more(reader) and read_keyword(chat.text)[0] is Keyword.MORE:
                        await chat.reply(*pages.turn(reader))
                    else:
                        asker = Asker(prefix, chat.player.uuid, chat.player.name)
                        paged = dataclasses.replace(chat, _topic=topic)
                        # Both go the same way, so that an `undo` cannot overtake a `forget`.
                        await self._call(self._follow_up(chat) or handler, paged, asker=asker)
                except BridgeError as error:
                    await chat.explain(error)

            guarded_voice = self._guarded_voice(voice) if voice else None
            entry = TriggerHandler(run, is_public, guarded_voice)
            for word in (prefix, *aliases):
                self._registry.add_trigger(self._plugin, word, entry)
            return handler

        return register

    def _follow_up(self, chat: Chat) -> Callable[[Chat], object] | None:
        """Return the handler for a line that the bridge has offered: an `undo`, or a report.

        Any plugin's trigger can make these offers, and need not know the words itself.
        """
        keyword, code = read_keyword(chat.text)
        if keyword is Keyword.WRONG and code:
            return partial(Chat.report, code=code)
        if keyword is not Keyword.UNDO:
            return None
        if code:
            return partial(Chat.withdraw_report, code=code)
        is_offered = self._host.shared(Forgetting).offers_undo(chat.player, chat.prefix)
        return Chat.undo_forget if is_offered else None

    def command(
        self, usage: str, summary: str = "", effect: Effect = Effect.ADJUST, **types: ArgumentType
    ) -> Callable[[AnyHandler], AnyHandler]:
        """Add a command for admins to `/dbwapi`.

        The handler gets the Sender and then the arguments. It returns text, a Reply or nothing.

        Args:
            usage: The command's words, with `<required>` and `[optional]` arguments, and choices
                such as `(up|down)`.
            summary: The description that `help` shows.
            effect: How much the command can change. Use `Effect.RISKY` if it changes anything of
                value.
            types: The types of the arguments, by name. An argument without a type is text.

        Example:
            @bridge.command("goal <coins>", "Set the goal", Effect.RISKY, coins=Integer(1, 500))
            def set_goal(sender, coins):
                db.set("goal", coins)
                return f"The goal is {coins} coins."
        """
        if not isinstance(usage, str):
            raise TypeError('give the command its words, as in @bridge.command("quest top")')

        def register(handler: AnyHandler) -> AnyHandler:
            async def run(_context: None, sender: Sender, *values: object) -> Reply:
                command = self._call(handler, sender, *values)
                if effect is Effect.SHOW:
                    return as_reply(await command)
                result, warning = await self._host.folder.run_and_send(command)
                return as_reply(result).warn(warning)

            self._registry.add_command(self._plugin, Command(usage, summary, run, effect, types))
            return handler

        return register

    @overload
    def tool(self, function: AnyHandler, /) -> AnyHandler: ...

    @overload
    def tool(self, /, *, is_public: bool) -> Callable[[AnyHandler], AnyHandler]: ...

    def tool(self, function: Any = None, /, *, is_public: bool = False) -> Any:
        '''Let the assistant's model call this function.

        The model reads the function's name, docstring, annotations and result. A first parameter
        that is a Player, or has no annotation, gets the player who asks, and the model cannot
        choose it. Raise DeniedError to refuse and tell the model why.

        Any player can talk the model into calling a tool, many times over, so check and limit what
        it gives. The assistant's own tools and actions override a tool of the same name.

        Args:
            is_public: Write `@bridge.tool(is_public=True)` to offer the tool to public personas
                too. A persona with `tools = false` gets no tools.

        Example:
            @bridge.tool
            def get_balance(asker: Player, coin: Literal["gold", "silver"]) -> int:
                """Get how many coins the asking player has."""
                return player_db.get(asker.uuid, coin, 0)
        '''
        if function is None:
            return partial(self.tool, is_public=is_public)
        tool = FunctionTool(function)

        def offer(asker: Player | None, in_public: bool) -> Tool | None:
            if (in_public and not is_public) or (tool.needs_asker and not asker):
                return None
            found = tool.for_asker(asker)
            account = self._asker(asker)

            async def run(*arguments: object) -> Any:
                with waiting_for_bridge():  # It is under this plugin's time-out, not the caller's.
                    return await self._call(found.run, *arguments, asker=account)

            return dataclasses.replace(found, run=run)

        self._registry.add_tool(self._plugin, tool.name, offer)
        return function

    def tools_for(self, asker: Player | None, *, is_public: bool = False) -> list[Tool]:
        """Return the tools of all plugins that may be offered for this player's question.

        Example:
            await bridge.request_ai(chat.text, tools=bridge.tools_for(player))
        """
        offers = [offer for plugin in self._registry.in_force for offer in plugin.tools.values()]
        tools = [offer(asker, is_public) for offer in offers]
        return [tool for tool in tools if tool]

    @overload
    def on_join(self, handler: PlayerHandler) -> PlayerHandler: ...

    @overload
    def on_join(self, *, already_online: bool) -> Callable[[PlayerHandler], PlayerHandler]: ...

    def on_join(self, handler: Any = None, *, already_online: bool = False) -> Any:
        """Call the handler with each Player who joins.

        With `@bridge.on_join(already_online=True)`, it is also called for each player who is online
        when the plugin loads or reloads.

        Example:
            bridge.on_join(lambda player: bridge.tell(player, "Welcome!"))
        """
        if handler is None:
            return partial(self.on_join, already_online=already_online)
        seen: set[Player] = set()

        def on_event(player: Player) -> None:
            seen.add(player)
            self._start_handler(handler, player, player=player)

        async def start_for_those_online() -> None:
            for player in (await self._host.game.online_when_reached()).values():
                if player not in seen:
                    on_event(player)

        self._listen(PlayerJoined, lambda event: on_event(event.player))
        if already_online:
            self._in_background(start_for_those_online())
        return handler

    def on_leave(self, handler: PlayerHandler) -> PlayerHandler:
        """Call the handler with each Player who leaves.

        Example:
            bridge.on_leave(lambda player: bridge.broadcast(f"Bye, {player.name}!"))
        """
        self._listen(PlayerLeft, lambda e: self._start_handler(handler, e.player, player=e.player))
        return handler

    def on_chat(self, handler: ChatHandler) -> ChatHandler:
        """Call the handler with a Chat for each line that is not for a trigger or a command.

        `plugin list` tells admins that the plugin reads all chat.

        Example:
            bridge.on_chat(lambda chat: db.set("last_speaker", chat.player.name))
        """

        def on_event(event: PlayerChatted) -> None:
            self._start_handler(handler, Chat(*event, "", self._host), player=event.player)

        self._listen(PlayerChatted, on_event)
        return handler

    def on_death(self, handler: DeathHandler) -> DeathHandler:
        """Call the handler with a Death each time that a player dies.

        Example:
            bridge.on_death(lambda death: bridge.tell(death.player, "Bad luck!"))
        """
        self._listen(Death, lambda death: self._start_handler(handler, death, player=death.player))
        return handler

    def on_advancement(self, handler: AdvancementHandler) -> AdvancementHandler:
        """Call the handler with an Advancement each time that a player makes one.

        Example:
            bridge.on_advancement(lambda made: bridge.tell(made.player, "Well done!"))
        """
        self._listen(
            Advancement, lambda made: self._start_handler(handler, made, player=made.player)
        )
        return handler

    def on_log(self, pattern: str | re.Pattern[str]) -> Callable[[LogHandler], LogHandler]:
        """Call the handler with the `re.Match` of each log line that contains the pattern.

        The line's header is not searched. Commands, `/me`, `/say` and chat in a known format are
        left out. Start the pattern with `^`, because names that players choose appear in the log.

        Example:
            bridge.on_log("^Can't keep up")(lambda match: bridge.broadcast("Lag!"))
        """
        if not isinstance(pattern, str | re.Pattern):
            raise TypeError('give on_log its pattern, as in @bridge.on_log("^Can\'t keep up")')
        compiled = re.compile(pattern)

        def register(handler: LogHandler) -> LogHandler:
            def on_event(line: LogLine) -> None:
                if found := compiled.search(line.message):
                    self._start_handler(handler, found)

            self._listen(LogLine, on_event)
            return handler

        return register

    def on_server_start(self, handler: PlainHandler) -> PlainHandler:
        """Call the handler when a server that has just started accepts commands.

        It is not called for a server that was already running, so use `setup` for that.

        Example:
            bridge.on_server_start(lambda: bridge.run_command("weather clear"))
        """
        self._listen(ServerStarted, lambda _event: self._start_handler(handler))
        return handler

    def on_server_stop(self, handler: PlainHandler) -> PlainHandler:
        """Call the handler when the server stops or crashes. It is too late for commands.

        If the server is killed, the bridge notices that only at the next start.

        Example:
            bridge.on_server_stop(lambda: db.delete("boss_fight"))
        """
        self._listen(ServerStopped, lambda _event: self._start_handler(handler))
        return handler

    def on_unload(self, handler: AnyHandler) -> AnyHandler:
        """Call the handler before a reload, and when the bridge stops.

        Example:
            bridge.on_unload(lambda: bridge.log.info("Goodbye"))
        """
        self._plugin.on_unload.append(handler)
        return handler

    def every(self, seconds: float) -> Callable[[PlainHandler], PlainHandler]:
        """Call the handler after each interval, whether or not the server is running.

        It never runs twice at once, and a failure does not end the schedule. An interval of a
        minute or more continues across restarts.

        Example:
            bridge.every(seconds=600)(lambda: bridge.broadcast("Take a break!"))
        """
        if not isinstance(seconds, int | float):
            raise TypeError("give every its interval, as in @bridge.every(seconds=60)")

        def register(handler: PlainHandler) -> PlainHandler:
            name = f"{self._name} {getattr(handler, '__name__', '')} {seconds}"

            async def run() -> None:  # A reload lets it finish, as it does any handler.
                await asyncio.shield(self._plugin.handlers.start(self._call_for_event(handler)))

            self._plugin.schedules.append(run)
            self._in_background(Schedule(self._host, name, seconds).keep_running(run))
            return handler

        return register

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        """Run a coroutine in the background, with no timeout, until the plugin is unloaded.

        Only a running bridge does this. During a single terminal command, the task never starts.

        Example:
            bridge.spawn(bridge.broadcast("The hunt begins!"))
        """
        task = self._in_background(
            self._plugin.guard.call_in_background(lambda: work, seconds=None)
        )
        task.add_done_callback(lambda _task: close_if_unstarted(work))
        return task

    def _in_background(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        """Start a task that is cancelled when the plugin is unloaded."""
        task = self._plugin.background.start(work)
        # A handler may outlive the reload of its plugin.
        if self._plugin.has_stopped or not self._host.is_daemon:
            task.cancel()
        return task

    def _listen(self, kind: type, listener: Callable[[Any], object]) -> None:
        """Subscribe to an event for as long as the plugin is loaded."""
        self._registry.add_listener(self._plugin, kind, listener)

    def _start_handler(
        self, handler: Callable[..., object], *arguments: object, player: Player | None = None
    ) -> None:
        """Start a handler for one event, unless too many of this plugin's are still running."""
        handlers = self._plugin.handlers
        if len(handlers) < MAX_EVENTS_IN_PROGRESS:
            if len(handlers) == 0:
                self._is_behind = False
            handlers.start(self._call_for_event(handler, *arguments, player=player))
        elif not self._is_behind:
            self._is_behind = True
            self._plugin.guard.report_at([], _TOO_SLOW)

    async def _call_for_event(
        self, code: Callable[..., object], *arguments: object, player: Player | None = None
    ) -> None:
        """Call a handler under the guard, in the language of the event's player."""
        seconds, asker = self.settings.plugin_timeout_seconds, self._asker(player)
        with self._host.languages.speaking_to(asker.player_uuid):
            await self._plugin.guard.call_in_background(
                code, *arguments, seconds=seconds, asker=asker
            )

    def _asker(self, player: Player | None) -> Asker:
        """Return the account that is charged when this plugin asks for a player."""
        return Asker(self._name, player.uuid, player.name) if player else Asker(self._name)

    def _use_category(self, category: Category) -> None:
        """Take turns with the other plugins that use the category."""
        if turn := self._plugin.guard.turn:
            turn.share_category(category.name)

    async def _in_turn(self, work: Coroutine[Any, Any, object]) -> None:
        """Await work that calls the plugin's callbacks, in the plugin's turn."""
        await self._plugin.guard.in_turn(work)

    def _report(self, error: Exception) -> None:
        """Report the failure of a callback, with the plugin's file and line."""
        self._plugin.guard.report(error)

    def _guarded_voice(self, find: FindVoice) -> FindVoice:
        """Return a function that calls `find` under the guard, and checks the Voice."""

        async def find_checked(player: Player | None) -> Voice:
            return checked_voice(await self._call(find, player))

        return find_checked

    def _guarded(self, tool: Tool) -> Tool:
        """Return the tool with its function under this plugin's guard."""
        return dataclasses.replace(tool, run=partial(self._call, tool.run))

    async def _call(
        self, code: Callable[..., object], *arguments: object, asker: Asker | None = None
    ) -> Any:
        """Call the plugin's code under its guard, with `pluginTimeoutSeconds` as the time-out."""
        seconds = self.settings.plugin_timeout_seconds
        return await self._plugin.guard.call(code, *arguments, seconds=seconds, asker=asker)


def as_reply(result: object) -> Reply:
    """Turn what a command's handler returned into a Reply."""
    if isinstance(result, Reply):
        return result
    return Reply.ok(_("Done.") if result is None else str(result))
