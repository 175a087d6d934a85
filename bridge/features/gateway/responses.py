"""Answers `/v1/responses`. Each request becomes a chat request, and passes the same checks."""

from functools import partial
from typing import Any

from msgspec import Struct

from bridge.ai.progress import Progress
from bridge.features.gateway import errors
from bridge.features.gateway.chat_format import Json
from bridge.features.gateway.chat_request import read_chat_request
from bridge.features.gateway.completions import ask_as_client
from bridge.features.gateway.event_stream import EventStream
from bridge.features.gateway.kept_items import KeptItems
from bridge.features.gateway.requests import ClientRequest
from bridge.features.gateway.responses_format import ResponseBuilder
from bridge.host import Host

SAME_IN_CHAT = ("model", "temperature", "top_p", "parallel_tool_calls", "stream")


class _TextOptions(Struct):
    """The request's `text` field, which sets the form of the answer."""

    format: Json | None = None


class ResponsesRequest(Struct):
    """The fields of a Responses request that must be converted or checked here."""

    input: str | list[Json]
    """A text, or a list of messages, function calls and their output. An `item_reference` stands
    for an earlier output item of the same gateway token. If that item is no longer kept, the status
    is 400."""
    instructions: str | None = None
    """The system prompt."""
    max_output_tokens: int | None = None
    """The same as `max_tokens` in a chat request."""
    tools: list[Json] | None = None
    """Only functions."""
    tool_choice: str | Json | None = None
    """`none`, `auto`, `required` or one function."""
    text: _TextOptions | None = None
    """Only `format` is read."""
    previous_response_id: str | None = None
    """Refused. Send the whole conversation in `input`."""
    conversation: Any = None
    """Refused. Send the whole conversation in `input`."""
    store: bool | None = None
    """Unless this is `false`, recent output is kept in memory for `item_reference`, until the
    gateway restarts or the token is removed."""

    def __post_init__(self) -> None:
        if self.previous_response_id or self.conversation:
            raise ValueError(
                "`previous_response_id` and `conversation` are not supported. Send the whole "
                "conversation in `input`"
            )


async def respond(host: Host, kept: KeptItems, request: ClientRequest) -> object:
    """Answer a Responses request, as one JSON object or as a stream of events."""
    body = await request.read_json(takes_pictures=True)
    asked = errors.validate(body, ResponsesRequest, "a request for a response")
    if not isinstance(asked.input, str):
        asked.input = kept.resolve(asked.input)
    unchanged_fields = {name: body.get(name) for name in SAME_IN_CHAT}
    chat = read_chat_request(unchanged_fields | _as_chat_fields(asked))
    ask = partial(ask_as_client, host, chat, request)
    on_output = None if asked.store is False else kept.keep
    builder = ResponseBuilder(asked.tools or [], asked.tool_choice or "auto", on_output)
    if chat.stream:
        return await EventStream(request.request, builder).serve(ask)
    return builder.whole(await ask(Progress()))


def _as_chat_fields(asked: ResponsesRequest) -> Json:
    """Convert the fields that have another name or form in a chat request."""
    system = [{"role": "system", "content": asked.instructions}] if asked.instructions else []
    items = (
        [{"role": "user", "content": asked.input}] if isinstance(asked.input, str) else asked.input
    )
    choice = asked.tool_choice
    text_format = asked.text.format if asked.text else None
    return {
        "messages": system + _as_chat_messages(items),
        "max_tokens": asked.max_output_tokens,
        "tools": [_nest_details(tool, "function") for tool in asked.tools or ()],
        "tool_choice": _nest_details(choice, "function") if isinstance(choice, dict) else choice,
        "response_format": _nest_details(text_format, "json_schema") if text_format else None,
    }


def _nest_details(flat: Json, kind: str) -> Json:
    """Move a function's or a schema's details into a nested object, as the chat API has them."""
    return {"type": kind, kind: flat} if flat.get("type") == kind else flat


def _as_chat_messages(items: list[Json]) -> list[Json]:
    """Convert input items to chat messages, or raise HttpError for an unknown type of item."""
    messages: list[Json] = []
    for item in items:
        match item.get("type", "message"):
            case "message":
                messages.append({"role": item.get("role"), "content": item.get("content")})
            case "function_call":
                if not (messages and messages[-1]["role"] == "assistant"):
                    messages.append({"role": "assistant"})
                call = {"type": "function", "id": item.get("call_id"), "function": item}
                messages[-1].setdefault("tool_calls", []).append(call)
            case "function_call_output":
                result = {"tool_call_id": item.get("call_id"), "content": item.get("output")}
                messages.append({"role": "tool", **result})
            case "reasoning":
                pass  # Only the provider that wrote the reasoning could read it.
            case _:
                raise errors.bad_request(
                    "`input` has an item of an unsupported type. Send only messages, function "
                    "calls and their output."
                )
    return messages
