"""The request that is sent to a model, and the answer that comes back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_, _

MAX_PROMPT_BYTES = 512 * 1024
"""Limit: The size of a prompt, with its tools. A larger request fails with `BAD_REQUEST`."""
MAX_PICTURE_BYTES = 12 * 2**20
"""Limit: The size of all the images in one prompt, in base64. A larger request fails with
`BAD_REQUEST`."""
MAX_HEALTH_CHECK_TOKENS = 32
"""Limit: The answer to a health check, which is a test request that the bridge sends after an
outage. The rest of the answer is cut off."""
TEST_PROMPT = ({"role": "user", "content": "Say hello in one short sentence."},)

Message = Mapping[str, Any]
"""One message of a prompt, as a dict in OpenAI's format.

Example:
    await bridge.request_ai([{"role": "user", "content": "Hello"}])
"""


def history_start(messages: Sequence[Message]) -> int:
    """Return the index of the first message after the system prompt."""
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
    """Return the messages with each picture's data removed, and its place kept.

    The size of a picture's data says nothing about how many tokens it takes.
    """

    def emptied(part: object) -> object:
        is_picture = isinstance(part, Mapping) and part.get("type") == "image_url"
        return {"type": "image_url"} if is_picture else part

    def stripped(message: Message) -> Message:
        parts = message.get("content")
        if not isinstance(parts, list):
            return message
        return {**message, "content": [emptied(part) for part in parts]}

    return [stripped(message) for message in messages]


class Request(msgspec.Struct, frozen=True):
    """A chat request, before it is written for any one model."""

    messages: Sequence[Message]
    models: Sequence[str] = ()
    """Ids of the models to try first, in this order."""
    failover: bool = True
    """Whether models other than those may be tried."""
    tools: Sequence[Mapping[str, Any]] = ()
    tools_are_optional: bool = False
    """Whether a model that cannot call tools should answer without them."""
    params: Mapping[str, Any] = {}
    """More of the request body. A model's own `params` override these."""
    history: int = 0
    """How many messages, after the system prompt, may be left out if they do not fit."""
    optional_text: Sequence[str] = ()
    """Passages of the system prompt or the question that may be left out too, best first."""
    wants_json: bool = False
    """Whether the prompt asks for an answer in JSON."""
    is_test: bool = False
    """Whether its prompt is our own, and so known to be sound. A test never waits for a model."""
    is_health_check: bool = False
    """Whether it is a test that only asks if the model is up, with the smallest useful cap."""
    nonce: str = ""
    """A value that keeps the request from sharing the answer to an identical one."""

    def encode(self) -> bytes:
        """Return the request as JSON, by which identical requests are recognised.

        Raises AiError if it is too large, or cannot be written as JSON.
        """
        try:
            data = msgspec.json.encode(self)
        except UnicodeEncodeError:
            problem = _(
                "The prompt contains an invalid Unicode character (a lone surrogate). Remove that "
                "character."
            )
        except (TypeError, ValueError, RecursionError, OverflowError) as error:
            problem = _(
                "The prompt cannot be written as JSON ({error}). Use plain text, lists and dicts.",
                error=error,
            )
        else:
            text_only = msgspec.structs.replace(self, messages=without_pictures(self.messages))
            text_size = len(msgspec.json.encode(text_only))
            picture_size = len(data) - text_size
            if text_size > MAX_PROMPT_BYTES:
                size, limit = text_size, MAX_PROMPT_BYTES
            elif picture_size > MAX_PICTURE_BYTES:
                size, limit = picture_size, MAX_PICTURE_BYTES
            else:
                return data
            message = N_("The prompt is {size:,} bytes, and the limit is {limit:,}. Shorten it.")
            problem = _(message, size=size, limit=limit)
        raise AiError(AiErrorKind.BAD_REQUEST, problem)


HEALTH_CHECK = Request(TEST_PROMPT, is_test=True, is_health_check=True)


class Tokens(NamedTuple):
    """The tokens that a call used."""

    prompt: int = 0
    completion: int = 0

    @property
    def total(self) -> int:
        return self.prompt + self.completion


class Completion(msgspec.Struct, frozen=True):
    """A model's answer to a request: text, tool calls or both."""

    text: str
    model: str
    tool_calls: Sequence[Mapping[str, Any]] = ()
    """In OpenAI's format: each has an `id`, and a `function` with `name` and `arguments`."""
    tokens: Tokens = Tokens()
    is_cut_short: bool = False
    is_shared: bool = False
    """True for a caller who joined an identical request, and so cost nothing."""
    reasoning: str = ""
    """The reasoning that led to the tool calls. Some providers want it back with their results."""

    def as_message(self) -> dict[str, Any]:
        """Return the answer as an assistant's message, to send back in the next request."""
        message: dict[str, Any] = {"role": "assistant", "content": self.text or None}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        if self.tool_calls:
            message["tool_calls"] = self.tool_calls
        return message
