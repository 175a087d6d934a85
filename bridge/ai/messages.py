"""What is asked of a model, and what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_, _

MAX_PROMPT_BYTES = 512 * 1024
MAX_PICTURE_BYTES = 12 * 2**20  # All of one prompt's, in base64.
TEST_PROMPT = ({"role": "user", "content": "Say hello in one short sentence."},)

Message = Mapping[str, Any]
"""One message in OpenAI's format, such as `{"role": "user", "content": "Hello"}`."""


def history_start(messages: Sequence[Message]) -> int:
    """Return where the system prompt ends."""
    return next((at for at, one in enumerate(messages) if one.get("role") != "system"), 0)


def with_system(messages: Sequence[Message], text: str | None) -> list[Message]:
    """Add text to the system prompt. Some models take only one, and only at the start."""
    if not text:
        return [*messages]
    first = messages[0]
    if first.get("role") == "system" and isinstance(first.get("content"), str):
        return [{**first, "content": f"{first['content']}\n\n{text}"}, *messages[1:]]
    return [{"role": "system", "content": text}, *messages]


def without_pictures(messages: Sequence[Message]) -> list[Message]:
    """Each keeps its place, but not its data, whose size says nothing of its tokens."""

    def emptied(part: object) -> object:
        is_picture = isinstance(part, Mapping) and part.get("type") == "image_url"
        return {"type": "image_url"} if is_picture else part

    return [
        {**message, "content": [*map(emptied, parts)]}
        if isinstance(parts := message.get("content"), list)
        else message
        for message in messages
    ]


class Request(msgspec.Struct, frozen=True):
    messages: Sequence[Message]
    models: Sequence[str] = ()
    """Ids of the models to try first, in this order."""
    failover: bool = True
    """Whether models other than those may be tried."""
    tools: Sequence[Mapping[str, Any]] = ()
    tools_are_optional: bool = False
    """Whether a model that cannot call tools should answer without them."""
    params: Mapping[str, Any] = {}
    """More of the request body. A model's own `params` outrank these."""
    history: int = 0
    """How many messages, after the system prompt, may be left out if they do not fit."""
    optional_text: Sequence[str] = ()
    """Passages of the system prompt or the question that may be left out too, best first."""
    wants_json: bool = False
    """Whether the prompt asks for an answer in JSON."""
    is_test: bool = False
    """Its prompt is our own and known to be sound, and it waits for no model to come back."""
    nonce: str = ""
    """Keeps it from sharing the answer to a request that is otherwise the same."""

    def encode(self) -> bytes:
        """Return the bytes by which two requests are the same. Refuses what cannot be sent."""
        try:
            data = msgspec.json.encode(self)
        except UnicodeEncodeError:
            problem = _("The prompt holds half a character (a lone surrogate). Remove it.")
        except (TypeError, ValueError, RecursionError, OverflowError) as error:
            problem = _(
                "The prompt cannot be written as JSON ({error}). Use plain text, lists and dicts.",
                error=error,
            )
        else:
            words = msgspec.structs.replace(self, messages=without_pictures(self.messages))
            size, limit = len(msgspec.json.encode(words)), MAX_PROMPT_BYTES
            if size <= limit:
                size, limit = len(data) - size, MAX_PICTURE_BYTES
            if size <= limit:
                return data
            message = N_("The prompt is {size:,} bytes, and the limit is {limit:,}. Shorten it.")
            problem = _(message, size=size, limit=limit)
        raise AiError(AiErrorKind.BAD_REQUEST, problem)


class Tokens(NamedTuple):
    prompt: int = 0
    completion: int = 0

    @property
    def total(self) -> int:
        return self.prompt + self.completion


class Completion(msgspec.Struct, frozen=True):
    text: str
    model: str
    tool_calls: Sequence[Mapping[str, Any]] = ()
    """In OpenAI's format: each has an `id`, and a `function` with `name` and `arguments`."""
    tokens: Tokens = Tokens()
    is_cut_short: bool = False
    is_shared: bool = False
    """True for a caller who joined an identical request, and so cost nothing."""
    reasoning: str = ""
    """What led to the tool calls. Some providers want it back with their results."""

    def as_message(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.text or None}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        return message | {"tool_calls": self.tool_calls} if self.tool_calls else message
