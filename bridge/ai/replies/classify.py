"""Works out what a provider's reply means. Its structured fields override its HTTP status."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from http import HTTPStatus

from bridge.ai.outcomes import LIMITS, Outcome, Result
from bridge.ai.replies.completions import read_completion
from bridge.ai.replies.expected import Expected
from bridge.ai.replies.loose_json import Json, as_mapping, as_text, first_choice, parse
from bridge.ai.replies.retry_after import retry_after
from bridge.common.i18n import _

_REFUSED = (
    "content_filter", "content_policy", "invalid_prompt", "usage guidelines", "request blocked",
    "content exists risk", "data_inspection_failed",
)  # fmt: skip
_OUT_OF_QUOTA = (
    "insufficient_quota", "credit balance", "api usage limits", "spending limit",
    "key limit exceeded",
)  # fmt: skip
_PER_DAY = ("per day", "per-day", "perday")
# The last two come as 400s from Groq, but only an admin can fix them.
_BAD_KEY = (
    "api_key_invalid", "valid api key", "incorrect api key", "organization_restricted",
    "model_terms_required",
)  # fmt: skip
_UNKNOWN_MODEL = (
    "model_not_found", "model_decommissioned", "invalid_model", "not a valid model",
    "model not exist", "supported api model names",
)  # fmt: skip
# OpenRouter says the first with a 404 and llama.cpp the second with a 500, of healthy models.
_UNSUPPORTED = (
    "endpoints found that support", "tools param requires", "does not support tools",
    "input is not supported",
)  # fmt: skip
_COMPLAINT_FIELDS = (
    "error", "code", "type", "param", "message", "msg", "loc", "detail", "metadata", "raw",
)  # fmt: skip
_COMPLAINT_LENGTH = 4000


def classify(
    status: int,
    headers: Mapping[str, str],
    body: bytes,
    now: float,
    sent: bytes = b"",
    expected: Expected | None = None,
) -> Result:
    """Turn a whole HTTP reply into a Result: an answer, or a kind of failure.

    `headers` has lower-case names. `sent` is the request, whose words a reply may echo.
    """
    parsed = parse(body)
    error = _find_error(parsed, status)
    if error is None and HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        return read_completion(parsed or {}, expected or Expected())

    failure = _Failure(status, error, sent)
    result = Result(
        failure.outcome(),
        failure.describe(),
        status=status,
        complaint=failure.complaint,
        error=error or {},
    )
    if result.outcome not in LIMITS:
        return result
    is_daily_quota = any("perday" in quota.lower() for quota in failure.details("quotaId"))
    wait = retry_after(
        headers,
        retry_delays=[] if is_daily_quota else failure.details("retryDelay"),
        echoed_headers=as_mapping(failure.metadata.get("headers")),
        message=failure.message,
        now=now,
    )
    return replace(result, wait_seconds=wait, resets_daily=failure.states(_PER_DAY))


class _Failure:
    """An error reply, with the fields that show what kind of failure it is."""

    def __init__(self, status: int, error: Json | None, sent: bytes) -> None:
        self._is_json = error is not None
        self._error = error or {}
        self._sent = sent.decode(errors="replace").casefold()
        self.metadata = as_mapping(self._error.get("metadata"))
        self.message = as_text(self._error.get("message"))
        self.complaint = " ".join(_complaints(self._error, depth_left=12))[:_COMPLAINT_LENGTH]
        self._model = as_text((parse(sent) or {}).get("model"))
        code = self._error.get("status_code") or self._error.get("code")
        if isinstance(code, str) and re.fullmatch(r"[0-9]{3}", code):
            code = int(code)
        self._status = status
        if status < 300 and isinstance(code, int) and 400 <= code <= 599:
            self._status = code
        labels = [self._error.get("code"), self._error.get("type"), self.metadata.get("error_type")]
        labels += self.details("reason") + self.details("quotaId")
        self._labels = "\n".join(map(as_text, labels)).lower()

    def outcome(self) -> Outcome:
        """Return the outcome of the first rule that matches, or else a server error."""
        status = self._status
        upstream_error = " ".join(_complaints(self.metadata, depth_left=12)).casefold()
        rules = (
            (Outcome.REFUSED, "flagged_input" in self.metadata or self._mentions(_REFUSED)),
            (Outcome.REFUSED, any(phrase in upstream_error for phrase in _REFUSED)),
            (Outcome.TOO_LARGE, status == 413 or self._mentions(("request too large",))),
            (Outcome.UNSUPPORTED, self._mentions(_UNSUPPORTED)),
            (Outcome.OUT_OF_QUOTA, status == 402 or self.states(_OUT_OF_QUOTA)),
            (Outcome.OUT_OF_QUOTA, status == 429 and self.states(_PER_DAY)),
            (Outcome.BAD_KEY, status == 401 or self.states(_BAD_KEY)),
            (Outcome.UNKNOWN_MODEL, status in (404, 410) and self._names_model()),
            (Outcome.UNKNOWN_MODEL, self.states(_UNKNOWN_MODEL)),
            (Outcome.RATE_LIMITED, status == 429),
            (Outcome.BAD_KEY, status == 403 and self._is_json),
            (Outcome.BAD_REQUEST, status in (400, 422)),
        )
        return next((outcome for outcome, applies in rules if applies), Outcome.SERVER_ERROR)

    def _names_model(self) -> bool:
        """Return True if the message has the word "model", or the model's name."""
        name = re.escape(self._model or "model")
        return bool(re.search(rf"(?i)(?<![\w-])(?:models?|{name})(?![\w-])", self.message))

    def _mentions(self, phrases: tuple[str, ...]) -> bool:
        """Return True if the error's message or labels contain any of the phrases."""
        return any(
            phrase in self._labels or phrase in self.message.casefold() for phrase in phrases
        )

    def states(self, phrases: tuple[str, ...]) -> bool:
        """Return True if the error has any of the phrases, and not as an echo of the prompt.

        This is for phrases that would disable a model or cool it down, which a player must not be
        able to cause.
        """
        unsent = tuple(phrase for phrase in phrases if phrase not in self._sent)
        return self._mentions(unsent) or any(phrase in self._labels for phrase in phrases)

    def details(self, name: str) -> list[str]:
        """Return every string of this name in the error's `details`, as Google sends them."""
        return list(_values_named(name, self._error.get("details"), depth_left=6))

    def describe(self) -> str:
        """Return the status and the provider's own words, for admins."""
        if 300 <= self._status < 400:
            return _(
                "HTTP {status}, a redirect, which the bridge does not follow. Check the provider's "
                "URL",
                status=self._status,
            )
        if not self._is_json:
            return _(
                "HTTP {status}, and the reply does not come from an AI API", status=self._status
            )
        is_wrapped = "raw" in self.metadata or (self.complaint and not self.message)
        words = self.complaint if is_wrapped else (self.message or self._labels)
        return f"HTTP {self._status}: {words}"


