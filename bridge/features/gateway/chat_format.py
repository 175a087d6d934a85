"""Formats an answer for OpenAI's Chat Completions API, whole or as stream events."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

from bridge.ai.messages import Completion
from bridge.features.gateway.errors import HttpError

Json = dict[str, Any]


class ChatChunks:
    """Builds the events of one streamed chat completion."""

    def __init__(self, wants_usage: bool) -> None:
        self._wants_usage = wants_usage
        self._common = _common_fields("chat.completion.chunk")
        if wants_usage:
            self._common["usage"] = None
        self._has_sent_role = False

    def text(self, model: str, text: str) -> Iterator[Json]:
        """Yield the chunk for a new piece of the answer."""
        yield self._chunk(model, {"content": text})

    def end(self, answer: Completion, unsent: str) -> Iterator[Json | str]:
        """Yield the rest of the message, the finish reason, the usage if wanted, and `[DONE]`."""
        delta = {key: value for key, value in _message(answer).items() if key != "role"}
        if answer.text:
            delta["content"] = unsent
        if answer.tool_calls:
            delta["tool_calls"] = [{**call, "index": n} for n, call in enumerate(answer.tool_calls)]
        yield self._chunk(answer.model, delta)
        yield self._chunk(answer.model, {}, _finish_reason(answer))
        if self._wants_usage:
            yield self._common | {"model": answer.model, "choices": [], "usage": _usage(answer)}
        yield "[DONE]"

    def failure(self, error: HttpError) -> Iterator[Json]:
        """Yield the error's body as an event."""
        yield error.body

    def _chunk(self, model: str, delta: Json, finish_reason: str | None = None) -> Json:
        """Wrap a delta in a chunk. The first chunk also names the role."""
        if not self._has_sent_role:
            self._has_sent_role = True
            delta = {"role": "assistant"} | delta
        return self._common | {"model": model, "choices": [_choice(finish_reason, delta=delta)]}


def completion(answer: Completion) -> Json:
    """Return a whole answer as a `chat.completion` object."""
    return _common_fields("chat.completion") | {
        "model": answer.model,
        "choices": [_choice(_finish_reason(answer), message=_message(answer))],
        "usage": _usage(answer),
    }


def _common_fields(kind: str) -> Json:
    """Return a new id, the time and the object's type, which a completion starts with."""
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "object": kind}


def _message(answer: Completion) -> Json:
    """Return the assistant's message. Its content is null if it has only tool calls."""
    content = None if answer.tool_calls and not answer.text else answer.text
    return answer.as_message() | {"content": content, "refusal": None}


def _choice(finish_reason: str | None, **content: Json) -> Json:
    """Return the only entry of `choices`, around a `message` or a `delta`."""
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _finish_reason(answer: Completion) -> str:
    """Return OpenAI's word for why the answer ended."""
    if answer.is_cut_short:
        return "length"
    return "tool_calls" if answer.tool_calls else "stop"


def _usage(answer: Completion) -> Json:
    """Return the answer's token counts, under OpenAI's names."""
    return {
        "prompt_tokens": answer.tokens.prompt,
        "completion_tokens": answer.tokens.completion,
        "total_tokens": answer.tokens.total,
    }
