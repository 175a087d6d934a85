"""Reads a reply that holds no error: its text, its tool calls and what it used."""

import json
import re
import secrets
from dataclasses import replace
from enum import Enum
from typing import Any

from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.replies.expected import Expected
from bridge.ai.replies.loose_json import Json, as_mapping, as_mappings, as_text, first_choice
from bridge.ai.replies.model_text import ModelText, read_whole
from bridge.common.i18n import _
from bridge.common.secrets import scrub


class Ending(Enum):
    """The ways in which an answer can end early.

    Each value is a pattern for the `finish_reason`s of its kind. Any other reason means a whole
    answer.
    """

    FILTERED = "content.filter|sensitive|safety|recitation|prohibited|blocklist|spii|refusal"
    BAD_CALL = "malformed_function_call|unexpected_tool_call"
    BROKEN = "error|abort|cancel|time.?out|insufficient_system_resource"
    OUT_OF_TOKENS = "length|max_tokens|context_window_exceeded"


def ending_of(reason: str) -> Ending | None:
    """Return the kind of early ending that a `finish_reason` names, or None for a whole answer."""
    return next((kind for kind in Ending if re.search(kind.value, reason.lower())), None)


def finish_reason_of(choice: Json) -> str:
    """Return a choice's finish reason, preferring an early ending that OpenRouter passes on."""
    native = as_text(choice.get("native_finish_reason"))
    return native if ending_of(native) else as_text(choice.get("finish_reason"))


def read_completion(parsed: Json, expected: Expected) -> Result:
    """Turn a chat completion into a Result, which is a failure if it holds no usable answer."""
    choice = first_choice(parsed)
    if not choice:
        return Result(
            Outcome.SERVER_ERROR,
            _("The reply is not an answer from a chat API. Check the provider's URL"),
        )
    message, usage = as_mapping(choice.get("message")), as_mapping(parsed.get("usage"))
    ending = ending_of(finish_reason_of(choice))
    written = read_whole(content_of(message), expected)
    tokens = _tokens_of(usage)
    result = Result(
        Outcome.OK,
        tokens=tokens,
        has_usage=bool(tokens),
        cached_tokens=_cached_tokens_of(usage),
        usd=_charge_of(usage),
        is_cut_short=ending is Ending.OUT_OF_TOKENS,
        has_reasoned=written.has_reasoned
        or bool(reasoning_of(message))
        or _counts_reasoning(usage),
        began_in_thought=written.began_in_thought,
        fingerprint=as_text(parsed.get("system_fingerprint")),
    )
    if ending is Ending.FILTERED or as_text(message.get("refusal")).strip():
        detail = _("The provider's content filter stopped the answer")
        return replace(result, outcome=Outcome.REFUSED, detail=detail)
    if ending is Ending.BROKEN:
        detail = _("The answer stopped before it was complete")
        return replace(result, outcome=Outcome.SERVER_ERROR, detail=detail, is_cut_short=True)
    # A server may send a call both as text and as a real call, which must not run twice.
    calls = _tool_calls(message.get("tool_calls"), expected) or _text_calls(written, expected)
    if not calls and (written.has_call_markup or ending is Ending.BAD_CALL):
        detail = _(
            "The model tried to use a tool, but wrote the call wrongly or named an unknown tool"
        )
        return replace(result, outcome=Outcome.EMPTY, detail=detail, has_bad_call=True)
    text = written.answer.strip()
    if text or calls:
        reasoning = scrub(as_text(message.get("reasoning_content"))) if calls else ""
        return replace(result, text=scrub(text), tool_calls=calls, reasoning=reasoning)
    detail = _("The answer has no text")
    if result.is_cut_short:
        detail = _(
            "The answer has no text, because the model ran out of tokens. Raise maxOutputTokens, "
            "or max_tokens if the model's params set it"
        )
    return replace(result, outcome=Outcome.EMPTY, detail=detail)


def content_of(message: Json) -> str:
    """Return the text of a message, or of a stream's delta."""
    return _text_in(message.get("content"))


