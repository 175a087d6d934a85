"""AI and the store: the part of the API that needs no server."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypedDict, TypeVar, Unpack, overload

from bridge.ai.conversation import Conversation, with_system
from bridge.ai.messages import Answer, Message, Observer
from bridge.ai.schemas import Schema
from bridge.ai.tools import Tool, as_text
from bridge.common.errors import AiError, AiErrorKind, StoreError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.player import Player
from bridge.config.settings import Settings
from bridge.host import Host
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Account, Asker, Limit, Tally
from bridge.plugins.function_tool import FunctionTool
from bridge.plugins.guard import current_asker, current_player, waiting_for_bridge
from bridge.plugins.memory import Memory
from bridge.store.category import Category
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)

T = TypeVar("T")
Prompt = str | Sequence[Message]

_PLUGINS_DAY = N_("This plugin has used up its day. Ask less often, or raise pluginDailyLimit.")
_PLUGINS_MINUTE = N_("This plugin asks too fast. Ask less often, or raise pluginMinuteLimit.")


class _Options(TypedDict, total=False):
    system: str | None
    optional_text: Sequence[str]
    model: str | Sequence[str] | None
    failover: bool
    tools: Sequence[Tool | Callable[..., object]]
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


class Services:
    def __init__(self, host: Host, name: str, *, is_limited: bool) -> None:
        self._host = host
        self._is_limited = is_limited
        self._name = name
        self.folder = host.paths.root
        """The server folder."""
        self.config_folder = host.paths.config

    @property
    def settings(self) -> Settings:
        """The settings in force, with `requestTimeoutSeconds` as `request_timeout_seconds`."""
        return self._host.config.settings

    def register_category(
        self, name: str, *, private: bool = False, in_world: bool = True
    ) -> Category:
        """Return the category, which need not be new. If it is private, not even an op can read
        its players' values from the game. Unless `in_world`, those are kept in `.aidbwapi/`."""
        if str(name).casefold().startswith(PACK_PREFIX):
            raise StoreError(
                "Names that start with {prefix} are datapacks'. Choose another.", prefix=PACK_PREFIX
            )
        category = self._host.store.register(name)
        category.is_private |= private
        if not in_world:
            self._host.store.keep_outside_world(category, self._host.paths.private_store)
        return category

    @property
    def has_models(self) -> bool:
        return bool(self._host.config.chat_models)

    def has_model(self, name: str) -> bool:
        return bool(self._host.config.find_models(name))

    def usage_today(self, source: str, player: Player | None = None) -> Tally:
        """Return a trigger's requests and tokens, by its prefix: one player's, or everyone's."""
        return self._host.ledger.today(Account(source, player.uuid if player else ""))

    def reserve(self, *limits: Limit) -> AbstractContextManager[Reservation]:
        """Hold a place under each limit for a `with` block, or raise LimitError. Give it to
        `request_ai`: only an answer then uses the place up."""
        return self._host.ledger.reserve(current_asker() or Asker(self._name), limits)

    async def spend(self, *limits: Limit) -> None:
        """Count one use of something, on disk, or raise LimitError."""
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
        tools: Sequence[Tool | Callable[..., object]] = (),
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
        """Ask the AI, with failover, and return its text. Raises AiError.

        prompt:  text, or messages in OpenAI's format.
        shape:   a type, such as a dataclass, or a JSON Schema. The answer is checked against it,
                 asked for again if it does not fit, and returned as that type.
        optional_text: passages of the system prompt or the question that may be left out for a
                 model with a small context, the most useful first.
        model:   one or more to try first, as `gemini.gemini-flash-latest`, or by name alone.
        failover: False to try no other model than those.
        tools:   what the model may call. A model that cannot call tools answers without them.
        conversation: a name under which the bridge keeps what was said, and sends it along. Each
                 player has their own, unless it is `shared`.
        player:  whom it is for, if not the player whose line or event is being handled.
        fresh:   True for an answer that an identical request does not share.
        on_turn: called when the request's wait in the queue ends.
        on_wait: gets True when a wait for a busy or failing model starts, and False at its end.
        on_text: gets all that is written so far. Return True once you have shown any of it.
        on_cut:  called if the text that is returned stops short of its end.
        """
        messages, params = _as_messages(prompt), _params(max_tokens, temperature)
        models = self._model_ids([model] if isinstance(model, str) else model or ())
        offered = [self._guarded(_as_tool(tool, player or current_player())) for tool in tools]
        if any(map(inspect.iscoroutinefunction, (on_wait, on_text, on_cut))):
            raise TypeError(
                "on_wait, on_text and on_cut are plain functions. To await, spawn a task"
            )
        if conversation is not None and not isinstance(prompt, str):
            raise TypeError("with a conversation, the prompt is text: the bridge adds the rest")
        on_turn, on_wait, on_text = map(self._guarded_callback, (on_turn, on_wait, on_text))
        reader = (lambda _model, text: on_text(text)) if on_text and shape is None else None
        asker = current_asker() or Asker(self._name)
        asker = Asker(asker.source, player.uuid, player.name) if player else asker

        async def ask(earlier: Sequence[Message]) -> Any:
            rounds = Conversation(
                self._host.ai,
                reservation or own,
                with_system([*earlier, *messages], system),
                models,
                offered,
                Observer(on_turn, on_wait, reader),
                self._own_limits(),
                failover,
                params,
                fresh,
                optional_text,
            )
            if shape is None:
                return self._text_of(await rounds.text(), on_cut)
            return await rounds.structured(Schema(shape))

        with self._host.ledger.reserve(asker) as own, waiting_for_bridge():
            if conversation is None:
                return await ask(())
            history = await self.memory.recall(*self._place(conversation, player, shared=shared))
            result = await history.unless_erased(ask(history.messages))
            await self.memory.remember(history, messages[0]["content"], as_text(result), None)
            return result

    async def end_conversation(
        self, name: str, *, shared: bool = False, player: Player | None = None
    ) -> None:
        """Erase what `request_ai` has kept under this name."""
        with waiting_for_bridge():
            await self.memory.end(*self._place(name, player, shared=shared))

    @property
    def memory(self) -> Memory:
        """The conversations and unread pages themselves, as the assistant uses them."""
        return self._host.shared(Memory)

    def _place(self, conversation: str, player: Player | None, *, shared: bool) -> tuple[str, str]:
        key = f"plugin:{self._name}:{conversation}"
        if shared:
            return "", key
        if owner := player or current_player():
            return owner.uuid, key
        raise TypeError("say whose conversation it is: give player=, or shared=True")

    def _text_of(self, answer: Answer, on_cut: Callable[[], object] | None) -> str:
        if answer.is_cut_short and on_cut:
            on_cut()
        elif answer.is_cut_short:
            log.warning("The answer of %s to %s was cut off.", answer.model, self._name)
        return answer.text

    def _own_limits(self) -> list[Limit]:
        if not self._is_limited:
            return []
        account, settings = Account(f"plugin:{self._name}"), self.settings
        return [
            Limit(account, settings.plugin_daily_limit, _PLUGINS_DAY),
            Limit(account, settings.plugin_minute_limit, _PLUGINS_MINUTE, 60),
        ]

    def _guarded_callback(self, callback: Callable[..., Any] | None) -> Callable[..., Any] | None:
        return callback

    def _guarded(self, tool: Tool) -> Tool:
        return tool

    def _model_ids(self, names: Sequence[str]) -> list[str]:
        config, ids = self._host.config, []
        for name in names:
            if not (found := config.find_models(name)):
                hint = did_you_mean(name, config.models, "model list")
                log.warning("%s prefers %s, which is not a model. %s", self._name, name, hint)
            ids += [model.id for model in found]
        return ids


