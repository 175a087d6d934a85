"""`/v1/chat/completions` and `/v1/models`."""

from functools import partial

from bridge.ai.messages import Completion
from bridge.ai.outcomes import Outcome
from bridge.ai.progress import Progress
from bridge.common.errors import AiError
from bridge.features.gateway import errors, shapes
from bridge.features.gateway.chat_request import AUTO, ChatRequest, read_chat_request
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.event_stream import EventStream
from bridge.features.gateway.requests import ClientRequest
from bridge.features.gateway.settings import GATEWAY
from bridge.host import Host
from bridge.ledger.records import Asker


async def complete(host: Host, request: ClientRequest) -> object:
    chat = read_chat_request(await request.read_json(takes_pictures=True))
    ask = partial(ask_for, host, chat, request.client)
    if chat.stream:
        wants_usage = bool(chat.stream_options and chat.stream_options.include_usage)
        return await EventStream(request.request, shapes.Chunks(wants_usage)).serve(ask)
    return shapes.completion(await ask(Progress()))


async def list_models(host: Host, _: ClientRequest) -> object:
    return {
        "object": "list",
        "data": [_model(name) for name in (AUTO, *(model.id for model in host.config.chat_models))],
    }


async def describe_model(host: Host, name: str, _: ClientRequest) -> object:
    if name != AUTO and not host.config.find_models(name):
        message = f"There is no such model. See /v1/models, or use {AUTO}."
        raise HttpError("model_not_found", message)
    return _model(name)


async def ask_for(host: Host, chat: ChatRequest, client: str, progress: Progress) -> Completion:
    limits = GATEWAY.of(host.config.settings).limits(client)
    try:
        with host.ledger.reserve(Asker(f"gateway:{client}")) as reservation:
            return await host.ai.ask(chat.as_request(host.config), reservation, progress, limits)
    except AiError as error:
        if error.model and error.outcome == Outcome.EMPTY:
            return Completion("", error.model)  # As from OpenAI. A 5xx would be read as an outage.
        raise errors.for_failure(error, has_tools=bool(chat.tools)) from None


def _model(name: str) -> shapes.Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "aidbwapi"}
