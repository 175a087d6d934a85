"""An answer in the format of OpenAI's Responses API, whole or as events."""

import itertools
import secrets
import time
from collections.abc import Callable, Iterator

from bridge.ai.messages import Completion
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.shapes import Json


class Response:
    def __init__(
        self,
        tools: list[Json],
        tool_choice: str | Json,
        on_output: Callable[[list[Json]], None] | None,
    ) -> None:
        """`on_output` is given the finished output items before the client gets them."""
        self._on_output = on_output
        self._id = secrets.token_hex(12)
        self._head = {
            "id": f"resp_{self._id}",
            "object": "response",
            "created_at": int(time.time()),
            "error": None,
            "parallel_tool_calls": True,
            "tool_choice": tool_choice,
            "tools": tools,
        }
        self._in_text = {"item_id": f"msg_{self._id}", "output_index": 0, "content_index": 0}
        self._numbers = itertools.count()
        self._has_begun = self._has_text = False

    def whole(self, answer: Completion) -> Json:
        calls = [
            {"type": "function_call", "id": f"fc_{self._id}_{number}", "call_id": call["id"]}
            | {**call["function"], "status": "completed"}
            for number, call in enumerate(answer.tool_calls)
        ]
        has_message = answer.text or self._has_text or not calls
        output = [self._message("completed", _part(answer.text)), *calls] if has_message else calls
        if self._on_output:
            self._on_output(output)
        return self._head | {
            "model": answer.model,
            "status": "incomplete" if answer.is_cut_short else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if answer.is_cut_short else None,
            "output": output,
            "usage": {
                "input_tokens": answer.tokens.prompt,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": answer.tokens.completion,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": answer.tokens.total,
            },
        }

    def text(self, model: str, text: str) -> Iterator[Json]:
        yield from self._begin(model)
        if not self._has_text:
            self._has_text = True
            yield self._event(
                "output_item.added", output_index=0, item=self._message("in_progress")
            )
            yield self._event("content_part.added", part=_part(""), **self._in_text)
        if text:
            yield self._event("output_text.delta", delta=text, logprobs=[], **self._in_text)

    def end(self, answer: Completion, unsent: str) -> Iterator[Json]:
        whole = self.whole(answer)
        yield from self._begin(answer.model)
        for index, item in enumerate(whole["output"]):
            if item["type"] == "message":
                yield from self.text(answer.model, unsent)
                yield self._event(
                    "output_text.done", text=answer.text, logprobs=[], **self._in_text
                )
                yield self._event("content_part.done", part=item["content"][0], **self._in_text)
            else:
                yield from self._call(index, item)
            yield self._event("output_item.done", output_index=index, item=item)
        yield self._event(whole["status"], response=whole)

    def failure(self, error: HttpError) -> Iterator[Json]:
        yield {**error.body["error"], "type": "error", "sequence_number": next(self._numbers)}

    def _begin(self, model: str) -> Iterator[Json]:
        if not self._has_begun:
            self._has_begun = True
            begun = self._head | {"model": model, "status": "in_progress", "output": []}
            yield self._event("created", response=begun)

    def _call(self, index: int, item: Json) -> Iterator[Json]:
        place, arguments = {"output_index": index, "item_id": item["id"]}, item["arguments"]
        begun = item | {"arguments": "", "status": "in_progress"}
        yield self._event("output_item.added", output_index=index, item=begun)
        yield self._event("function_call_arguments.delta", delta=arguments, **place)
        yield self._event(
            "function_call_arguments.done", name=item["name"], arguments=arguments, **place
        )

    def _message(self, status: str, *content: Json) -> Json:
        message = {"type": "message", "id": self._in_text["item_id"], "role": "assistant"}
        return message | {"status": status, "content": [*content]}

    def _event(self, kind: str, **details: object) -> Json:
        return {"type": f"response.{kind}", "sequence_number": next(self._numbers), **details}


def _part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}