def reasoning_of(message: Json) -> str:
    """Return the reasoning from its own field, or from Mistral's `thinking` parts."""
    parts = [part for part in as_mappings(message.get("content")) if part.get("type") == "thinking"]
    return (
        as_text(message.get("reasoning_content"))
        or as_text(message.get("reasoning"))
        or "".join(_text_in(part.get("thinking")) for part in parts)
    )


def _text_in(content: object) -> str:
    """Return the text of content that is either a string or a list of parts."""
    parts = [part.get("text") for part in as_mappings(content) if part.get("type") == "text"]
    return "".join(map(as_text, [content, *parts]))


def _text_calls(written: ModelText, expected: Expected) -> list[Json]:
    """Return the calls that were written as text, or none unless each names an offered tool."""
    if any(call.name not in expected.tools for call in written.calls):
        return []
    # Mistral takes only ids of nine letters and digits.
    calls = [{"id": secrets.token_hex(5)[:9], "function": c._asdict()} for c in written.calls]
    return _tool_calls(calls, expected)


def _tool_calls(raw: object, expected: Expected) -> list[Json]:
    """Return tool calls in OpenAI's format, with anything that was missing filled in.

    Unknown fields are kept, because Gemini wants its signatures back with the results.
    """
    calls: list[Json] = []
    for index, call in enumerate(as_mappings(raw)):
        function = as_mapping(call.get("function"))
        if name := expected.tool_name(as_text(function.get("name"))):
            arguments = function.get("arguments") or "{}"
            written = as_text(arguments) or json.dumps(arguments)
            whole = {
                **call,
                "id": as_text(call.get("id")) or f"call{index:05}",
                "type": "function",
                "function": {"name": name, "arguments": written},
            }
            calls.append(_scrubbed(whole, depth_left=32))
    return calls


def _scrubbed(data: Any, depth_left: int) -> Any:
    """Return JSON data with secrets masked, since a provider can echo its key anywhere."""
    if isinstance(data, dict | list) and not depth_left:
        return None
    if isinstance(data, dict):
        return {scrub(as_text(key)): _scrubbed(item, depth_left - 1) for key, item in data.items()}
    if isinstance(data, list):
        return [_scrubbed(item, depth_left - 1) for item in data]
    return scrub(as_text(data)) if isinstance(data, str) else data


def _tokens_of(usage: Json) -> Tokens | None:
    """Return the tokens that a reply's `usage` reports, or None if it reports none."""
    prompt, completion, total = _token_counts(usage)
    # Some providers count hidden reasoning in the total alone.
    tokens = Tokens(prompt, max(completion, total - prompt))
    return tokens if tokens.total else None


def _cached_tokens_of(usage: Json) -> int:
    """Return how many of the prompt's tokens came from the provider's cache."""
    details = as_mapping(usage.get("prompt_tokens_details"))
    # DeepSeek uses the second name.
    cached = _count(details.get("cached_tokens")) or _count(usage.get("prompt_cache_hit_tokens"))
    return min(cached, _count(usage.get("prompt_tokens")))


def _charge_of(usage: Json) -> float | None:
    """Return the dollars that the provider reports, if it does.

    When the user brings their own key, OpenRouter's `cost` is only its own fee. Otherwise the
    upstream cost is already part of `cost`.
    """
    cost = _dollars(usage.get("cost"))
    if usage.get("is_byok") is not True:
        return cost
    upstream = _dollars(as_mapping(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def _counts_reasoning(usage: Json) -> bool:
    """Return True if a reply's `usage` shows that tokens were spent on reasoning."""
    prompt, completion, total = _token_counts(usage)
    details = as_mapping(usage.get("completion_tokens_details"))
    return bool(details.get("reasoning_tokens")) or total > prompt + completion > 0


def _token_counts(usage: Json) -> list[int]:
    """Return the prompt, completion and total counts of a reply's `usage`."""
    return [_count(usage.get(f"{kind}_tokens")) for kind in ("prompt", "completion", "total")]


def _count(value: object) -> int:
    """Return a value if it is a plausible count of tokens, or else 0."""
    return value if isinstance(value, int) and 0 <= value < 2**31 else 0


def _dollars(value: object) -> float | None:
    """Return a value if it is a plausible cost, or else None."""
    return value if isinstance(value, int | float) and 0 <= value < 1e6 else None
