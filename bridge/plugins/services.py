"""AI and the store: the part of the API that needs no server."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypedDict, TypeVar, Unpack, overload

from bridge.ai.conversation import Conversation, Tool, with_system
from bridge.ai.messages import Message, Observer
from bridge.ai.schemas import Schema
from bridge.common.errors import AiError, AiErrorKind, StoreError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.player import Player
from bridge.config.settings import Settings
from bridge.host import Host
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Account, Asker, Limit, Tally
from bridge.plugins.guard import current_asker, waiting_for_bridge
from bridge.store.category import Category
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)

T = TypeVar("T")
Prompt = str | Sequence[Message]

_PLUGINS_DAY = N_("This plugin has used up its day. Ask less often, or raise pluginDailyLimit.")
_PLUGINS_MINUTE = N_("This plugin asks too fast. Ask less often, or raise pluginMinuteLimit.")


class _Options(TypedDict, total=False):
    system: str | None
    model: str | Sequence[str] | None
    failover: bool
    tools: Sequence[Tool]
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
        model: str | Sequence[str] | None = None,
        failover: bool = True,
        tools: Sequence[Tool] = (),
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
        model:   one or more to try first, as `gemini.gemini-flash-latest`, or by name alone.
        failover: False to try no other model than those.
        tools:   what the model may call. A model that cannot call tools answers without them.
        on_turn: called when the request's wait in the queue ends.
        on_wait: gets True when a wait for a busy or failing model starts, and False at its end.
        on_text: gets all that is written so far. Return True once you have shown any of it.
        on_cut:  called if the text that is returned stops short of its end.
        """
        messages = with_system(_as_messages(prompt), system)
        models = self._model_ids([model] if isinstance(model, str) else model or ())
        tools = [self._guarded(tool) for tool in tools]
        if any(map(inspect.iscoroutinefunction, (on_wait, on_text, on_cut))):
            raise TypeError(
                "on_wait, on_text and on_cut are plain functions. To await, spawn a task"
            )
        on_turn, on_wait, on_text = map(self._guarded_callback, (on_turn, on_wait, on_text))
        reader = (lambda _model, text: on_text(text)) if on_text and shape is None else None
        observer, limits = Observer(on_turn, on_wait, reader), self._own_limits()
        with self.reserve() as own, waiting_for_bridge():
            conversation = Conversation(
                self._host.ai,
                reservation or own,
                messages,
                models,
                tools,
                observer,
                limits,
                failover,
            )
            if shape is not None:
                return await conversation.structured(Schema(shape))
            answer = await conversation.text()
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
