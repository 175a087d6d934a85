"""The part of the plugin API that needs no server: AI requests, limits and the store."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypedDict, TypeVar, Unpack, overload

from bridge.ai.messages import Message
from bridge.ai.schemas import Schema
from bridge.ai.tools import Tool
from bridge.common.errors import StoreError
from bridge.common.i18n import N_, did_you_mean
from bridge.common.player import Player
from bridge.common.tasks import report
from bridge.config.settings import Settings
from bridge.conversations.ask import ask
from bridge.conversations.memory import Memory
from bridge.conversations.personas import Voice
from bridge.conversations.question import ConversationId, FindTools, Question
from bridge.host import Host
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Account, Asker, Limit, Tally
from bridge.plugins.arguments import checked_messages, checked_params, checked_voice
from bridge.plugins.callbacks import Callbacks
from bridge.plugins.function_tool import FunctionTool
from bridge.plugins.guard import current_asker, current_player, player_who_pays, waiting_for_bridge
from bridge.plugins.turns import outside_plugins_turn
from bridge.store.category import Category
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)

T = TypeVar("T")
Prompt = str | Sequence[Message]
Tools = Sequence[Tool | Callable[..., object]]
FindAnyTools = Callable[[], Awaitable[Tools]]

_PLUGINS_DAY = N_(
    "This plugin has reached its daily limit of AI requests. An admin can raise the setting "
    "pluginDailyLimit."
)
_PLUGINS_MINUTE = N_(
    "This plugin has sent too many AI requests in one minute. Wait a little, or ask an admin to "
    "raise the setting pluginMinuteLimit."
)


class _Options(TypedDict, total=False):
    """The options of `request_ai`, for its overloads."""

    system: str | None
    optional_text: Sequence[str]
    model: str | Sequence[str] | None
    failover: bool
    tools: Tools
    max_tokens: int | None
    temperature: float | None
    conversation: str | None
    shared: bool
    player: Player | None
    fresh: bool
    on_turn: Callable[[], object] | None
    on_wait: Callable[[bool], object] | None
    on_text: Callable[[str], bool] | None
    on_cut: Callable[[], object] | None
    reservation: Reservation | None


@outside_plugins_turn
class Services:
    """The part of the API that needs no server: `request_ai`, the limits and the store.

    `open_bridge` gives this, and Bridge extends it.

    Example:
        assert isinstance(bridge, Services)
    """

    def __init__(self, host: Host, name: str, *, is_limited: bool) -> None:
        self._host = host
        self._is_limited = is_limited
        self._name = name
        self.folder = host.paths.root
        """The server's folder. For a remote server, it is the bridge's own folder.

        Example:
            notes = bridge.folder / "notes.txt"
        """
        self.config_folder = host.paths.config
        """The folder that holds the settings file.

        Example:
            riddles = bridge.config_folder / "riddles.txt"
        """

    @property
    def settings(self) -> Settings:
        """The bridge's current settings, with their names in snake case.

        Read this each time that you need it, because a change does not reload your plugin.

        Example:
            seconds = bridge.settings.request_timeout_seconds
        """
        return self._host.config.settings

    def register_category(
        self, name: str, *, private: bool = False, in_world: bool = True
    ) -> Category:
        """Return a category, which is a named part of the store. It is created if it is new.

        Ops can read and change its values in the game with `db get`, `db set` and `db delete`.

        Args:
            name: The category's name, in letters, digits, `_` and `-`.
            private: Whether players' values are out of reach of those commands in the game.
            in_world: False keeps players' files in `.aidbwapi/store/`, and not in the world. Any
                such file in the world is moved there, or deleted if that player already has one
                there.

        Example:
            guild = bridge.register_category("guild")
            guild.global_db.set("motto", "Dig deep")
            guild.player_db.set(player.uuid, "rank", 2)
        """
        if str(name).casefold().startswith(PACK_PREFIX):
            raise StoreError(
                "Category names that start with {prefix} are reserved for datapacks. Choose "
                "another name.",
                prefix=PACK_PREFIX,
            )
        category = self._host.store.register(name)
        self._use_category(category)
        category.is_private |= private
        if not in_world:
            self._host.store.keep_outside_world(category, self._host.paths.private_store)
        return category

    @property
    def has_models(self) -> bool:
        """Whether any chat model is set up.

        Example:
            if not bridge.has_models: bridge.log.warning("No model is set up.")
        """
        return bool(self._host.config.chat_models)

    def usage_today(self, source: str, player: Player | None = None) -> Tally:
        """Return today's Tally for a trigger's prefix, for one player or for everyone.

        Example:
            songs = bridge.usage_today("!bard", player).requests
        """
        return self._host.ledger.today(Account(source, player.uuid if player else ""))

    def reserve(self, *limits: Limit) -> AbstractContextManager[Reservation]:
        """Hold a place under each limit during a `with` block, or raise LimitError.

        Pass the reservation to `request_ai`. Only an answer uses the place up, so an outage costs
        nothing. The counts survive restarts.

        Example:
            own = Account("!bard", player.uuid)
            daily, cooldown = Limit(own, 20), Limit(own, 1, seconds=10)
            with bridge.reserve(daily, cooldown) as place:
                song = await bridge.request_ai("Sing", reservation=place)
        """
        return self._host.ledger.reserve(current_asker() or Asker(self._name), limits)

    async def spend(self, *limits: Limit) -> None:
        """Count one use of anything else, or raise LimitError. The count survives restarts.

        Do not name the account after a trigger's prefix, because each of that trigger's answers is
        already counted there.

        Example:
            await bridge.spend(Limit(Account("gifts", player.uuid), 3))
        """
        self._host.ledger.spend(limits)
        await self._host.state.flush()

    @overload
    async def request_ai(
        self, prompt: Prompt, *, shape: None = None, **options: Unpack[_Options]
    ) -> str: ...

    @overload
    async def request_ai(
        self, prompt: Prompt, *, shape: type[T], **options: Unpack[_Options]
    ) -> T: ...

    @overload
    async def request_ai(
        self, prompt: Prompt, *, shape: object, **options: Unpack[_Options]
    ) -> Any: ...

    async def request_ai(
        self,
        prompt: Prompt,
        *,
        shape: object = None,
        system: str | None = None,
        optional_text: Sequence[str] = (),
        model: str | Sequence[str] | None = None,
        failover: bool = True,
        tools: Tools = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
        conversation: str | None = None,
        shared: bool = False,
        player: Player | None = None,
        fresh: bool = False,
        on_turn: Callable[[], object] | None = None,
        on_wait: Callable[[bool], object] | None = None,
        on_text: Callable[[str], bool] | None = None,
        on_cut: Callable[[], object] | None = None,
        reservation: Reservation | None = None,
    ) -> Any:
        """Send your own prompt to the AI, with failover, and return the answer's text.

        It raises AiError if no answer comes. In a trigger you need not catch that, because the
        player is told. The four `on_` options must be quick, plain functions. To await something in
        them, use `spawn`.

        Args:
            prompt: Text, or a list of messages. If a model has no room for them all, the oldest
                messages before the user's last one are left out.
            shape: A type such as a dataclass or `list[str]`, a dict of Fields, or a JSON Schema.
                The answer is checked, asked for up to 3 times, and returned as that type. No tool
                is run again for a retry. If no answer fits, ShapeError is raised.
            system: The system prompt. It is sent as it is, so `{player}` is not filled in.
            optional_text: Passages of the system prompt or the question, most useful first, that
                may be left out for a model with a small context. `facts.optional_text` is such a
                list.
            model: One or more models to try first, as `keyname.model` or by name alone. A model
                that is not set up is skipped, with a warning.
            failover: False tries only those models. If none of them is set up, the error names
                them.
            tools: Functions or Tools that the model may call. A model that cannot call tools
                answers without them.
            max_tokens: The length limit for the answer. A model's own `params` override it.
            temperature: How varied the answer is, from 0 to 2. A model's own `params` override it.
            conversation: A name under which the bridge keeps the latest questions and answers,
                across restarts, and sends them with the prompt. The prompt must be text. Outside a
                handler for a player, as in `every` or `spawn`, also pass `player` or `shared`. If
                the conversation is erased meanwhile, ErasedError is raised.
            shared: True gives all players one conversation. Otherwise each player has their own,
                which `!ai forget` erases.
            player: The player whose conversation and usage this is, and whom a tool gets. By
                default it is the player whose line or event is being handled.
            fresh: True asks for a separate answer. Otherwise identical requests that wait at the
                same time share one.
            on_turn: Called when the wait in the queue ends.
            on_wait: Called with True when a wait for a busy or failing model starts, and with False
                when it ends.
            on_text: Called repeatedly with all the text so far. Return True once you have shown any
                of it, so that no other model takes over. The text starts again after a tool call or
                a failover, and its end may only be in the result.
            on_cut: Called if the returned text was cut off. Without it, a warning is logged.
            reservation: A place under your own limits, from `reserve`.

        Example:
            song = await bridge.request_ai("Sing about bees.", system="You are a bard.")
            mobs = await bridge.request_ai("Name three mobs.", shape=list[str])
        """
        if any(map(inspect.iscoroutinefunction, (on_wait, on_text, on_cut))):
            raise TypeError(
                "on_wait, on_text and on_cut must be plain functions, not async. To await "
                "something in them, use bridge.spawn"
            )
        if conversation is not None and not isinstance(prompt, str):
            raise TypeError(
                "with a conversation, the prompt must be text, because the bridge adds the earlier "
                "messages itself"
            )
        messages = checked_messages(prompt)
        voice = self._plain_voice(model, failover=failover)
        question = Question(
            messages[0]["content"] if isinstance(prompt, str) else "",
            player or player_who_pays(),
            messages=messages,
            system=system or "",
            conversation=self._conversation_id(conversation, player, shared=shared),
            find_tools=self._tool_finder(tools, player or current_player()),
            schema=None if shape is None else Schema(shape),
            params=checked_params(max_tokens, temperature),
            optional_text=optional_text,
            is_fresh=fresh,
            request_limits=self._own_limits(),
            reservation=reservation,
        )
        answer = ask(self._host, voice, question, waiting_for_bridge)
        callbacks = Callbacks(self._report, on_turn=on_turn, on_wait=on_wait, on_text=on_text)

        async def follow() -> None:
            await callbacks.follow(answer)
            if shape is None and answer.is_cut and on_cut:
                on_cut()
            elif shape is None and answer.is_cut:
                log.warning("The answer of %s to %s was cut off.", answer.model, self._name)

        await self._in_turn(follow())
        return answer.text if shape is None else answer.value

    async def end_conversation(
        self, name: str, *, shared: bool = False, player: Player | None = None
    ) -> None:
        """Erase the conversation that `request_ai` has kept under this name.

        Example:
            await bridge.end_conversation("story")
        """
        with waiting_for_bridge():
            await self.memory.end(self._owner_uuid(player, shared=shared), self._key_of(name))

    @property
    def memory(self) -> Memory:
        """The Memory, which holds all conversations and unread pages.

        Example:
            await bridge.memory.end(player.uuid, "diary")
        """
        return self._host.shared(Memory)

    def _conversation_id(
        self, name: str | None, player: Player | None, *, shared: bool
    ) -> ConversationId | None:
        """Return the id of this plugin's conversation of that name, if a name is given.

        It belongs to its player unless it is `shared`. By default, a player's words therefore
        reach nobody else's answer, and `forget` can erase them.
        """
        if name is None:
            return None
        owner_uuid = self._owner_uuid(player, shared=shared)
        return ConversationId(owner_uuid, self._key_of(name), waits_for_disk=True)

    def _key_of(self, conversation: str) -> str:
        """Return the key under which a conversation of this plugin's is stored."""
        return f"plugin:{self._name}:{conversation}"

    def _owner_uuid(self, player: Player | None, *, shared: bool) -> str:
        """Return the UUID of the player whose conversation it is, or "" if it is shared.

        By default it is one player's, so that their words reach nobody else and can be erased.
        """
        if shared:
            return ""
        if owner := player or current_player():
            return owner.uuid
        raise TypeError(
            "this code is not handling a player, so say whose conversation it is: pass player= or "
            "shared=True"
        )

    def _plain_voice(self, model: str | Sequence[str] | None, *, failover: bool) -> Voice:
        """Return a voice with these models, and with no prompt or knowledge of its own."""
        names = [model] if isinstance(model, str) else [*(model or ())]
        asker = current_asker() or Asker(self._name)
        return self._checked(Voice(asker.source, models=names, failover=failover))

    def _checked(self, voice: Voice) -> Voice:
        """Check a plugin's voice, warn of any model that is not set up, and return it."""
        voice, config = checked_voice(voice), self._host.config
        for name in voice.models:
            if not config.find_models(name):
                hint = did_you_mean(name, config.models, "model list")
                log.warning(
                    "%s asks for the model %s, which is not set up. %s", self._name, name, hint
                )
        return voice

    def _tool_finder(
        self, tools: Tools, asker: Player | None, find_more: FindAnyTools | None = None
    ) -> FindTools:
        """Return a function that gives the tools, each under this plugin's guard.

        The list is checked now, so that a mistake in it is raised at the plugin's own line.
        """

        def prepare(found: Tools) -> list[Tool]:
            if callable(found):
                raise TypeError("tools must be a list, as in tools=[get_balance]")
            return [self._guarded(_as_tool(tool, asker)) for tool in found]

        async def find() -> list[Tool]:
            return listed + prepare(await find_more()) if find_more else listed

        listed = prepare(tools)
        return find

    def _own_limits(self) -> list[Limit]:
        """Return the limits on this plugin's requests, for the day and for the minute."""
        if not self._is_limited:
            return []
        account, settings = Account(f"plugin:{self._name}"), self.settings
        return [
            Limit(account, settings.plugin_daily_limit, _PLUGINS_DAY),
            Limit(account, settings.plugin_minute_limit, _PLUGINS_MINUTE, 60),
        ]

    def _use_category(self, category: Category) -> None:
        """Do nothing. A plugin's API takes turns with other plugins that use the category."""

    async def _in_turn(self, work: Coroutine[Any, Any, object]) -> None:
        """Await work that calls callbacks. A plugin's API does so in the plugin's turn."""
        await work

    def _report(self, error: Exception) -> None:
        """Log the failure of a callback. A plugin's API names its file and line too."""
        report(error)

    def _guarded(self, tool: Tool) -> Tool:
        """Return the tool as it is. A plugin's API adds a time limit, and reports failures."""
        return tool


def _as_tool(tool: Tool | Callable[..., object], asker: Player | None) -> Tool:
    """Return a Tool as it is, or make one of a function."""
    return tool if isinstance(tool, Tool) else FunctionTool(tool).for_asker(asker)
