"""What is asked of a model, and what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from bridge.common.errors import AiError, AiErrorKind

MAX_REQUEST_BYTES = 512 * 1024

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

    def encode(self) -> bytes:
        """Return the bytes by which two requests are the same. Refuses what cannot be sent."""
        try:
            data = msgspec.json.encode(self)
        except UnicodeEncodeError:
            problem = "holds half a character (a lone surrogate). Remove it"
        except (TypeError, ValueError, RecursionError, OverflowError) as error:
            problem = f"cannot be written as JSON ({error}). Use plain text, lists and dicts"
        else:
            if len(data) <= MAX_REQUEST_BYTES:
                return data
            problem = f"is {len(data):,} bytes, and the limit is {MAX_REQUEST_BYTES:,}. Shorten it"
        raise AiError(AiErrorKind.BAD_REQUEST, f"The prompt {problem}.")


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


class Asker(NamedTuple):
    """Who a request is for. The queue takes turns among askers, and usage is counted by them."""

    source: str
    """A trigger's prefix, a plugin, `datapack`, or a gateway client."""
    player_uuid: str = ""
    player_name: str = ""

    @property
    def lane(self) -> str:
        return self.player_uuid or self.source
