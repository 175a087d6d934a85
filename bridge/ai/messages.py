"""What is asked of a model, and what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_, _
from bridge.config.keynames import Model

MAX_PROMPT_BYTES = 512 * 1024
_TOOL_PARAMS = ("tool_choice", "parallel_tool_calls")
TEST_PROMPT = ({"role": "user", "content": "Say hello in one short sentence."},)

Message = Mapping[str, Any]
"""One message in OpenAI's format, such as `{"role": "user", "content": "Hello"}`."""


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

    def body_for(self, model: Model, *, offers_tools: bool) -> bytes:
        body = {**self.params, **(model.entry.params or {})}
        body |= {"model": model.entry.name, "messages": self.messages}
        if offers_tools:
            body["tools"] = self.tools
        else:
            body = {key: value for key, value in body.items() if key not in _TOOL_PARAMS}
        return msgspec.json.encode(body)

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
            if len(data) <= MAX_PROMPT_BYTES:
                return data
            message = N_("The prompt is {size:,} bytes, and the limit is {limit:,}. Shorten it.")
            problem = _(message, size=len(data), limit=MAX_PROMPT_BYTES)
        raise AiError(AiErrorKind.BAD_REQUEST, problem)


class Tokens(NamedTuple):
    prompt: int = 0
    completion: int = 0

    @property
    def total(self) -> int:
        return self.prompt + self.completion


class Answer(msgspec.Struct, frozen=True):
    text: str
    model: str
    tool_calls: Sequence[Mapping[str, Any]] = ()
    """In OpenAI's format: each has an `id`, and a `function` with `name` and `arguments`."""
    tokens: Tokens = Tokens()
    is_cut_short: bool = False
    is_shared: bool = False
    """True for a caller who joined an identical request, and so cost nothing."""

    def as_message(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.text or None}
        return message | {"tool_calls": self.tool_calls} if self.tool_calls else message
