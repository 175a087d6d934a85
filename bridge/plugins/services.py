"""AI and the store: the part of the API that needs no server."""

import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, overload

from bridge.ai.conversation import Conversation, Tool, with_system
from bridge.ai.messages import Asker, Message
from bridge.ai.shapes import Shape
from bridge.ai.usage import Tally
from bridge.common.errors import AiError, AiErrorKind, StoreError
from bridge.common.paths import Paths
from bridge.common.wording import did_you_mean
from bridge.config.settings import Settings
from bridge.core import Core, open_core
from bridge.minecraft.players import Player
from bridge.plugins.guard import current_asker, waiting_for_bridge
from bridge.store.category import Category
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)

T = TypeVar("T")
Prompt = str | Sequence[Message]


class _Options(TypedDict, total=False):
    system: str | None
    model: str | Sequence[str] | None
    tools: Sequence[Tool]
    on_turn: Callable[[], object] | None


class Services:
    def __init__(self, core: Core, name: str) -> None:
        self._core = core
        self._name = name

    @property
    def folder(self) -> Path:
        """The server folder."""
        return self._core.paths.root

    @property
    def config_folder(self) -> Path:
        return self._core.paths.config

    @property
    def settings(self) -> Settings:
        """The settings in force, with `requestTimeoutSeconds` as `request_timeout_seconds`."""
        return self._core.config.settings

    def register_category(self, name: str, *, private: bool = False) -> Category:
        """Return the category, which need not be new. If it is private, not even an op can read
        its players' values from the game."""
        if str(name).casefold().startswith(PACK_PREFIX):
            raise StoreError(f"Names that start with {PACK_PREFIX} are datapacks'. Choose another.")
        category = self._core.store.register(name)
        category.is_private |= private
        return category

    def has_model(self, name: str) -> bool:
        return bool(self._core.config.find_models(name))

    def usage_today(self, source: str, player: Player | None = None) -> Tally:
        """Return a trigger's requests and tokens, by its prefix: one player's, or everyone's."""
        return self._core.ai.usage.today(source, player.uuid if player else None)

    def seconds_left_today(self) -> float:
        return self._core.ai.usage.seconds_left_today()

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
        tools: Sequence[Tool] = (),
        on_turn: Callable[[], object] | None = None,
    ) -> Any:
        """Ask the AI, with failover, and return its text. Raises AiError.

        prompt:  text, or messages in OpenAI's format.
        shape:   a type, such as a dataclass, or a JSON Schema. The answer is checked against it,
                 asked for again if it does not fit, and returned as that type.
        model:   one or more to try first, as `groq.llama-3.3-70b` or just `llama-3.3-70b`.
        tools:   what the model may call. A model that cannot call tools answers without them.
        on_turn: called when the request's wait in the queue ends.
        """
        messages = _as_messages(prompt)
        conversation = Conversation(
            self._core.ai,
            current_asker() or Asker(self._name),
            with_system(messages, system) if system else messages,
            self._model_ids([model] if isinstance(model, str) else model or ()),
            [self._guarded(tool) for tool in tools],
            on_turn,
        )
        with waiting_for_bridge():
            if shape is None:
                return (await conversation.text()).text
            return await conversation.shaped(Shape(shape))

    def _guarded(self, tool: Tool) -> Tool:
        return tool

    def _model_ids(self, names: Sequence[str]) -> list[str]:
        config = self._core.config
        for name in names:
            if not self.has_model(name):
                hint = did_you_mean(name, config.models) or " See dbwapi model list."
                log.warning("%s prefers %s, which is not a model.%s", self._name, name, hint)
        return [model.id for name in names for model in config.find_models(name)]


@contextlib.asynccontextmanager
async def open_bridge(folder: str | PathLike[str]) -> AsyncIterator[Services]:
    """Use AI and the store from your own program, with no server and no daemon.

    The folder is laid out as a server's is, and made if need be. One process can have it open.
    """
    async with open_core(Paths(Path(folder).absolute())) as core:
        yield Services(core, "library")


def _as_messages(prompt: object) -> list[Message]:
    if isinstance(prompt, str) and prompt.strip():
        prompt = [{"role": "user", "content": prompt}]
    if not (
        isinstance(prompt, list | tuple)
        and prompt
        and all(isinstance(message, Mapping) and "role" in message for message in prompt)
    ):
        raise AiError(
            AiErrorKind.BAD_REQUEST,
            'A prompt is some text, or a list such as [{"role": "user", "content": "Hello"}].',
        )
    return [{key: _whole(part) for key, part in message.items()} for message in prompt]


def _whole(part: object) -> object:
    """Half a character, as cutting UTF-16 text leaves, makes some providers fail with a 500."""
    return part.encode(errors="replace").decode() if isinstance(part, str) else part
