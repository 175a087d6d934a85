"""`/v1/chat/completions` and `/v1/models`: answers in OpenAI's format."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

import msgspec
from aiohttp import web

from bridge.ai.messages import Answer
from bridge.ai.outcomes import Outcome
from bridge.common.errors import AiError
from bridge.features.gateway import errors
from bridge.features.gateway.chat_request import AUTO, ChatRequest, read_chat_request
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.requests import ClientRequest
from bridge.host import Host
from bridge.ledger.records import Asker

Json = dict[str, Any]


async def complete(host: Host, request: ClientRequest) -> object:
    chat = read_chat_request(await request.read_json())
    answer = await _ask(host, chat, Asker(f"gateway:{request.client}"))
    head = {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "created": int(time.time()),
        "model": answer.model,
    }
    if not chat.stream:
        choice = _choice(_finish_reason(answer), message=_message(answer))
        return head | {"object": "chat.completion", "choices": [choice], "usage": _usage(answer)}
    # Sent only once the answer is whole: until then it may fail over, or end in an error status.
    head["object"] = "chat.completion.chunk"
    chunks = [msgspec.json.encode(head | chunk) for chunk in _chunks(answer, chat)]
    return web.Response(
        body=b"".join(b"data: %b\n\n" % data for data in (*chunks, b"[DONE]")),
        content_type="text/event-stream",
        charset="utf-8",
    )


async def list_models(host: Host, _: ClientRequest) -> object:
    return {"object": "list", "data": [_model(name) for name in (AUTO, *host.config.models)]}


async def describe_model(host: Host, name: str, _: ClientRequest) -> object:
    if name != AUTO and not host.config.find_models(name):
        message = f"There is no such model. See /v1/models, or use {AUTO}."
        raise HttpError("model_not_found", message)
    return _model(name)


async def _ask(host: Host, chat: ChatRequest, asker: Asker) -> Answer:
    try:
        with host.ledger.reserve(asker) as reservation:
            return await host.ai.ask(chat.as_request(host.config), reservation)
    except AiError as error:
        if error.model and error.outcome == Outcome.EMPTY:
            return Answer("", error.model)  # As from OpenAI. A 5xx would be read as an outage.
        raise errors.for_failure(error, has_tools=bool(chat.tools)) from None


def _chunks(answer: Answer, chat: ChatRequest) -> Iterator[Json]:
    delta = _message(answer)
    for index, call in enumerate(delta.get("tool_calls", ())):
        call["index"] = index
    wants_usage = bool(chat.stream_options and chat.stream_options.include_usage)
    no_usage_yet = {"usage": None} if wants_usage else {}
    yield {"choices": [_choice(None, delta=delta)], **no_usage_yet}
    yield {"choices": [_choice(_finish_reason(answer), delta={})], **no_usage_yet}
    if wants_usage:
        yield {"choices": [], "usage": _usage(answer)}


def _message(answer: Answer) -> Json:
    content = answer.text or (None if answer.tool_calls else "")
    return answer.as_message() | {"content": content, "refusal": None}


def _choice(finish_reason: str | None, **content: Json) -> Json:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.is_cut_short else "tool_calls" if answer.tool_calls else "stop"


def _usage(answer: Answer) -> Json:
    prompt, completion = tokens = answer.tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": tokens.total}


def _model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "aidbwapi"}
