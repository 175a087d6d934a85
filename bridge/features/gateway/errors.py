"""Errors in OpenAI's shape. No provider's words get into one.

Another bridge may be the client, and reads these as `bridge.ai.replies` says. So 401, 403 and
404 are kept for a wrong token or path, and nothing that a prompt can cause is a 5xx.
"""

import math
from http import HTTPStatus

from bridge.ai.messages import MAX_PROMPT_BYTES
from bridge.ai.outcomes import Outcome
from bridge.common.errors import AiError, AiErrorKind

RETRY_SECONDS = 5

_TYPES = {
    HTTPStatus.UNAUTHORIZED: "authentication_error",
    HTTPStatus.FORBIDDEN: "permission_error",
    HTTPStatus.TOO_MANY_REQUESTS: "rate_limit_error",
    HTTPStatus.INTERNAL_SERVER_ERROR: "server_error",
    HTTPStatus.SERVICE_UNAVAILABLE: "server_error",
}
_FAILURES = {
    AiErrorKind.RATE_LIMITED: (HTTPStatus.TOO_MANY_REQUESTS, "rate_limit_exceeded"),
    AiErrorKind.QUEUE_FULL: (HTTPStatus.TOO_MANY_REQUESTS, "queue_full"),
    AiErrorKind.ALL_FAILED: (HTTPStatus.SERVICE_UNAVAILABLE, "all_failed"),
    AiErrorKind.NO_MODELS: (HTTPStatus.SERVICE_UNAVAILABLE, "no_models"),
}


class HttpError(Exception):
    """The answer to a request that is not served. The message is for the client."""

    def __init__(
        self, status: HTTPStatus, code: str, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        kind = _TYPES.get(status, "invalid_request_error")
        self.body = {"error": {"message": message, "type": kind, "param": None, "code": code}}


def bad_request(message: str) -> HttpError:
    return HttpError(HTTPStatus.BAD_REQUEST, "invalid_request", message)


def too_large(message: str) -> HttpError:
    return HttpError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "request_too_large", message)


def bad_token() -> HttpError:
    return HttpError(
        HTTPStatus.UNAUTHORIZED,
        "invalid_api_key",
        "The token is missing, wrong or removed. An admin makes one with dbwapi gateway add "
        "<name>. Send it as the API key, in Authorization: Bearer <token>.",
        {"WWW-Authenticate": "Bearer"},
    )


def retry_after(seconds: float | None = None) -> dict[str, str]:
    return {"Retry-After": str(math.ceil(seconds or RETRY_SECONDS))}


def for_failure(error: AiError, *, has_tools: bool) -> HttpError:
    if error.kind is AiErrorKind.REFUSED:
        return HttpError(HTTPStatus.BAD_REQUEST, "content_filter", error.plain_words)
    if error.model is None and error.kind in _FAILURES:
        return HttpError(*_FAILURES[error.kind], error.plain_words, retry_after(error.retry_after))
    if error.model is None:
        return too_large(f"The prompt is over {MAX_PROMPT_BYTES:,} bytes. Shorten it.")
    if error.outcome == Outcome.TOO_LARGE:
        return too_large("The prompt is too large for the models here. Shorten it.")
    # Where tools are named, another bridge asks again without them.
    extras = "tools or images" if has_tools else "images"
    if error.outcome == Outcome.UNSUPPORTED:
        message = f"This input is not supported by the models here. Try it with no {extras}."
        return HttpError(HTTPStatus.BAD_REQUEST, "unsupported_input", message)
    return bad_request(
        f"The model rejected the request. Check its length, its parameters and any {extras}. An "
        "admin can see why with dbwapi ai errors."
    )
