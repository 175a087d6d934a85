"""Reads a reply that holds no error: its text, its tool calls and what it used."""

import json
import secrets
from dataclasses import replace
from typing import Any

from bridge.ai.outcomes import Outcome, Result
from bridge.ai.replies.endings import Ending, ending_of, finish_reason_of
from bridge.ai.replies.expected import Expected
from bridge.ai.replies.loose_json import Json, as_mapping, as_mappings, as_text, first_choice
from bridge.ai.replies.model_text import ModelText, read_whole
from bridge.ai.replies.usage import cached_tokens_of, charge_of, counts_reasoning, tokens_of
from bridge.common.i18n import _
from bridge.common.secrets import scrub


def read_completion(parsed: Json, expected: Expected) -> Result:
    choice = first_choice(parsed)
    if not choice:
        return Result(Outcome.SERVER_ERROR, _("The reply is not a chat completion. Check apiUrl"))
    message, usage = as_mapping(choice.get("message")), as_mapping(parsed.get("usage"))
    ending, written = ending_of(finish_reason_of(choice)), read_whole(content_of(message), expected)
    tokens = tokens_of(usage)
    result = Result(
        Outcome.OK,
        tokens=tokens,
        has_usage=bool(tokens),
        cached_tokens=cached_tokens_of(usage),
        usd=charge_of(usage),
        is_cut_short=ending is Ending.OUT_OF_TOKENS,
        has_reasoned=written.has_reasoned or bool(reasoning_of(message)) or counts_reasoning(usage),
        began_in_thought=written.began_in_thought,
        fingerprint=as_text(parsed.get("system_fingerprint")),
    )
    if ending is Ending.FILTERED or as_text(message.get("refusal")).strip():
        detail = _("The provider's filter stopped the answer")
        return replace(result, outcome=Outcome.REFUSED, detail=detail)
    if ending is Ending.BROKEN:
        detail = _("The answer broke off before its end")
        return replace(result, outcome=Outcome.SERVER_ERROR, detail=detail, is_cut_short=True)
    # A server may send a call both as text and as a real call, which must not run twice.
    calls = _tool_calls(message.get("tool_calls"), expected) or _text_calls(written, expected)
    if not calls and (written.has_call_markup or ending is Ending.BAD_CALL):
        detail = _("It wrote a tool call that cannot be read, or that names no tool it was offered")
        return replace(result, outcome=Outcome.EMPTY, detail=detail, has_bad_call=True)
    if (text := written.answer.strip()) or calls:
        reasoning = scrub(as_text(message.get("reasoning_content"))) if calls else ""
        return replace(result, text=scrub(text), tool_calls=calls, reasoning=reasoning)
    detail = _("The answer has no text")
    if result.is_cut_short:
        detail = _(
            "The answer has no text. It ran out of tokens: raise maxOutputTokens, or its own cap"
        )
    return replace(result, outcome=Outcome.EMPTY, detail=detail)


def content_of(message: Json) -> str:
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
    """Keep unknown fields: Gemini wants its signatures back with the results."""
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
            calls.append(_cleaned(whole, depth_left=32))
    return calls


def _cleaned(data: Any, depth_left: int) -> Any:
    """A provider can echo its key anywhere in a tool call."""
    if isinstance(data, dict | list) and not depth_left:
        return None
    if isinstance(data, dict):
        return {scrub(as_text(key)): _cleaned(item, depth_left - 1) for key, item in data.items()}
    if isinstance(data, list):
        return [_cleaned(item, depth_left - 1) for item in data]
    return scrub(as_text(data)) if isinstance(data, str) else data
