"""Answers `/v1/chat/completions` and `/v1/models`."""

from functools import partial

from bridge.ai.messages import Completion
from bridge.ai.outcomes import Outcome
from bridge.ai.progress import Progress
from bridge.common.errors import AiError, LimitError
from bridge.conversations.announcing import announcing
from bridge.conversations.question import Origin
from bridge.features.gateway import chat_format, errors
from bridge.features.gateway.chat_request import AUTO, ChatRequest, read_chat_request
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.event_stream import EventStream
from bridge.features.gateway.player_questions import PlayerQuestions
from bridge.features.gateway.requests import ClientRequest
from bridge.features.gateway.settings import GATEWAY
from bridge.host import Host
from bridge.ledger.records import Asker


async def complete(host: Host, request: ClientRequest) -> object:
    """Answer a chat request, as one JSON object or as a stream of events."""
    chat = read_chat_request(await request.read_json(takes_pictures=True))
    ask = partial(ask_as_client, host, chat, request)
    if chat.stream:
        wants_usage = bool(chat.stream_options and chat.stream_options.include_usage)
        return await EventStream(request.request, chat_format.ChatChunks(wants_usage)).serve(ask)
    return chat_format.completion(await ask(Progress()))


async def list_models(host: Host, _: ClientRequest) -> object:
    """Return `auto` and the chat models, in OpenAI's list format."""
    names = [AUTO, *(model.id for model in host.config.chat_models)]
    return {"object": "list", "data": [_model_entry(name) for name in names]}


async def describe_model(host: Host, name: str, _: ClientRequest) -> object:
    """Return one model's entry, or raise a 404 if no model has that name."""
    if name != AUTO and not host.config.find_models(name):
        message = f"There is no such model. See /v1/models, or use the model {AUTO}."
        raise HttpError("model_not_found", message)
    return _model_entry(name)


async def ask_as_client(
    host: Host, chat: ChatRequest, request: ClientRequest, progress: Progress
) -> Completion:
    """Send a chat request to the AI under its token's and its player's limits. Raises HttpError.

    Each token takes its own turn in the AI queue, and appears as `gateway:<name>` in `ai usage`.
    """
    source, asked = f"gateway:{request.client}", chat.as_request(host.config)
    limits = GATEWAY.of(host.config.settings).limits(request.client)
    ask = partial(host.ai.ask, asked, progress=progress, limits=limits)
    identity = request.identity()
    asker = Asker(source, identity.player.uuid, identity.player.name) if identity else Asker(source)
    try:
        with announcing(host.events, asker, lambda: Origin("model", answer.model)):
            if identity:
                questions = host.shared(PlayerQuestions)
                answer = await questions.answer(source, identity, asked.messages, ask)
            else:
                with host.ledger.reserve(asker) as reservation:
                    answer = await ask(reservation)
        return answer
    except LimitError as error:
        raise errors.from_player_limit(error) from None
    except AiError as error:
        if error.model and error.outcome == Outcome.EMPTY:
            # OpenAI returns an empty answer too. A client would read a 5xx as an outage.
            return Completion("", error.model)
        raise errors.from_ai_error(error, has_tools=bool(chat.tools)) from None


def _model_entry(name: str) -> chat_format.Json:
    """Return a model's description in OpenAI's format."""
    return {"id": name, "object": "model", "created": 0, "owned_by": "aidbwapi"}
