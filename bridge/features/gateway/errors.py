"""Builds error responses in OpenAI's format. They never quote a provider's message.

Another bridge may be the client, and reads these as `ai/replies/classify.py` says. So 401, 403 and
404 are kept for a wrong token or path, and nothing that a prompt can cause is a 5xx. A refusal of
one player has a code of its own, and goes only to a client that has named the player.
"""

import math
from functools import partial
from typing import Any, NamedTuple, TypeVar

import msgspec

from bridge.ai.outcomes import Outcome
from bridge.ai.providers import hub
from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.text.spans import shorten

T = TypeVar("T")

RETRY_SECONDS = 5

_TOO_LONG = "The request exceeds the maximum context length of this bridge's models."


class Code(NamedTuple):
    """An error code's HTTP status, and its cause as the manual gives it."""

    status: int
    cause: str


CODES = {
    "invalid_request": Code(400, "The request is malformed, or the model rejected it."),
    "unsupported_input": Code(400, "No model supports the request's tools or images."),
    "content_filter": Code(400, "The provider's moderation refused the prompt."),
    "context_length_exceeded": Code(400, "The prompt is too long for the models or the bridge."),
    "invalid_api_key": Code(401, "The gateway token is missing, wrong or removed."),
    "category_not_granted": Code(403, "The gateway token has no access to the category."),
    hub.MUTED: Code(403, "The player is muted. `retry_after` is null if the mute has no end."),
    "key_not_found": Code(404, "The store has no such key."),
    "model_not_found": Code(404, "No model has that name."),
    "unknown_url": Code(404, "The gateway has no such path."),
    "wrong_method": Code(405, "The path does not support that HTTP method."),
    "slow_body": Code(408, "The body did not arrive in time."),
    "precondition_failed": Code(412, "`If-Match` or `If-None-Match` prevented the write."),
    "request_too_large": Code(413, "The body, or the items that it refers to, are too large."),
    "compressed_body": Code(415, "The body is compressed."),
    "rate_limit_exceeded": Code(429, "The gateway token, or every model, is at a limit or budget."),
    "queue_full": Code(429, "Too many requests are waiting for a model."),
    "too_many_requests": Code(429, "The gateway token has too many requests in progress."),
    hub.OUT_OF_QUESTIONS: Code(429, "The player has reached their daily limit of questions."),
    hub.OUT_OF_TOKENS: Code(429, "The player has reached their daily limit of model tokens."),
    "store_error": Code(500, "The store's file is full, is damaged or cannot be written."),
    "internal_error": Code(500, "The bridge has a bug."),
    "all_failed": Code(503, "No model answered."),
    "no_models": Code(503, "No model is set up and enabled."),
    "paused": Code(503, "An admin has paused the AI."),
}
_TYPE_BY_STATUS = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class HttpError(Exception):
    """An error response. Its code decides the HTTP status, and its message is for the client."""

    def __init__(self, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = CODES[code].status
        self.headers = headers or {}
        default_kind = "invalid_request_error" if self.status < 500 else "server_error"
        kind = _TYPE_BY_STATUS.get(self.status, default_kind)
        self.body: dict[str, Any] = {
            "error": {"message": message, "type": kind, "param": None, "code": code}
        }


bad_request = partial(HttpError, "invalid_request")
too_large = partial(HttpError, "request_too_large")


def validate(body: object, kind: type[T], what: str) -> T:
    """Convert a JSON body to the given type, or raise a 400 that says it is not `what`."""
    try:
        return msgspec.convert(body, kind)
    except msgspec.ValidationError as error:
        raise bad_request(f"The body is not {what}: {shorten(str(error), 300)}.") from None


def bad_token() -> HttpError:
    """Return the error for a token that is missing, wrong or removed."""
    return HttpError(
        "invalid_api_key",
        "The gateway token is missing, wrong or removed. An admin can create a token with dbwapi "
        "gateway add <name>. Send the token as the API key, in Authorization: Bearer <token>.",
        {"WWW-Authenticate": "Bearer"},
    )


def retry_after(seconds: float | None = None) -> dict[str, str]:
    """Return a Retry-After header, in whole seconds."""
    return {"Retry-After": str(math.ceil(seconds or RETRY_SECONDS))}


def from_player_limit(error: LimitError) -> HttpError:
    """Return the HTTP error for a player who is at one of their daily limits."""
    return _player_refused(hub.code_of_limit(error), str(error), error.retry_after)


def _player_refused(code: str, message: str, seconds: float | None) -> HttpError:
    """Return a refusal with its wait in the body too, since no header can follow a stream."""
    error = HttpError(code, message, retry_after(seconds) if seconds else None)
    error.body["error"]["retry_after"] = seconds
    return error


def from_ai_error(error: AiError, *, has_tools: bool) -> HttpError:
    """Return the HTTP error that tells a client why its AI request failed."""
    if error.kind is AiErrorKind.MUTED:
        return _player_refused(hub.MUTED, error.plain_words, error.retry_after)
    if error.kind is AiErrorKind.REFUSED:
        return HttpError("content_filter", error.plain_words)
    if isinstance(error.__cause__, LimitError):  # It is the token's limit, so the message is ours.
        return HttpError("rate_limit_exceeded", error.message, retry_after(error.retry_after))
    if error.model is None and error.kind is not AiErrorKind.BAD_REQUEST:
        is_rate_limited = error.kind is AiErrorKind.RATE_LIMITED
        code = "rate_limit_exceeded" if is_rate_limited else error.kind.lower()
        return HttpError(code, error.plain_words, retry_after(error.retry_after))
    if error.model is None:
        return HttpError("context_length_exceeded", f"{_TOO_LONG} {error.message}")
    if error.outcome == Outcome.TOO_LARGE:
        return HttpError("context_length_exceeded", f"{_TOO_LONG} Shorten the prompt.")
    # If the message mentions tools, a bridge that is the client asks again without them.
    extras = "tools or images" if has_tools else "images"
    if error.outcome == Outcome.UNSUPPORTED:
        message = f"This input is not supported by this bridge's models. Try it with no {extras}."
        return HttpError("unsupported_input", message)
    return bad_request(
        f"The model rejected the request. Check its length, its parameters and any {extras}. An "
        "admin can see why with dbwapi ai errors."
    )
