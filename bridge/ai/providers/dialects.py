"""How one model wants its requests written, learnt from what it rejects."""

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
# These change what the answer is. So only the kind that is not taken at all is left out.
_MEANINGFUL = ("response_format", "tool_choice")
_MESSAGE_FIELDS = ("reasoning_content", "extra_content", "name")
_OTHER_WORDS = {
    "frequency_penalty": "penalty|penalties",
    "presence_penalty": "penalty|penalties",
    "stop": "stop_sequences",
    "stream": "streaming",
    "stream_options": "include_usage",
    "seed": "random_seed",
}
_CAP = re.compile(r"\bmax(?:imum)?[_ ](?:completion[_ ]|output[_ ]|new[_ ])?tokens\b")
_TOO_HIGH = re.compile(r"too (?:large|high|big)|at most|less than|range|exceed|maximum|above|[<>]")
_NOT_TAKEN = re.compile(
    r"unsupported|not support|un(?:known|recognized|expected)"
    r"|not (?:permitted|allowed|enabled)|unavailable"
)
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Form(StrEnum):
    NO_SYSTEM_ROLE = N_("system text goes in the first user message")
    TOOLS_WITHOUT_REASONING = N_("reasoning_effort is none beside tools")
    SIGNED_CALLS = N_("each tool call has a thought signature")
    REASONED_CALLS = N_("each tool call has reasoning_content")
    SHORT_CALL_IDS = N_("tool call ids have nine characters")


