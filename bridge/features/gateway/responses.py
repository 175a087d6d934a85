"""`/v1/responses`: each request is put as a chat request, and so passes the same checks."""

from functools import partial
from typing import Any

from msgspec import Struct

from bridge.ai.progress import Progress
from bridge.features.gateway import errors
from bridge.features.gateway.chat_request import read_chat_request
from bridge.features.gateway.completions import ask_for
from bridge.features.gateway.event_stream import EventStream
from bridge.features.gateway.kept_items import KeptItems
from bridge.features.gateway.requests import ClientRequest
from bridge.features.gateway.response_shapes import Response
from bridge.features.gateway.shapes import Json
from bridge.host import Host

_SAME_IN_CHAT = ("model", "temperature", "top_p", "parallel_tool_calls", "stream")


class _Text(Struct):
    format: Json | None = None


class _Request(Struct):
    input: str | list[Json]
    instructions: str | None = None
    max_output_tokens: int | None = None
    tools: list[Json] | None = None
    tool_choice: str | Json | None = None
    text: _Text | None = None
    previous_response_id: str | None = None
    conversation: Any = None
    store: bool | None = None

    def __post_init__(self) -> None:
        if self.previous_response_id or self.conversation:
            raise ValueError("Whole responses are not kept here. Send the conversation in `input`")


async def respond(host: Host, kept: KeptItems, request: ClientRequest) -> object:
    body = await request.read_json(takes_pictures=True)
    asked = errors.checked(body, _Request, "a request for a response")
    if not isinstance(asked.input, str):
        asked.input = kept.resolve(asked.input)
    chat = read_chat_request({name: body.get(name) for name in _SAME_IN_CHAT} | _as_chat(asked))
    ask = partial(ask_for, host, chat, request.client)
    on_output = None if asked.store is False else kept.keep
    response = Response(asked.tools or [], asked.tool_choice or "auto", on_output)
    if chat.stream:
        return await EventStream(request.request, response).serve(ask)
    return response.whole(await ask(Progress()))


def _as_chat(asked: _Request) -> Json:
    system = [{"role": "system", "content": asked.instructions}] if asked.instructions else []
    items = (
        [{"role": "user", "content": asked.input}] if isinstance(asked.input, str) else asked.input
    )
    choice, form = asked.tool_choice, asked.text and asked.text.format
    return {
        "messages": system + _messages(items),
        "max_tokens": asked.max_output_tokens,
        "tools": [_nested(tool, "function") for tool in asked.tools or ()],
        "tool_choice": _nested(choice, "function") if isinstance(choice, dict) else choice,
        "response_format": _nested(form, "json_schema") if form else None,
    }


def _nested(flat: Json, kind: str) -> Json:
    """Chat has the details of a function, or of a schema, in an object of their own."""
    return {"type": kind, kind: flat} if flat.get("type") == kind else flat


def _messages(items: list[Json]) -> list[Json]:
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
                pass  # Only the provider that wrote it could read it.
            case _:
                raise errors.bad_request(
                    "`input` may hold messages, function calls and their output."
                )
    return messages
