"""Builds error responses in OpenAI's format. They never quote a provider's message.

Another bridge may be the client, and reads these as `ai/replies/classify.py` says. So 401, 403 and
404 are kept for a wrong token or path, and nothing that a prompt can cause is a 5xx. A refusal of
one player has a code of its own, and goes only to a client that has named the player.
"""

import math
from functools import partial
from typing import Any, TypeVar

import msgspec

from bridge.ai.outcomes import Outcome
from bridge.ai.providers import hub
from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.text.spans import shorten

T = TypeVar("T")

RETRY_SECONDS = 5

_TOO_LONG = "That exceeds the maximum context length of the models here."

_CODES_BY_STATUS = {
    400: ("invalid_request", "unsupported_input", "content_filter", "context_length_exceeded"),
    401: ("invalid_api_key",),
    403: ("category_not_granted", hub.MUTED),
    404: ("key_not_found", "model_not_found", "unknown_url"),
    405: ("wrong_method",),
    408: ("slow_body",),
    412: ("precondition_failed",),
    413: ("request_too_large",),
    415: ("compressed_body",),
    429: (
        "rate_limit_exceeded",
        "queue_full",
        "too_many_requests",
        hub.OUT_OF_QUESTIONS,
        hub.OUT_OF_TOKENS,
    ),
    500: ("store_error", "internal_error"),
    503: ("all_failed", "no_models", "paused"),
}
_TYPE_BY_STATUS = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class HttpError(Exception):
    """An error response. Its code decides the HTTP status, and its message is for the client."""

    def __init__(self, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = next(status for status, codes in _CODES_BY_STATUS.items() if code in codes)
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
        raise bad_request(f"That is not {what}: {shorten(str(error), 300)}.") from None


def bad_token() -> HttpError:
    """Return the error for a token that is missing, wrong or removed."""
    return HttpError(
        "invalid_api_key",
        "The token is missing, wrong or removed. An admin makes one with dbwapi gateway add "
        "<name>. Send it as the API key, in Authorization: Bearer <token>.",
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
        message = f"This input is not supported by the models here. Try it with no {extras}."
        return HttpError("unsupported_input", message)
    return bad_request(
        f"The model rejected the request. Check its length, its parameters and any {extras}. An "
        "admin can see why with dbwapi ai errors."
    )
