"""Formats an answer for OpenAI's Responses API, whole or as stream events."""

import itertools
import secrets
import time
from collections.abc import Callable, Iterator

from bridge.ai.messages import Completion
from bridge.features.gateway.chat_format import Json
from bridge.features.gateway.errors import HttpError


class ResponseBuilder:
    """Builds one response, as a whole object or as a series of events.

    `on_output` is called with the finished output items before the client gets them.
    """

    def __init__(
        self,
        tools: list[Json],
        tool_choice: str | Json,
        on_output: Callable[[list[Json]], None] | None,
    ) -> None:
        self._on_output = on_output
        self._id = secrets.token_hex(12)
        self._common = {
            "id": f"resp_{self._id}",
            "object": "response",
            "created_at": int(time.time()),
            "error": None,
            "parallel_tool_calls": True,
            "tool_choice": tool_choice,
            "tools": tools,
        }
        self._text_position = {"item_id": f"msg_{self._id}", "output_index": 0, "content_index": 0}
        self._sequence_numbers = itertools.count()
        self._has_begun = False
        self._has_text = False

    def whole(self, answer: Completion) -> Json:
        """Return the finished `response` object, and pass its output items to `on_output`."""
        output: list[Json] = [
            {"type": "function_call", "id": f"fc_{self._id}_{number}", "call_id": call["id"]}
            | {**call["function"], "status": "completed"}
            for number, call in enumerate(answer.tool_calls)
        ]
        if answer.text or self._has_text or not answer.tool_calls:
            output.insert(0, self._message_item("completed", _text_part(answer.text)))
        if self._on_output:
            self._on_output(output)
        return self._common | {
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
        """Yield the events for a new piece of text. The first piece also opens the message."""
        yield from self._begin(model)
        if not self._has_text:
            self._has_text = True
            yield self._event(
                "output_item.added", output_index=0, item=self._message_item("in_progress")
            )
            yield self._event("content_part.added", part=_text_part(""), **self._text_position)
        if text:
            yield self._event("output_text.delta", delta=text, logprobs=[], **self._text_position)

    def end(self, answer: Completion, unsent: str) -> Iterator[Json]:
        """Yield the events that finish each output item, and then the whole response."""
        whole = self.whole(answer)
        yield from self._begin(answer.model)
        for index, item in enumerate(whole["output"]):
            if item["type"] == "message":
                yield from self.text(answer.model, unsent)
                yield self._event(
                    "output_text.done", text=answer.text, logprobs=[], **self._text_position
                )
                yield self._event(
                    "content_part.done", part=item["content"][0], **self._text_position
                )
            else:
                yield from self._call_events(index, item)
            yield self._event("output_item.done", output_index=index, item=item)
        yield self._event(whole["status"], response=whole)

    def failure(self, error: HttpError) -> Iterator[Json]:
        """Yield an `error` event."""
        yield {
            **error.body["error"],
            "type": "error",
            "sequence_number": next(self._sequence_numbers),
        }

    def _begin(self, model: str) -> Iterator[Json]:
        """Yield the `response.created` event, unless it has been sent."""
        if not self._has_begun:
            self._has_begun = True
            in_progress = self._common | {"model": model, "status": "in_progress", "output": []}
            yield self._event("created", response=in_progress)

    def _call_events(self, index: int, item: Json) -> Iterator[Json]:
        """Yield the events that announce a function call and give its arguments."""
        position = {"output_index": index, "item_id": item["id"]}
        arguments = item["arguments"]
        in_progress = item | {"arguments": "", "status": "in_progress"}
        yield self._event("output_item.added", output_index=index, item=in_progress)
        yield self._event("function_call_arguments.delta", delta=arguments, **position)
        yield self._event(
            "function_call_arguments.done", name=item["name"], arguments=arguments, **position
        )

    def _message_item(self, status: str, *content: Json) -> Json:
        """Return the output item that holds the assistant's text."""
        message = {"type": "message", "id": self._text_position["item_id"], "role": "assistant"}
        return message | {"status": status, "content": [*content]}

    def _event(self, kind: str, **details: object) -> Json:
        """Return a `response.<kind>` event with the next sequence number."""
        return {
            "type": f"response.{kind}",
            "sequence_number": next(self._sequence_numbers),
            **details,
        }


def _text_part(text: str) -> Json:
    """Wrap text in an `output_text` content part."""
    return {"type": "output_text", "text": text, "annotations": []}
