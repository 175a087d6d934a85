"""An answer in OpenAI's format."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

from bridge.ai.messages import Completion
from bridge.features.gateway.errors import HttpError

Json = dict[str, Any]


class Chunks:
    """The events of a streamed chat completion."""

    def __init__(self, wants_usage: bool) -> None:
        self._head = head("chat.completion.chunk") | ({"usage": None} if wants_usage else {})
        self._role = {"role": "assistant"}

    def text(self, model: str, text: str) -> Iterator[Json]:
        yield self._chunk(model, {"content": text})

    def end(self, answer: Completion, unsent: str) -> Iterator[Json | str]:
        delta = {key: value for key, value in message(answer).items() if key != "role"}
        if answer.text:
            delta["content"] = unsent
        if answer.tool_calls:
            delta["tool_calls"] = [{**call, "index": n} for n, call in enumerate(answer.tool_calls)]
        yield self._chunk(answer.model, delta)
        yield self._chunk(answer.model, {}, finish_reason(answer))
        if "usage" in self._head:
            yield self._head | {"model": answer.model, "choices": [], "usage": usage(answer)}
        yield "[DONE]"

    def failure(self, error: HttpError) -> Iterator[Json]:
        yield error.body

    def _chunk(self, model: str, delta: Json, finish: str | None = None) -> Json:
        delta, self._role = self._role | delta, {}
        return self._head | {"model": model, "choices": [choice(finish, delta=delta)]}


def completion(answer: Completion) -> Json:
    choices = [choice(finish_reason(answer), message=message(answer))]
    return head("chat.completion") | {
        "model": answer.model,
        "choices": choices,
        "usage": usage(answer),
    }


def head(kind: str) -> Json:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "object": kind}


def message(answer: Completion) -> Json:
    content = answer.text or (None if answer.tool_calls else "")
    return answer.as_message() | {"content": content, "refusal": None}


def choice(finish: str | None, **content: Json) -> Json:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish}


def finish_reason(answer: Completion) -> str:
    return "length" if answer.is_cut_short else "tool_calls" if answer.tool_calls else "stop"


def usage(answer: Completion) -> Json:
    prompt, written = tokens = answer.tokens
    return {"prompt_tokens": prompt, "completion_tokens": written, "total_tokens": tokens.total}