def _params(max_tokens: int | None, temperature: float | None) -> dict[str, Any]:
    if max_tokens is not None and not (type(max_tokens) is int and max_tokens > 0):
        raise ValueError("max_tokens is a whole number from 1 up")
    if temperature is not None and not 0 <= temperature <= 2:
        raise ValueError("temperature is a number from 0 to 2")
    given = {"max_tokens": max_tokens, "temperature": temperature}
    return {name: value for name, value in given.items() if value is not None}


def _as_tool(tool: Tool | Callable[..., object], asker: Player | None) -> Tool:
    return tool if isinstance(tool, Tool) else FunctionTool(tool).for_asker(asker)


def _as_messages(prompt: object) -> list[Message]:
    if isinstance(prompt, str) and prompt.strip():
        prompt = [{"role": "user", "content": prompt}]
    if not (
        isinstance(prompt, list | tuple)
        and prompt
        and all(isinstance(item, Mapping) and "role" in item for item in prompt)
    ):
        message = _(
            'A prompt is some text, or a list such as [{"role": "user", "content": "Hello"}].'
        )
        raise AiError(AiErrorKind.BAD_REQUEST, message)
    return [{key: _whole(part) for key, part in item.items()} for item in prompt]


def _whole(part: object) -> object:
    """Half a character, as cutting UTF-16 text leaves, makes some providers fail with a 500."""
    return part.encode(errors="replace").decode() if isinstance(part, str) else part
