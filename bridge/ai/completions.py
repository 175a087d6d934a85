"""Reads a reply that holds no error: its text, its tool calls and what it used."""

import json
import re
from dataclasses import replace
from typing import Any

from bridge.ai.loose_json import Json, as_mapping, as_mappings, as_text, first_choice
from bridge.ai.messages import Tokens
from bridge.ai.outcomes import Outcome, Result
from bridge.common.i18n import _
from bridge.common.secrets import scrub

_TAG = "</?(?:think|thought)>"
# One that stands in quotes is part of the answer.
THINKING_TAG = re.compile(rf"""(?i)(?=<)(?!(?<=`){_TAG}`|(?<="){_TAG}"|(?<='){_TAG}')({_TAG})""")


def read_completion(parsed: Json) -> Result:
    choice = first_choice(parsed)
    if not choice:
        return Result(Outcome.SERVER_ERROR, _("The reply is not a chat completion. Check apiUrl"))
    message, usage = as_mapping(choice.get("message")), as_mapping(parsed.get("usage"))
    finish, content = as_text(choice.get("finish_reason")).lower(), content_of(message)
    first_tag, cost = THINKING_TAG.search(content), usage.get("cost")
    result = Result(
        Outcome.OK,
        tokens=_tokens(usage),
        usd=cost if isinstance(cost, int | float) and 0 <= cost < 1e6 else None,
        is_cut_short=finish in ("length", "max_tokens", "model_length"),
        has_reasoned=bool(first_tag or reasoning_of(message)) or _counts_reasoning(usage),
        began_in_thought=bool(first_tag and first_tag[0].startswith("</")),
    )
    if finish.startswith("content_filter") or as_text(message.get("refusal")).strip():
        detail = _("The provider's filter stopped the answer")
        return replace(result, outcome=Outcome.REFUSED, detail=detail)
    if finish in ("error", "insufficient_system_resource"):
        detail = _("The answer broke off before its end")
        return replace(result, outcome=Outcome.SERVER_ERROR, detail=detail, is_cut_short=True)
    text, calls = without_thinking(content), _tool_calls(message.get("tool_calls"))
    if text or calls:
        reasoning = scrub(as_text(message.get("reasoning_content"))) if calls else ""
        return replace(result, text=scrub(text), tool_calls=calls, reasoning=reasoning)
    detail = _("The answer has no text")
    if result.is_cut_short:
        detail = _(
            "The answer has no text. It ran out of tokens: raise maxOutputTokens, or its own cap"
        )
    return replace(result, outcome=Outcome.EMPTY, detail=detail)


def content_of(message: Json) -> str:
    content = message.get("content")
    parts = [part.get("text") for part in as_mappings(content) if part.get("type") == "text"]
    return "".join(map(as_text, [content, *parts]))


def reasoning_of(message: Json) -> str:
    return as_text(message.get("reasoning_content")) or as_text(message.get("reasoning"))


def without_thinking(text: str) -> str:
    kept: list[str] = []
    is_thinking = False
    for index, piece in enumerate(THINKING_TAG.split(text)):
        if index % 2:
            if piece.startswith("</") and not is_thinking:  # The model's template opened the block.
                kept.clear()
            is_thinking = not piece.startswith("</")
        elif not is_thinking:
            kept.append(piece)
    return "".join(kept).strip()


def _tool_calls(raw: object) -> list[Json]:
    """Keep unknown fields: Gemini wants its signatures back with the results."""
    calls: list[Json] = []
    for index, call in enumerate(as_mappings(raw)):
        function = as_mapping(call.get("function"))
        if name := as_text(function.get("name")):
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


def _tokens(usage: Json) -> Tokens | None:
    prompt, completion, total = _counts(usage)
    # Some providers count hidden reasoning in the total alone.
    tokens = Tokens(prompt, max(completion, total - prompt))
    return tokens if tokens.total else None


def _counts_reasoning(usage: Json) -> bool:
    prompt, completion, total = _counts(usage)
    details = as_mapping(usage.get("completion_tokens_details"))
    return bool(details.get("reasoning_tokens")) or total > prompt + completion > 0


def _counts(usage: Json) -> list[int]:
    counts = map(usage.get, ("prompt_tokens", "completion_tokens", "total_tokens"))
    return [count if isinstance(count, int) and 0 <= count < 2**31 else 0 for count in counts]
