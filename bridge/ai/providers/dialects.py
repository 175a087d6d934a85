"""Learns from a model's rejections how it wants its requests written.

A rejected output cap gets its other name, or a lower value. Another rejected parameter, or field of
a message, is left out. Of `response_format` and `tool_choice`, only the kind that is not supported
is left out, and never because of a bad schema. `Form` lists the changes to a request's shape. A fix
that leads to an answer is remembered for a week, or until `model reset`.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

import msgspec
from msgspec.structs import replace

from bridge.ai.messages import Message
from bridge.ai.replies.loose_json import as_mapping, as_mappings
from bridge.common.i18n import N_, _

Body = dict[str, Any]

CAP_NAMES = ("max_tokens", "max_completion_tokens")
FEWEST_TOKENS = 16

_LOWEST_GUESS = 512
_ESSENTIAL = ("model", "messages", "tools", *CAP_NAMES)
# These change what the answer is. So only a kind that is unsupported is left out.
_MEANINGFUL = ("response_format", "tool_choice")
_MESSAGE_FIELDS = ("reasoning_content", "extra_content", "name")
_SYNONYMS = {
    "frequency_penalty": "penalty|penalties",
    "presence_penalty": "penalty|penalties",
    "stop": "stop_sequences",
    "stream": "streaming",
    "stream_options": "include_usage",
    "seed": "random_seed",
}
_CAP = re.compile(r"\bmax(?:imum)?[_ ](?:completion[_ ]|output[_ ]|new[_ ])?tokens\b")
_TOO_HIGH = re.compile(r"too (?:large|high|big)|at most|less than|range|exceed|maximum|above|[<>]")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|un(?:known|recognized|expected)"
    r"|not (?:permitted|allowed|enabled)|unavailable"
)
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Form(StrEnum):
    """A change to the shape of a request that some models need. Its value is shown to admins."""

    NO_SYSTEM_ROLE = N_("system text goes in the first user message")
    TOOLS_WITHOUT_REASONING = N_("reasoning_effort is none beside tools")
    SIGNED_CALLS = N_("each tool call has a thought signature")
    REASONED_CALLS = N_("each tool call has reasoning_content")
    SHORT_CALL_IDS = N_("tool call ids have nine characters")


class Dialect(msgspec.Struct, frozen=True, omit_defaults=True):
    """How one model's requests must differ from OpenAI's standard form."""

    cap_names: tuple[str, ...] = CAP_NAMES
    """The names for the output cap that the model has not rejected."""
    highest_cap: int = 0
    """The highest output cap that the model takes, or 0 if none is known."""
    dropped: frozenset[str] = frozenset()
    """The parameters to leave out."""
    dropped_from_messages: frozenset[str] = frozenset()
    forms: frozenset[Form] = frozenset()

    def write(self, plain: Body, cap_name: str, cap: int) -> Body:
        """Return a standard request body rewritten in this dialect, with this output cap."""
        body = {
            key: value for key, value in plain.items() if _param_key(key, value) not in self.dropped
        }
        if "stream" not in body:
            body.pop("stream_options", None)
        if self.cap_names:
            name = cap_name if cap_name in self.cap_names else self.cap_names[0]
            body[name] = min(cap, self.highest_cap or cap)
        messages = [self._write_message(message) for message in body["messages"]]
        if Form.NO_SYSTEM_ROLE in self.forms:
            messages = _without_system_role(messages)
        if (
            Form.TOOLS_WITHOUT_REASONING in self.forms
            and "tools" in body
            and "reasoning_effort" not in self.dropped
        ):
            body["reasoning_effort"] = "none"
        lacks_reasoning = any(
            m.get("tool_calls") and not m.get("reasoning_content") for m in messages
        )
        takes_reasoning = "reasoning_content" not in self.dropped_from_messages
        if Form.REASONED_CALLS in self.forms and lacks_reasoning and takes_reasoning:
            messages = [_with_reasoning(message) for message in messages]
            if "thinking" not in self.dropped:
                body["thinking"] = {"type": "disabled"}
        return body | {"messages": messages}

    def fixed(self, sent: Body, complaint: str) -> "Dialect | None":
        """Return a dialect that avoids what a rejection complains of, or None if none does."""
        snake_case = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", complaint).casefold()
        return next((new for new in self._possible_fixes(sent, snake_case) if new != self), None)

    def merged_with(self, other: "Dialect") -> "Dialect":
        """Combine two dialects, since concurrent requests may each have learnt something."""
        known_caps = [cap for cap in (self.highest_cap, other.highest_cap) if cap]
        return Dialect(
            tuple(name for name in self.cap_names if name in other.cap_names),
            min(known_caps, default=0),
            self.dropped | other.dropped,
            self.dropped_from_messages | other.dropped_from_messages,
            self.forms | other.forms,
        )

    def lessons(self) -> list[str]:
        """Describe each difference from the standard form, for admins."""
        names = sorted(self.dropped | self.dropped_from_messages)
        lessons = [_("{name} is left out", name=name) for name in names]
        lessons += [_(form) for form in sorted(self.forms)]
        if self.cap_names != CAP_NAMES:
            names = [
                _("the answer's length is limited with {name}", name=name)
                for name in self.cap_names
            ]
            lessons += names or [_("the answer's length is not limited")]
        if self.highest_cap:
            lessons.append(_("an answer has at most {tokens:,} tokens", tokens=self.highest_cap))
        return lessons

    def _possible_fixes(self, sent: Body, complaint: str) -> Iterator["Dialect"]:
        """Yield the dialects that might satisfy a lower-case complaint, the likeliest first."""
        messages = sent["messages"]
        calls = [call for message in messages for call in as_mappings(message.get("tool_calls"))]
        is_unsupported = bool(_UNSUPPORTED.search(complaint))
        for form, applies in (
            (
                Form.TOOLS_WITHOUT_REASONING,
                "tools" in sent and _mentions("reasoning_effort", complaint),
            ),
            (Form.SIGNED_CALLS, calls and re.search(r"missing.{0,20}thought.signature", complaint)),
            (
                Form.REASONED_CALLS,
                calls and "reasoning_content" in complaint and not is_unsupported,
            ),
            (
                Form.SHORT_CALL_IDS,
                calls and re.search(r"call.ids?\b.*(?:length|must be|long)", complaint),
            ),
        ):
            if applies:
                yield replace(self, forms=self.forms | {form})
        if _CAP.search(complaint):
            yield from self._possible_cap_fixes(sent, complaint, is_unsupported)
        optional = sent.keys() - set(_ESSENTIAL)
        is_bad_schema = re.search(r"invalid (?:json )?schema|in context=", complaint)
        if is_bad_schema or not is_unsupported:
            optional -= set(_MEANINGFUL)
        if named := _mentioned(optional, complaint):
            if "stream_options" in named:  # Such a complaint may well speak of streams.
                named -= {"stream"}
            yield replace(
                self, dropped=self.dropped | {_param_key(name, sent[name]) for name in named}
            )
        fields = {key for holder in (*messages, *calls) for key in holder}
        if named := _mentioned(fields & {*_MESSAGE_FIELDS}, complaint):
            yield replace(self, dropped_from_messages=self.dropped_from_messages | named)
        has_system = any(message.get("role") == "system" for message in messages)
        if has_system and re.search(
            r"\bsystem|developer instruction|must alternate|only user and assistant", complaint
        ):
            yield replace(self, forms=self.forms | {Form.NO_SYSTEM_ROLE})

    def _possible_cap_fixes(
        self, sent: Body, complaint: str, is_unsupported: bool
    ) -> Iterator["Dialect"]:
        """Yield the dialects with a lower output cap, or with another name for the cap."""
        for name in sent.keys() & CAP_NAMES:
            if _TOO_HIGH.search(complaint) and sent[name] > FEWEST_TOKENS:
                highest = _lower_cap(sent[name], complaint)
                if highest < sent[name]:
                    yield replace(self, highest_cap=highest)
            elif is_unsupported or len(self.cap_names) > 1:
                yield replace(self, cap_names=tuple(n for n in self.cap_names if n != name))

    def _write_message(self, message: Message) -> Body:
        """Return one message rewritten in this dialect."""
        written = _without(message, self.dropped_from_messages)
        if calls := as_mappings(written.get("tool_calls")):
            calls = [_without(call, self.dropped_from_messages) for call in calls]
            if Form.SIGNED_CALLS in self.forms and not calls[0].get("extra_content"):
                calls = [{"extra_content": _NO_SIGNATURE, **call} for call in calls]
            if Form.SHORT_CALL_IDS in self.forms:
                calls = [{**call, "id": _short_id(call.get("id"))} for call in calls]
            written["tool_calls"] = calls
        if Form.SHORT_CALL_IDS in self.forms and "tool_call_id" in written:
            written["tool_call_id"] = _short_id(written["tool_call_id"])
        return written


def _lower_cap(rejected: int, complaint: str) -> int:
    """Return the largest number in a complaint that is below the rejected cap, or else a guess."""
    numbers = re.findall(r"(?<![\w.-])\d{2,9}(?![\w-])", complaint.replace(",", ""))
    below = [int(number) for number in numbers if int(number) < rejected]
    if not below:
        cap = min(rejected, max(_LOWEST_GUESS, rejected // 2))
    elif "exclusive" in complaint:
        cap = max(below) - 1
    else:
        cap = max(below)
    return max(FEWEST_TOKENS, cap)


def _param_key(name: str, value: object) -> str:
    """Return how a parameter is listed in `dropped`: by name, and if meaningful by kind too."""
    if name not in _MEANINGFUL:
        return name
    return f"{name} {as_mapping(value).get('type', value)}"


def _mentioned(names: Iterable[str], complaint: str) -> set[str]:
    """Return those of the names that a complaint mentions."""
    return {name for name in names if _mentions(name, complaint)}


def _mentions(name: str, complaint: str) -> bool:
    """Return True if a complaint has this name, or a synonym of it, as a whole word."""
    spellings = re.escape(name.casefold())
    if name in _SYNONYMS:
        spellings += f"|{_SYNONYMS[name]}"
    return bool(re.search(rf"\b(?:{spellings})\b", complaint))


def _without(fields: Message, names: frozenset[str]) -> Body:
    """Return a copy of a mapping without these keys."""
    return {key: value for key, value in fields.items() if key not in names}


def _short_id(call_id: object) -> str:
    """Return a tool call's id as nine letters and digits, the same way each time."""
    if re.fullmatch(r"[A-Za-z0-9]{9}", str(call_id)):
        return str(call_id)
    return hashlib.sha256(str(call_id).encode()).hexdigest()[:9]


def _with_reasoning(message: Body) -> Body:
    """Give a message with tool calls a placeholder for its reasoning, if it has none."""
    return {"reasoning_content": " ", **message} if message.get("tool_calls") else message


def _without_system_role(messages: list[Body]) -> list[Body]:
    """Move the text of the system messages into the first user message."""
    system = [m.get("content") for m in messages if m.get("role") == "system"]
    others = [m for m in messages if m.get("role") != "system"]
    if not system:
        return others
    if not others or others[0].get("role") != "user":
        return [{"role": "user", "content": _joined(system)}, *others]
    first, *rest = others
    return [first | {"content": _joined([*system, first.get("content")])}, *rest]


def _joined(contents: list[object]) -> object:
    """Join the contents of messages: as one string, or as a list of parts if any is a list."""
    if not any(isinstance(content, list) for content in contents):
        return "\n\n".join(str(content) for content in contents if content)
    parts: list[object] = []
    for content in contents:
        if isinstance(content, list):
            parts += content
        elif content:
            parts.append({"type": "text", "text": content})
    return parts
