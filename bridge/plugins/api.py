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
    """The whole plugin API: asking the AI, the store, the game and its events."""

    def __init__(self, host: Host, plugin: Plugin, registry: Registry) -> None:
        super().__init__(host, plugin, registry)
        self.log = logging.getLogger(f"bridge.plugins.{plugin.name}")
        """Writes to the daemon's output."""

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
        """Ask a persona a question. Await the Answer, or iterate it to stream the text.

        persona:    a trigger's prefix, a Voice, or an `async` function from a player to a Voice.
        question:   text, or a Chat, whose question then goes in `ai log`.
        find_tools: an `async` function that returns more tools. It runs only within the limits.

        The other options mean what they do in `request_ai`.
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
        """Return the settings file's `[plugins.<name>]` as this dataclass. Raises ConfigError."""
        self._plugin.settings_kind = kind
        return read_section(self._host.config.settings, self._name, kind)

    def keep(self, name: str, make: Callable[[], T]) -> T:
        """Return a named object that survives reloads, but not restarts. `make` creates it once."""
        if name not in self._plugin.kept:
            self._plugin.kept[name] = make()
        kept: T = self._plugin.kept[name]
        return kept

    def unhurried(self) -> contextlib.AbstractContextManager[None]:
        """Return a context manager inside which time does not count towards the time-out."""
        return waiting_for_bridge()

    async def tell(self, player: Player, *parts: Part) -> None:
        """Send a chat message to one player. It waits for them if they are away."""
        if not isinstance(player, Player):
            raise TypeError("tell needs a Player. Get one with await bridge.find_player(name)")
        await tell(self._host, player, Reply.ok(*parts))

    async def broadcast(self, *parts: Part) -> None:
        """Send a chat message to every player, with blocked words hidden."""
        await tell(self._host, None, Reply.ok(*parts))

    async def show_action_bar(self, player: Player, *parts: Part) -> None:
        """Show a short text above the hotbar, for about three seconds, if the server has time."""
        with waiting_for_bridge():
            await self._host.game.show_action_bar(player, as_spans(parts))

    async def take_back(self, player: Player) -> None:
        """Erase the messages that are still waiting for this player."""
        self._host.game.outbox.take_back(player)
        await self._host.game.outbox.file.save()

    async def forget(self, player: Player, *, everything: bool = False) -> None:
        """Erase a player's conversations, waiting messages, and part of the question log.

        In a handler of that player's own line or event, this does what `Chat.forget` does, since
        the line may be faked. Anywhere else, or with `everything`, it erases their public questions
        too, with no undo.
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
        """Return how to type a trigger's prefix here, such as `/ai` where that is set up."""
        word = without_marks(prefix).lower()
        if self._host.game.has_slash_command(word):
            return f"/{word}"
        return self._host.game.chat_plugins.as_typed(prefix)

    def check_may_ask(self, player: Player | None = None) -> None:
        """Raise AiError, as `request_ai` would, if the AI is paused or the player is muted."""
        self._host.ai.gate.check(player.uuid if player else "")

    def star_out(self, spans: Sequence[Span]) -> list[Span]:
        """Hide `blockedWords` in some text. Public messages get this automatically."""
        return star_out(spans, self.settings.blocked_words)

    def set_language(self, player: Player, code: str) -> None:
        """Set the language in which the bridge speaks to a player from now on."""
        if not (found := find_language(code)):
            raise ValueError(f'there is no language {code!r}. Use a code such as "en"')
        self._host.languages.pick(player.uuid, found)

    async def is_first_time(self, player: Player, occasion: str) -> bool:
        """Return True once for each player and occasion, across restarts."""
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
        """Whether a name proves who a player is. With `online-mode=false` it does not.

        `trustOfflineOps` makes this true anyway.
        """
        return self._host.game.trusts_names

    @property
    def ops_see_commands(self) -> bool:
        """Whether the server tells its ops of each command that changes or shows something."""
        return self._host.game.properties.broadcasts_rcon

    async def run_command(self, command: str, *, vanilla: bool = False) -> str:
        """Run a server command with full rights, once, and return its reply. Raises RconError.

        `vanilla` gets past a Paper or Spigot plugin that has taken over the game's command.
        Never put text from a player or a model in a command.
        """
        game, command = self._host.game, command.removeprefix("/")
        with waiting_for_bridge():
            if vanilla and await game.command_namespace():
                command = server_commands.with_namespace(command, is_paper=game.kind.is_paper)
            return await game.rcon.run(command)

    async def player_data(self, player: Player, path: str) -> Any:
        """Return the player's NBT at a path such as `Pos`, as plain values, or else None."""
        with waiting_for_bridge():
            return await self._host.game.player_data(player, path)

    async def inventory(self, player: Player, *, with_armor: bool = False) -> dict[str, int]:
        """Count a player's items by id. Raises DeniedError if they are not online."""
        with waiting_for_bridge():
            return dict(await read_inventory(self._host, player, with_armor=with_armor))

    async def is_on_team(self, player: Player, team: str) -> bool:
        """Ask the server whether the player is on this scoreboard team."""
        return await self._run(server_commands.belongs_to(player.uuid, "team", team))

    async def has_tag(self, player: Player, tag: str) -> bool:
        """Ask the server whether the player has this tag, as `/tag` gives it."""
        return await self._run(server_commands.belongs_to(player.uuid, "tag", tag))

    async def time_of_day(self) -> int:
        """Return the ticks since sunrise in the overworld, from 0 to 23,999."""
        with waiting_for_bridge():
            return await self._host.game.time_of_day()

    async def weather(self) -> queries.Weather:
        """Return "clear", "rain" or "thunderstorm", for the overworld."""
        with waiting_for_bridge():
            return await queries.weather(self._host.game.runner)

    async def look_up(self, question: str, player: Player | None = None, before: str = "") -> Facts:
        """Find what the admin's notes and the server's files say about a question.

        With a player, "what is this for?" is about the item in their hand. `before` is their last
        question, which a bare follow-up is about.
        """
        knowledge = self._host.shared(Knowledge)
        with waiting_for_bridge():
            asker = await find_asker(self._host, question, player)
            payer = player or player_who_pays()
            is_refused = self._host.ai.gate.refusal(payer.uuid if payer else "")
            return await knowledge.look_up(question, before, asker, by_meaning=not is_refused)

    async def plan(self, item: str, count: int = 1, player: Player | None = None) -> CraftingPlan:
        """Work out the materials and the steps for new items, less what the player carries.

        `item` is an id or a name. Raises DeniedError if it is not clear which item that is, if the
        count is out of range, or if the player is not online.
        """
        if not (isinstance(item, str) and type(count) is int and isinstance(player, Player | None)):
            raise TypeError("plan takes an item's id or name, a whole number, and a Player or None")
        with waiting_for_bridge():
            return await self._host.shared(Knowledge).plan(item, count, player, report)

    async def online_players(self) -> list[Player]:
        """Return everyone who is online. Raises RconError if the server does not name them all."""
        roster = self._host.game.roster
        with waiting_for_bridge():
            online = await roster.refresh()
        if problem := roster.problem():
            raise RconError(problem)
        return list(online.values())

    async def find_player(self, name_or_uuid: str) -> Player:
        """Find someone who is or has been on the server, or raise DeniedError."""
        return await self._host.game.find_player(name_or_uuid)

    async def op_level(self, player: Player) -> int:
        """Return the player's op level from `ops.json`, which is 0 if they are no op."""
        return await self._host.game.op_level(player)

    async def confirm(
        self, player: Player, what: str, work: Callable[[], Awaitable[object]]
    ) -> None:
        """Show the player a one-time code, and do the work only if they send it back.

        A chat line can be faked, so use this before acting on the strength of who spoke.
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
        """Add a line to the record of changes, `.aidbwapi/audit.log`."""
        self._host.audit.record(text)

    def private_folder(self) -> Path:
        """Return a folder for this plugin's own files, outside the world and for its owner only."""
        folder = self._host.paths.private / "plugins" / self._name
        make_folder(folder)
        return folder

    def private_file(self, name: str) -> Path:
        """Return the path of a file in `private_folder()`, creating it if it is missing.

        It belongs to the server's account even under `sudo`.
        """
        path = self.private_folder() / name
        if not path.exists():
            write_atomic(path, b"", private=True)
        return path

    async def _run(self, command: server_commands.Command[T]) -> T:
        """Run one of the bridge's own server commands, and return its parsed reply."""
        with waiting_for_bridge():
            return await self._host.game.runner.run(command)
