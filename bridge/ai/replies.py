"""Works out what a provider's reply means. Its structured fields outrank its status."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from bridge.ai.messages import Tokens
from bridge.ai.outcomes import LIMITS, Outcome, Result
from bridge.ai.retry_after import retry_after
from bridge.common.i18n import _
from bridge.common.secrets import scrub

_REFUSED = (
    "content_filter", "content_policy", "invalid_prompt", "usage guidelines", "request blocked",
    "content exists risk",
)  # fmt: skip
_OUT_OF_QUOTA = (
    "insufficient_quota", "credit balance", "api usage limits", "spending limit",
    "key limit exceeded",
)  # fmt: skip
_PER_DAY = ("per day", "per-day", "perday")
# The last three come as 400s from Gemini and Groq, but only an admin can mend them.
_BAD_KEY = (
    "api_key_invalid", "valid api key", "incorrect api key", "location is not supported",
    "organization_restricted", "model_terms_required",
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


def classify(
    status: int, headers: Mapping[str, str], body: bytes, now: float, sent: bytes = b""
) -> Result:
    """`headers` has lower-case names. `sent` is the request, whose words a reply may echo."""
    parsed = _parse(body)
    error = _find_error(parsed, status)
    if error is None and HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        return _read_completion(parsed)

    failure = _Failure(status, error, sent)
    result = Result(failure.outcome(), failure.describe())
    if result.outcome not in LIMITS:
        return result
    is_daily_quota = any("perday" in quota.lower() for quota in failure.details("quotaId"))
    wait = retry_after(
        headers,
        retry_delays=[] if is_daily_quota else failure.details("retryDelay"),
        echoed_headers=_mapping(failure.metadata.get("headers")),
        message=failure.message,
        now=now,
    )
    return replace(result, wait_seconds=wait, resets_daily=failure.says(_PER_DAY))


class _Failure:
    def __init__(self, status: int, error: Mapping[str, Any] | None, sent: bytes) -> None:
        self._is_json = error is not None
        self._error = error or {}
        self._sent = sent.decode(errors="replace").casefold()
        self.metadata = _mapping(self._error.get("metadata"))
        self.message = _text(self._error.get("message"))
        code = self._error.get("code")
        if isinstance(code, str) and re.fullmatch(r"[0-9]{3}", code):
            code = int(code)
        self._status = status
        if status < 300 and isinstance(code, int) and 400 <= code <= 599:
            self._status = code
        labels = [self._error.get("code"), self._error.get("type"), self.metadata.get("error_type")]
        labels += self.details("reason") + self.details("quotaId")
        self._labels = "\n".join(map(_text, labels)).lower()

    def outcome(self) -> Outcome:
        status, mentions, says = self._status, self._mentions, self.says
        rules = (
            (Outcome.REFUSED, "flagged_input" in self.metadata or mentions(_REFUSED)),
            (Outcome.TOO_LARGE, status == 413 or mentions(("request too large",))),
            (Outcome.UNSUPPORTED, mentions(_UNSUPPORTED)),
            (Outcome.OUT_OF_QUOTA, status == 402 or says(_OUT_OF_QUOTA)),
            (Outcome.OUT_OF_QUOTA, status == 429 and says(_PER_DAY)),
            (Outcome.BAD_KEY, status == 401 or says(_BAD_KEY)),
            (Outcome.UNKNOWN_MODEL, status in (404, 410) or says(_UNKNOWN_MODEL)),
            (Outcome.RATE_LIMITED, status == 429),
            (Outcome.BAD_KEY, status == 403 and self._is_json),
            (Outcome.BAD_REQUEST, status in (400, 422)),
        )
        return next((outcome for outcome, applies in rules if applies), Outcome.SERVER_ERROR)

    def _mentions(self, phrases: tuple[str, ...]) -> bool:
        return any(
            phrase in self._labels or phrase in self.message.casefold() for phrase in phrases
        )

    def says(self, phrases: tuple[str, ...]) -> bool:
        """For words that would sideline the model: they must not be an echo of the prompt."""
        unsent = tuple(phrase for phrase in phrases if phrase not in self._sent)
        return self._mentions(unsent) or any(phrase in self._labels for phrase in phrases)

    def details(self, name: str) -> list[str]:
        return list(_values_named(name, self._error.get("details"), depth_left=6))

    def describe(self) -> str:
        if 300 <= self._status < 400:
            return _(
                "HTTP {status}, a redirect, which is never followed. Check apiUrl",
                status=self._status,
            )
        if not self._is_json:
            return _("HTTP {status}, with a body that is not the API's", status=self._status)
        return f"HTTP {self._status}: {self.message or self._labels}"


def _parse(body: bytes) -> Mapping[str, Any] | None:
    try:
        parsed = json.loads(body.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    if isinstance(parsed, list) and parsed:
        parsed = parsed[0]
    return parsed if isinstance(parsed, dict) else None


def _find_error(parsed: Mapping[str, Any] | None, status: int) -> Mapping[str, Any] | None:
    if parsed is None:
        return None
    error = parsed.get("error") or _first_choice(parsed).get("error")
    if isinstance(error, str):
        return {**parsed, "message": error}
    return _mapping(error) or (parsed if status >= 300 else None)


def _read_completion(parsed: Mapping[str, Any] | None) -> Result:
    choice = _first_choice(parsed or {})
    if parsed is None or not choice:
        return Result(Outcome.SERVER_ERROR, _("The reply is not a chat completion. Check apiUrl"))
    message, finish = _mapping(choice.get("message")), _text(choice.get("finish_reason"))
    if finish.lower().startswith("content_filter") or _text(message.get("refusal")).strip():
        return Result(Outcome.REFUSED, _("The provider's filter stopped the answer"))

    content = message.get("content")
    if isinstance(content, list):
        parts = [part for part in map(_mapping, content) if part.get("type") == "text"]
        content = "".join(_text(part.get("text")) for part in parts)
    text, calls = _without_thinking(_text(content)), _tool_calls(message.get("tool_calls"))
    if not text and not calls:
        detail = _("The answer has no text")
        if finish == "length":
            detail = _(
                "The answer has no text. It ran out of tokens: raise the limit in its params"
            )
        return Result(Outcome.EMPTY, detail)
    return Result(
        Outcome.OK,
        text=scrub(text),
        tool_calls=calls,
        tokens=_tokens(_mapping(parsed.get("usage"))),
        is_cut_short=finish == "length",
    )


def _without_thinking(text: str) -> str:
    kept: list[str] = []
    is_thinking = False
    for piece in re.split(r"(?i)(</?think>)", text):
        if piece.lower() == "<think>":
            is_thinking = True
        elif piece.lower() == "</think>":
            if not is_thinking:  # The model's template opened the block.
                kept.clear()
            is_thinking = False
        elif not is_thinking:
            kept.append(piece)
    return "".join(kept).strip()


def _tool_calls(raw: object) -> list[Mapping[str, Any]]:
    """Keep unknown fields: Gemini wants its signatures back with the results."""
    calls: list[Mapping[str, Any]] = []
    for index, call in enumerate(map(_mapping, raw if isinstance(raw, list) else ())):
        function = _mapping(call.get("function"))
        if name := _text(function.get("name")):
            arguments = function.get("arguments") or "{}"
            as_text = _text(arguments) or json.dumps(arguments)
            whole = {
                **call,
                "id": _text(call.get("id")) or f"call{index:05}",
                "type": "function",
                "function": {"name": name, "arguments": as_text},
            }
            calls.append(_cleaned(whole, depth_left=32))
    return calls


def _cleaned(data: Any, depth_left: int) -> Any:
    """A provider can echo its key anywhere in a tool call."""
    if isinstance(data, dict | list) and not depth_left:
        return None
    if isinstance(data, dict):
        return {scrub(_text(key)): _cleaned(item, depth_left - 1) for key, item in data.items()}
    if isinstance(data, list):
        return [_cleaned(item, depth_left - 1) for item in data]
    return scrub(_text(data)) if isinstance(data, str) else data


def _tokens(usage: Mapping[str, Any]) -> Tokens | None:
    prompt, completion, total = (
        count if isinstance(count, int) and 0 <= count < 2**31 else 0
        for count in map(usage.get, ("prompt_tokens", "completion_tokens", "total_tokens"))
    )
    # Some providers count hidden reasoning in the total alone.
    tokens = Tokens(prompt, max(completion, total - prompt))
    return tokens if tokens.total else None


def _first_choice(parsed: Mapping[str, Any]) -> Mapping[str, Any]:
    choices = parsed.get("choices")
    return _mapping(choices[0]) if isinstance(choices, list) and choices else {}


def _values_named(name: str, data: object, depth_left: int) -> Iterator[str]:
    if isinstance(data, dict) and isinstance(data.get(name), str):
        yield data[name]
    if isinstance(data, dict | list) and depth_left:
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _values_named(name, inner, depth_left - 1)


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    """JSON can spell half a character, which nothing after this point could encode."""
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""