class Dialect(msgspec.Struct, frozen=True, omit_defaults=True):
    cap_names: tuple[str, ...] = CAP_NAMES
    """Those that it has not rejected."""
    highest_cap: int = 0
    dropped: frozenset[str] = frozenset()
    dropped_from_messages: frozenset[str] = frozenset()
    forms: frozenset[Form] = frozenset()

    def write(self, plain: Body, cap_name: str, cap: int) -> Body:
        body = {
            key: value for key, value in plain.items() if _lesson(key, value) not in self.dropped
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
        is_foreign = any(m.get("tool_calls") and not m.get("reasoning_content") for m in messages)
        takes_reasoning = "reasoning_content" not in self.dropped_from_messages
        if Form.REASONED_CALLS in self.forms and is_foreign and takes_reasoning:
            messages = [_with_reasoning(message) for message in messages]
            if "thinking" not in self.dropped:
                body["thinking"] = {"type": "disabled"}
        return body | {"messages": messages}

    def mended(self, sent: Body, complaint: str) -> "Dialect | None":
        """Return the dialect with what the complaint names mended, if it names anything sent."""
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", complaint).casefold()
        return next((new for new in self._mends(sent, words) if new != self), None)

    def with_lessons(self, other: "Dialect") -> "Dialect":
        """Requests in flight together may each have learnt something."""
        return Dialect(
            tuple(name for name in self.cap_names if name in other.cap_names),
            min(filter(None, (self.highest_cap, other.highest_cap)), default=0),
            self.dropped | other.dropped,
            self.dropped_from_messages | other.dropped_from_messages,
            self.forms | other.forms,
        )

    def lessons(self) -> list[str]:
        names = sorted(self.dropped | self.dropped_from_messages)
        lessons = [_("no {name}", name=name) for name in names] + [*map(_, sorted(self.forms))]
        if self.cap_names != CAP_NAMES:
            names = [_("the cap is {name}", name=name) for name in self.cap_names]
            lessons += names or [_("no cap")]
        if self.highest_cap:
            lessons.append(_("at most {tokens:,} tokens", tokens=self.highest_cap))
        return lessons

    def _mends(self, sent: Body, words: str) -> Iterator["Dialect"]:
        """Yield the likeliest first."""
        messages = sent["messages"]
        calls = [call for message in messages for call in as_mappings(message.get("tool_calls"))]
        is_not_taken = bool(_NOT_TAKEN.search(words))
        for form, applies in (
            (Form.TOOLS_WITHOUT_REASONING, "tools" in sent and _names("reasoning_effort", words)),
            (Form.SIGNED_CALLS, calls and re.search(r"missing.{0,20}thought.signature", words)),
            (Form.REASONED_CALLS, calls and "reasoning_content" in words and not is_not_taken),
            (
                Form.SHORT_CALL_IDS,
                calls and re.search(r"call.ids?\b.*(?:length|must be|long)", words),
            ),
        ):
            if applies:
                yield replace(self, forms=self.forms | {form})
        if _CAP.search(words):
            yield from self._cap_mends(sent, words, is_not_taken)
        may_lose_meaning = is_not_taken and not re.search(
            r"invalid (?:json )?schema|in context=", words
        )
        optional = sent.keys() - {*_ESSENTIAL, *(() if may_lose_meaning else _MEANINGFUL)}
        if named := _named(optional, words):
            if "stream_options" in named:  # Such a complaint may well speak of streams.
                named -= {"stream"}
            yield replace(
                self, dropped=self.dropped | {_lesson(name, sent[name]) for name in named}
            )
        fields = {key for holder in (*messages, *calls) for key in holder}
        if named := _named(fields & {*_MESSAGE_FIELDS}, words):
            yield replace(self, dropped_from_messages=self.dropped_from_messages | named)
        has_system = any(message.get("role") == "system" for message in messages)
        if has_system and re.search(
            r"\bsystem|developer instruction|must alternate|only user and assistant", words
        ):
            yield replace(self, forms=self.forms | {Form.NO_SYSTEM_ROLE})

    def _cap_mends(self, sent: Body, words: str, is_not_taken: bool) -> Iterator["Dialect"]:
        for name in sent.keys() & CAP_NAMES:
            if _TOO_HIGH.search(words) and sent[name] > FEWEST_TOKENS:
                numbers = re.findall(r"(?<![\w.-])\d{2,9}(?![\w-])", words.replace(",", ""))
                below = [int(n) - ("exclusive" in words) for n in numbers if int(n) < sent[name]]
                guess = min(sent[name], max(_LOWEST_GUESS, sent[name] // 2))
                if (highest := max(FEWEST_TOKENS, *below or [guess])) < sent[name]:
                    yield replace(self, highest_cap=highest)
            elif is_not_taken or len(self.cap_names) > 1:
                yield replace(self, cap_names=tuple(n for n in self.cap_names if n != name))

    def _write_message(self, message: Message) -> Body:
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


def _lesson(name: str, value: object) -> str:
    if name not in _MEANINGFUL:
        return name
    return f"{name} {as_mapping(value).get('type', value)}"


def _named(names: Iterable[str], words: str) -> set[str]:
    return {name for name in names if _names(name, words)}


def _names(name: str, words: str) -> bool:
    spellings = "|".join(filter(None, [re.escape(name.casefold()), _OTHER_WORDS.get(name)]))
    return bool(re.search(rf"\b(?:{spellings})\b", words))


def _without(fields: Message, names: frozenset[str]) -> Body:
    return {key: value for key, value in fields.items() if key not in names}


def _short_id(call_id: object) -> str:
    if re.fullmatch(r"[A-Za-z0-9]{9}", str(call_id)):
        return str(call_id)
    return hashlib.sha256(str(call_id).encode()).hexdigest()[:9]


def _with_reasoning(message: Body) -> Body:
    return {"reasoning_content": " ", **message} if message.get("tool_calls") else message


def _without_system_role(messages: list[Body]) -> list[Body]:
    system = [m.get("content") for m in messages if m.get("role") == "system"]
    others = [m for m in messages if m.get("role") != "system"]
    if not system:
        return others
    if not others or others[0].get("role") != "user":
        return [{"role": "user", "content": _joined(system)}, *others]
    first, *rest = others
    return [first | {"content": _joined([*system, first.get("content")])}, *rest]


def _joined(contents: list[object]) -> object:
    if not any(isinstance(content, list) for content in contents):
        return "\n\n".join(str(content) for content in contents if content)
    parts = [c if isinstance(c, list) else [{"type": "text", "text": c}] for c in contents if c]
    return [part for some in parts for part in some]