def _find_error(parsed: Json | None, status: int) -> Json | None:
    """Return the error object in a reply, or None if there is none or the reply is not JSON."""
    if parsed is None:
        return None
    error = parsed.get("error") or first_choice(parsed).get("error")
    if isinstance(error, str):
        return {**parsed, "message": error}
    if fields := as_mapping(error):
        return fields
    return parsed if status >= 300 else None


def _values_named(name: str, data: object, depth_left: int) -> Iterator[str]:
    """Yield each string that is stored under this key, anywhere in nested JSON."""
    if isinstance(data, dict) and isinstance(data.get(name), str):
        yield data[name]
    if isinstance(data, dict | list) and depth_left:
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _values_named(name, inner, depth_left - 1)


def _complaints(data: object, depth_left: int) -> Iterator[str]:
    """Yield what an error says of its cause, but no field that echoes the prompt."""
    if not depth_left:
        return
    if isinstance(data, str):
        inner = parse(data)  # Mistral and OpenRouter write one error inside another, as text.
        if inner:
            yield from _complaints(inner, depth_left - 1)
        else:
            yield as_text(data)
    elif isinstance(data, dict | list):
        parts = map(data.get, _COMPLAINT_FIELDS) if isinstance(data, dict) else data
        for part in parts:
            yield from _complaints(part, depth_left - 1)
