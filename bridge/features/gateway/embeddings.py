"""Answers `/v1/embeddings` with the model that `embeddingModel` names.

There is no failover, because another model's vectors could not be compared with the earlier ones.
"""

import base64
import struct
from typing import Annotated, Literal

from msgspec import Meta, Struct

from bridge.ai.embeddings import Vector
from bridge.common.errors import AiError, LimitError
from bridge.features.gateway import errors
from bridge.features.gateway.errors import HttpError
from bridge.features.gateway.requests import ClientRequest
from bridge.features.gateway.settings import GATEWAY
from bridge.host import Host
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Asker, TokenUsage

MAX_EMBEDDING_INPUTS = 256
"""Limit: The number of texts in one request for embeddings. The request fails with status 400."""
_BATCH = 16  # A larger batch could make the provider's reply too large to read.

_Text = Annotated[str, Meta(min_length=1)]


class EmbeddingsRequest(Struct):
    """The body of a request for embeddings."""

    input: _Text | Annotated[list[_Text], Meta(min_length=1, max_length=MAX_EMBEDDING_INPUTS)]
    """A text or a list of texts."""
    encoding_format: Literal["float", "base64"] | None = None
    """`float` or `base64`."""
    dimensions: int | None = None
    """If given, it must be the embedding model's own number of dimensions."""


async def embed(host: Host, request: ClientRequest) -> object:
    """Return a vector for each input text, under the token's limits."""
    asked = errors.validate(
        await request.read_json(), EmbeddingsRequest, "a request for embeddings"
    )
    model = host.config.embedding_model
    if not model:
        message = "No embedding model is set up. An admin can set embeddingModel under [knowledge]."
        raise HttpError("no_models", message, errors.retry_after())
    limits = GATEWAY.of(host.config.settings).limits(request.client)
    texts = [asked.input] if isinstance(asked.input, str) else asked.input
    with host.ledger.reserve(Asker(f"gateway:{request.client}")) as reservation:
        try:
            receipt = host.ledger.spend(limits)
        except LimitError as error:
            wait = errors.retry_after(error.retry_after)
            raise HttpError("rate_limit_exceeded", str(error), wait) from None
        try:
            vectors = await _embed_in_queue(host, texts, request.size, reservation)
        except AiError as error:
            if not (error.model or reservation.charges):  # An outage costs nothing.
                host.ledger.refund(receipt)
            raise errors.from_ai_error(error, has_tools=False) from None
    if asked.dimensions not in (None, len(vectors[0])):
        raise errors.bad_request(
            f"The embedding model has {len(vectors[0])} dimensions. Ask for that number, "
            "or leave out `dimensions`."
        )
    encode = _as_base64 if asked.encoding_format == "base64" else list
    tokens = TokenUsage.total_of(reservation.charges).tokens
    return {
        "object": "list",
        "model": model.id,
        "data": [
            {"object": "embedding", "index": index, "embedding": encode(vector)}
            for index, vector in enumerate(vectors)
        ],
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }


async def _embed_in_queue(
    host: Host, texts: list[str], size: int, reservation: Reservation
) -> list[Vector]:
    """Wait for a place in the AI queue, and then embed the texts in batches.

    The queue is needed because clients send dozens of requests at once when they start.
    """
    lane = reservation.asker.source
    await host.ai.queue.acquire(lane, size)
    try:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [v for batch in batches for v in await host.ai.embeddings.ask(batch, reservation)]
    finally:
        host.ai.queue.release(lane)


def _as_base64(vector: Vector) -> str:
    """Encode a vector as little-endian 32-bit floats, in base64."""
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
