"""The object that a plugin's `setup` is given."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from bridge.ai.schemas import Schema
from bridge.commands.command import Channel, Sender
from bridge.commands.triggers import without_marks
from bridge.common.errors import DeniedError, RconError
from bridge.common.files import make_folder, write_atomic
from bridge.common.i18n import find_language
from bridge.common.player import Player
from bridge.conversations.answer import Answer
from bridge.conversations.ask import ask
from bridge.conversations.forgetting import Forgetting
from bridge.conversations.personas import Persona, Personas
from bridge.conversations.question import Question
from bridge.host import Host
from bridge.knowledge.asker import find_asker, read_inventory
from bridge.knowledge.facts import Facts
from bridge.knowledge.planning.report import CraftingPlan, report
from bridge.knowledge.service import Knowledge
from bridge.minecraft import queries, server_commands
from bridge.plugins.arguments import checked_params, without_half_characters
from bridge.plugins.chat import Chat, erased_notice, tell
from bridge.plugins.guard import current_asker, current_player, player_who_pays, waiting_for_bridge
from bridge.plugins.handlers import Handlers, as_reply
from bridge.plugins.registry import Plugin, Registry
from bridge.plugins.services import FindAnyTools, Tools
from bridge.plugins.settings import read_section
from bridge.plugins.turns import outside_plugins_turn
from bridge.text.spans import Part, Reply, Span, as_spans
from bridge.text.word_filter import star_out

T = TypeVar("T")


@outside_plugins_turn
class Bridge(Handlers):
    """The object that a plugin's `setup` function receives. It has the whole plugin API.

    Example:
        def setup(bridge: Bridge) -> None: bridge.log.info("Ready")
    """

    def __init__(self, host: Host, plugin: Plugin, registry: Registry) -> None:
        super().__init__(host, plugin, registry)
        self.log = logging.getLogger(f"bridge.plugins.{plugin.name}")
        """A logger that writes to the bridge console.

        Example:
            bridge.log.info("The shop is open.")
        """

    def ask(
        self,
        persona: str | Persona,
        question: str | Chat,
        *,
        player: Player | None = None,
        system: str = "",
        shape: object = None,
        tools: Tools = (),
        find_tools: FindAnyTools | None = None,
        conversation: str | None = None,
        shared: bool = False,
        max_tokens: int | None = None,
        temperature: float | None = None,
        fresh: bool = False,
    ) -> Answer:
        """Ask a persona a question, as `!ai` does, and return an Answer to await or iterate.

        It applies the persona's permissions, limits and knowledge, and any mute. It raises
        the errors of `request_ai`, and DeniedError for an empty question. It also takes these
        options of `request_ai`: `system`, `shape`, `tools`, `conversation`, `shared`, `player`,
        `max_tokens`, `temperature` and `fresh`.

        Args:
            persona: A Voice, a prefix such as `"!ai"`, or an `async` function that gets a Player or
                None and returns a Voice. A prefix gives you that persona's prompt, models,
                knowledge, access and daily limits, but not its history.
            question: Text, or a Chat. A Chat is asked for its own player, is remembered if the
                voice has `memory`, and is recorded in `ai log`.
            find_tools: An `async` function that returns more tools. It is only called if the
                question is within the limits.

        Example:
            sage = Voice("!sage", "You are a sage.", knowledge=True, memory=4)
            answer = await bridge.ask(sage, chat)
            await chat.reply(Markdown(answer.text), *answer.footer)
        """
        if isinstance(question, Chat):
            chat, text, player = question, question.text, question.player
        elif isinstance(question, str):
            chat, text = None, question
        else:
            raise TypeError(
                "ask takes the persona first, and then the question as text or a Chat, as in "
                'bridge.ask("!ai", chat)'
            )
        if not text.strip():
            raise DeniedError("The question is empty. Type what you want to ask.")
        guarded_finder = partial(self._call, find_tools) if find_tools else None
        asked = Question(
            without_half_characters(text),
            player or player_who_pays(),
            chat,
            system=system,
            conversation=self._conversation_id(conversation, player, shared=shared),
            find_tools=self._tool_finder(tools, player or current_player(), guarded_finder),
            schema=None if shape is None else Schema(shape),
            params=checked_params(max_tokens, temperature),
            is_fresh=fresh,
            request_limits=self._own_limits(),
        )
        return ask(self._host, self._as_persona(persona), asked, waiting_for_bridge)

    def _as_persona(self, persona: str | Persona) -> Persona:
        """Look up a prefix, check a Voice, or put a function under this plugin's guard."""
        if isinstance(persona, str):
            return self._host.shared(Personas).find(persona)
        return self._guarded_voice(persona) if callable(persona) else self._checked(persona)

    def own_settings(self, kind: type[T]) -> T:
        """Return the plugin's section of the settings file, `[plugins.<name>]`, as a dataclass.

        Admins may write `dailyLimit` or `daily_limit`. An unknown key or a wrong type raises a
        ConfigError that names it, so the plugin does not load. `dbwapi config set
        plugins.<name>.<key> <value>` reloads only this plugin.

        Example:
            @dataclass
            class Options:
                daily_limit: int = 5


            options = bridge.own_settings(Options)
        """
        self._plugin.settings_kind = kind
        return read_section(self._host.config.settings, self._name, kind)

    def keep(self, name: str, make: Callable[[], T]) -> T:
        """Return a named object that survives reloads, but not restarts. `make` creates it once.

        Example:
            scores = bridge.keep("scores", dict)
        """
        if name not in self._plugin.kept:
            self._plugin.kept[name] = make()
        kept: T = self._plugin.kept[name]
        return kept

    def unhurried(self) -> contextlib.AbstractContextManager[None]:
        """Return a context manager inside which time does not count towards the timeout.

        Example:
            with bridge.unhurried(): await asyncio.sleep(0.1)
        """
        return waiting_for_bridge()

    async def tell(self, player: Player, *parts: Part) -> None:
        """Send a chat message to one player, even on the death screen.

        If the player or the server is away, the message is kept for ten minutes. The call does not
        wait for that.

        Example:
            await bridge.tell(player, "You have ", Span("3 coins", "gold"))
        """
        if not isinstance(player, Player):
            raise TypeError("tell needs a Player. Get one with await bridge.find_player(name)")
        await tell(self._host, player, Reply.ok(*parts))

    async def broadcast(self, *parts: Part) -> None:
        """Send a chat message to every player, with blocked words hidden.

        If the server is down, the message is kept for ten minutes, as with `tell`.

        Example:
            await bridge.broadcast("The hunt begins!")
        """
        await tell(self._host, None, Reply.ok(*parts))

    async def show_action_bar(self, player: Player, *parts: Part) -> None:
        """Show a short text above the hotbar for about three seconds, unless the server is busy.

        Example:
            await bridge.show_action_bar(player, "Thinking...")
        """
        with waiting_for_bridge():
            await self._host.game.show_action_bar(player, as_spans(parts))

    async def take_back(self, player: Player) -> None:
        """Delete the messages that are still waiting to be sent to this player.

        Example:
            await bridge.take_back(player)
        """
        self._host.game.outbox.take_back(player)
        await self._host.game.outbox.file.save()

    async def forget(self, player: Player, *, everything: bool = False) -> None:
        """Erase a player's conversations, waiting messages and logged questions.

        In a handler of that player's own line or event, it works as `!ai forget` does, because the
        line may be faked: public questions stay, and the bridge offers and handles `undo`. Anywhere
        else, or with `everything`, it also erases public questions, and there is no undo.

        Example:
            await bridge.forget(player, everything=True)
        """
        forgetting, asker = self._host.shared(Forgetting), current_asker()
        with waiting_for_bridge():
            if everything or not asker or asker.player_uuid != player.uuid:
                await forgetting.erase_everything(player)
                return
            prefix = self._prefix_for_undo(asker.source)
            can_undo = await forgetting.erase_with_undo(player, prefix)
            if can_undo and await self._host.game.roster.find(player.uuid):
                await self.tell(player, *erased_notice(prefix))

    def _prefix_for_undo(self, source: str) -> str:
        """Return the prefix of the trigger that is running, or else of another one, or ""."""
        if source in self._plugin.triggers:
            return self.as_typed(source)
        others = [*self._host.shared(Personas).by_prefix(), *self._plugin.triggers]
        return self.as_typed(others[0]) if others else ""

    def as_typed(self, prefix: str) -> str:
        """Return how players type a prefix on this server, such as `/ai` for `!ai`.

        Example:
            await chat.reply(f"Try {bridge.as_typed('!ai')}")
        """
        word = without_marks(prefix).lower()
        if self._host.game.has_slash_command(word):
            return f"/{word}"
        return self._host.game.chat_plugins.as_typed(prefix)

    def check_may_ask(self, player: Player | None = None) -> None:
        """Raise AiError, as `request_ai` would, if the AI is paused or the player is muted.

        Example:
            bridge.check_may_ask(player)
        """
        self._host.ai.gate.check(player.uuid if player else "")

    def star_out(self, spans: Sequence[Span]) -> list[Span]:
        """Return the spans with `blockedWords` hidden, as `broadcast` does by itself.

        Example:
            await chat.reply(*bridge.star_out([Span(chat.text)]))
        """
        return star_out(spans, self.settings.blocked_words)

    def set_language(self, player: Player, code: str) -> None:
        """Set the language in which the bridge speaks to a player from now on.

        Example:
            bridge.set_language(player, "ja")
        """
        if not (found := find_language(code)):
            raise ValueError(f'there is no language {code!r}. Use a code such as "en"')
        self._host.languages.pick(player.uuid, found)

    async def is_first_time(self, player: Player, occasion: str) -> bool:
        """Return True only once for each player and occasion, even across restarts.

        Example:
            if await bridge.is_first_time(player, "visit"): await chat.reply("Welcome!")
        """
        state = self._host.state
        section = f"occasions {self._name} {occasion}"
        async with self.keep("is_first_time", asyncio.Lock):
            if await asyncio.to_thread(state.get, section, player.uuid, bool):
                return False
            state.put(section, player.uuid, True)
        await state.flush()
        return True

    @property
    def trusts_names(self) -> bool:
        """Whether a name proves who a player is.

        It is False with `online-mode=false`, unless `trustOfflineOps` is turned on.

        Example:
            if not bridge.trusts_names: raise DeniedError("The bank is closed.")
        """
        return self._host.game.trusts_names

    @property
    def ops_see_commands(self) -> bool:
        """Whether the server tells its ops about the commands that the bridge runs.

        Example:
            if not bridge.ops_see_commands: await bridge.run_command("save-all")
        """
        return self._host.game.properties.broadcasts_rcon

    async def run_command(self, command: str, *, vanilla: bool = False) -> str:
        """Run a server command once, with full rights, and return its reply or raise RconError.

        **Never put text from a player or a model in a command.** `vanilla=True` runs the game's own
        command, also after `execute ... run`, where a server plugin has replaced it. Paper may cut
        a long reply. A UUID does not find a player who is on the death screen.

        Example:
            await bridge.run_command("weather clear", vanilla=True)
        """
        game, command = self._host.game, command.removeprefix("/")
        with waiting_for_bridge():
            if vanilla and await game.command_namespace():
                command = server_commands.with_namespace(command, is_paper=game.kind.is_paper)
            return await game.rcon.run(command)

    async def player_data(self, player: Player, path: str) -> Any:
        """Return the whole value at an NBT path of a player, or None if there is none.

        It raises RconError if the server's reply is not understood.

        Example:
            x, y, z = await bridge.player_data(player, "Pos")
        """
        with waiting_for_bridge():
            return await self._host.game.player_data(player, path)

    async def inventory(self, player: Player, *, with_armor: bool = False) -> dict[str, int]:
        """Count a player's items by id. `with_armor` also counts what they wear.

        It raises DeniedError if the player is not online.

        Example:
            sticks = (await bridge.inventory(player)).get("minecraft:stick", 0)
        """
        with waiting_for_bridge():
            return dict(await read_inventory(self._host, player, with_armor=with_armor))

    async def is_on_team(self, player: Player, team: str) -> bool:
        """Return whether the player is on this scoreboard team.

        Example:
            is_red = await bridge.is_on_team(player, "red")
        """
        return await self._run(server_commands.belongs_to(player.uuid, "team", team))

    async def has_tag(self, player: Player, tag: str) -> bool:
        """Return whether the player has this tag, as given by `/tag`.

        Example:
            is_vip = await bridge.has_tag(player, "vip")
        """
        return await self._run(server_commands.belongs_to(player.uuid, "tag", tag))

    async def time_of_day(self) -> int:
        """Return the ticks since sunrise in the overworld, from 0 to 23,999.

        Example:
            await chat.reply(clock_time(await bridge.time_of_day()))
        """
        with waiting_for_bridge():
            return await self._host.game.time_of_day()

    async def weather(self) -> queries.Weather:
        """Return the overworld's weather: `clear`, `rain` or `thunderstorm`.

        Example:
            is_dry = await bridge.weather() == "clear"
        """
        with waiting_for_bridge():
            return await queries.weather(self._host.game.runner)

    async def look_up(self, question: str, player: Player | None = None, before: str = "") -> Facts:
        """Return the Facts that the assistant would have for a question.

        With a player, "what is this for?" is about the item in their hand. `before` is their
        previous question, which a follow-up may refer to. For a muted player, it searches by words
        only.

        Example:
            facts = await bridge.look_up(chat.text, player)
        """
        knowledge = self._host.shared(Knowledge)
        with waiting_for_bridge():
            asker = await find_asker(self._host, question, player)
            payer = player or player_who_pays()
            is_refused = self._host.ai.gate.refusal(payer.uuid if payer else "")
            return await knowledge.look_up(question, before, asker, by_meaning=not is_refused)

    async def plan(self, item: str, count: int = 1, player: Player | None = None) -> CraftingPlan:
        """Return a CraftingPlan for an item's id or name, using what the player carries.

        It waits until the server's files are indexed. It raises DeniedError if the item is unknown
        or unclear, the count is out of range, or the player is not online.

        Example:
            plan = await bridge.plan("stick", 4, player)
        """
        if not (isinstance(item, str) and type(count) is int and isinstance(player, Player | None)):
            raise TypeError("plan takes an item's id or name, a whole number, and a Player or None")
        with waiting_for_bridge():
            return await self._host.shared(Knowledge).plan(item, count, player, report)

    async def online_players(self) -> list[Player]:
        """Return everyone who is online, including vanished players.

        It raises RconError if the server does not name them all.

        Example:
            names = [each.name for each in await bridge.online_players()]
        """
        roster = self._host.game.roster
        with waiting_for_bridge():
            online = await roster.refresh()
        if problem := roster.problem():
            raise RconError(problem)
        return list(online.values())

    async def find_player(self, name_or_uuid: str) -> Player:
        """Return a Player who is or has been on the server.

        An unknown name raises DeniedError. An unknown UUID gives a Player with that UUID as its
        name.

        Example:
            steve = await bridge.find_player("Steve")
        """
        return await self._host.game.find_player(name_or_uuid)

    async def op_level(self, player: Player) -> int:
        """Return the player's op level from `ops.json`, or 0 if they are not an op.

        Example:
            is_op = await bridge.op_level(player) > 0
        """
        return await self._host.game.op_level(player)

    async def confirm(
        self, player: Player, what: str, work: Callable[[], Awaitable[object]]
    ) -> None:
        """Show the player a one-time code, and call `work` only if they send it back.

        The player then sees what `work` returns, or "Done." A chat line can be faked, so use this
        before you trust who spoke.

        Example:
            await bridge.confirm(player, "Reset your gold", player_db.of(player.uuid).clear)
        """
        if not callable(work):
            raise TypeError("confirm takes the function itself, so leave out the () after its name")
        await self._host.permissions.check_is_present(player)

        async def confirmed() -> Reply:
            loaded = [plugin.name for plugin in self._registry.in_force if plugin.is_loaded]
            if self._name not in loaded:
                raise DeniedError(
                    "Nothing was done, because the plugin that sent you this code is no longer "
                    "running."
                )
            await self._host.permissions.check_is_present(player)
            return as_reply(await self._call(work, asker=self._asker(player)))

        sender = Sender(Channel.SLASH if self._host.game.is_bukkit else Channel.CHAT, player)
        await tell(self._host, player, self._host.commands.ask_to_confirm(sender, what, confirmed))

    def audit(self, text: str) -> None:
        """Add a line to the record of changes, `.aidbwapi/audit.log`.

        Example:
            bridge.audit(f"{player.name} left the guild.")
        """
        self._host.audit.record(text)

    def private_folder(self) -> Path:
        """Return a folder for this plugin's files, outside the world and closed to other users.

        Example:
            files = list(bridge.private_folder().iterdir())
        """
        folder = self._host.paths.private / "plugins" / self._name
        make_folder(folder)
        return folder

    def private_file(self, name: str) -> Path:
        """Return the path of a file in `private_folder()`, and create the file if it is missing.

        It belongs to the server's account, even under `sudo`.

        Example:
            bridge.private_file("winner.txt").write_text(player.name)
        """
        path = self.private_folder() / name
        if not path.exists():
            write_atomic(path, b"", private=True)
        return path

    async def _run(self, command: server_commands.Command[T]) -> T:
        """Run one of the bridge's own server commands, and return its parsed reply."""
        with waiting_for_bridge():
            return await self._host.game.runner.run(command)
