"""The tables of the gateway's request fields and error codes."""

import msgspec

from bridge.features.gateway.chat_request import ChatRequest
from bridge.features.gateway.embeddings import EmbeddingsRequest
from bridge.features.gateway.errors import CODES
from bridge.features.gateway.responses import SAME_IN_CHAT, ResponsesRequest
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import attribute_docs

_REQUESTS = {"chat": ChatRequest, "responses": ResponsesRequest, "embeddings": EmbeddingsRequest}


def render(name: str) -> str:
    if name == "errors":
        rows = [(str(status), f"`{code}`", cause) for code, (status, cause) in CODES.items()]
        return table(("Status", "`code`", "Cause"), rows)
    meanings = _meanings_in(_REQUESTS[name])
    if name == "responses":
        in_chat = _meanings_in(ChatRequest)
        meanings |= {field: in_chat[field] for field in SAME_IN_CHAT}
    return table(("Field", "Meaning"), [(f"`{field}`", text) for field, text in meanings.items()])


def _meanings_in(request: type[msgspec.Struct]) -> dict[str, str]:
    """Return the docstring of each field, with the inherited fields last."""
    owners = [owner for owner in request.__mro__ if owner.__module__ == request.__module__]
    return {name: text for owner in owners for name, text in attribute_docs(owner).items()}
