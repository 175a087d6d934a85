"""Puts a streamed reply together, event by event."""

import json
import re
from collections.abc import Callable
from typing import Any

from bridge.ai.completions import THINKING_TAG, content_of, reasoning_of, without_thinking
from bridge.ai.loose_json import Json, as_mapping, as_mappings, as_text, first_choice
from bridge.common.secrets import scrub_unfinished

_UNFINISHED_TAG = re.compile(r"(?i)</?(?:t[a-z]{0,6})?\Z")


class Stream:
    """What a call has received so far. It outlives a call that breaks off or is cancelled."""

    def __init__(self, on_word: Callable[[], object] = lambda: None) -> None:
        self._on_word = on_word
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[dict[str, Any]] = []
        self._call_at: dict[object, dict[str, Any]] = {}
        self._refusal = ""
        self._usage: Json = {}
        self.finish_reason = ""
        self.size = 0
        """The bytes that the model has written."""
        self.has_begun = False
        """The provider has set about an answer, and so may charge for it."""
        self.is_shown = False

    def add(self, chunk: Json) -> None:
        choice = first_choice(chunk)
        delta = as_mapping(choice.get("delta") or choice.get("message"))
        groq = as_mapping(chunk.get("x_groq"))
        self._usage = as_mapping(chunk.get("usage") or groq.get("usage")) or self._usage
        self.finish_reason = as_text(choice.get("finish_reason")) or self.finish_reason
        self._refusal = self._refusal or as_text(delta.get("refusal")).strip()
        before = self.size
        self._keep(self._content, content_of(delta))
        self._keep(self._reasoning, reasoning_of(delta))
        for part in as_mappings(delta.get("tool_calls")):
            self._add_to_call(part)
        if self.size > before:
            self._on_word()

    def text(self, *, begins_in_thought: bool) -> str:
        """Return what can be shown already."""
        content = "".join(self._content)
        if begins_in_thought and not THINKING_TAG.search(content):
            return ""
        content = _UNFINISHED_TAG.sub("", content)
        text = without_thinking(content)
        # The space after the last word says that the word, or the line, is whole.
        return scrub_unfinished(text + content[len(content.rstrip()) :] if text else "")

    def as_completion(self) -> Json:
        message = {
            "content": "".join(self._content),
            "reasoning_content": "".join(self._reasoning),
            "refusal": self._refusal,
            "tool_calls": [
                call
                | {"function": {key: "".join(parts) for key, parts in call["function"].items()}}
                for call in self._calls
            ],
        }
        choice = {"message": message, "finish_reason": self.finish_reason}
        return {"choices": [choice], "usage": self._usage}

    def _add_to_call(self, part: Json) -> None:
        index, call_id = str(part.get("index")), as_text(part.get("id"))
        call = self._call_at.get(index)
        # Gemini gives its calls no index, or all the same one.
        if call is None or (call_id and call_id != call.get("id", call_id)):
            call = self._call_at[index] = {"function": {"name": [], "arguments": []}}
            self._calls.append(call)
        extras = {k: v for k, v in part.items() if v and k not in ("index", "function")}
        call |= extras
        self.size += len(str(extras))
        function = as_mapping(part.get("function"))
        if not call["function"]["name"]:  # Some repeat it in each part.
            self._keep(call["function"]["name"], as_text(function.get("name")))
        arguments = function.get("arguments")
        written = json.dumps(arguments) if isinstance(arguments, dict) else as_text(arguments)
        self._keep(call["function"]["arguments"], written)

    def _keep(self, parts: list[str], text: str) -> None:
        if text:
            parts.append(text)
            self.size += len(text.encode())
