"""Writes a request for one model, and rewrites it when that model rejects it.

A change to the form of the request is remembered for the model: see `dialects.py`. Three changes
apply to one request only. A prompt that is too long loses history and then notes, but never the
persona or the question. An output cap that does not fit is lowered. Optional tools are dropped if
the model cannot use them. A gateway client's messages and tools are never dropped.
"""

import contextlib
import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from bridge.ai.messages import MAX_HEALTH_CHECK_TOKENS, Request, without_pictures
from bridge.ai.outcomes import REJECTIONS, Outcome, Result
from bridge.ai.providers.dialects import CAP_NAMES, Body, Dialect
from bridge.ai.providers.trimming import Trim, estimate_tokens, trim_to_fit
from bridge.ai.replies.expected import Expected
from bridge.config.keynames import Model

REASONING_ROOM = 4
MAX_FIXES = 12
"""Limit: The times that one request is adjusted and sent again to a model that rejects it. The next
model is asked."""

_TOOL_PARAMS = ("tool_choice", "parallel_tool_calls")
_CHOICE_PARAMS = ("n", "best_of")
_STREAM = {"stream": True, "stream_options": {"include_usage": True}}
# Such an error quotes what the model wrote, which a player can steer.
_BAD_TOOL_CALL = re.compile(
    r"(?i)tool_use_failed|failed to call|tool call validation|failed to parse"
)
_SUM = re.compile(r"(\d{1,9}) \+ \d+ > (\d{1,9})")
_WINDOW = re.compile(r"(?i)(?:context length is|limit|<=)\D{0,3}(\d{3,9})")
_PROMPT = re.compile(r"(?i)(\d{1,9}) (?:in the messages|input tokens|`inputs` tokens)")
_REQUESTED = re.compile(r"(?i)requested\D{0,7}(\d{1,9})")
_TOOLS = re.compile(r"(?i)\b(?:tools?|tool_choice|functions?)\b")
_UNSUPPORTED = re.compile(
    r"(?i)\b(?:(?:not|that) support(?:ed)?|unsupported|not enabled|requires|unrecognized)\b"
)
_SHORTEST_USEFUL_CAP = 64


@dataclass(frozen=True)
class Draft:
    """One version of a request, as it is sent to one model."""

    request: Request
    model: Model
    dialect: Dialect
    default_cap: int
    reasons: bool = False
    """Whether the model reasons before it answers, and so needs a higher cap."""
    offers_tools: bool = True
    trim: Trim = field(default_factory=Trim)
    room: int | None = None
    """The tokens that the model has left beside this prompt, if it has said."""
    fix_count: int = 0

    @property
    def cap(self) -> int:
        """The most tokens that the answer may have, before any budget lowers that."""
        _name, given = self._given_cap()
        default = self.default_cap * REASONING_ROOM if self.reasons else self.default_cap
        wanted = given or default
        if self.request.is_health_check:
            wanted = min(wanted, MAX_HEALTH_CHECK_TOKENS)
        return min(wanted, self.room or wanted, self.dialect.highest_cap or wanted)

    @property
    def choices(self) -> int:
        """How many answers the params ask for. Only the first is used, but all are paid for."""
        params, counts = self._params(), [1]
        for name in params.keys() & _CHOICE_PARAMS:
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                counts.append(int(params[name]))
        return max(counts)

    @property
    def has_tools(self) -> bool:
        """Whether tools are sent with this draft."""
        return self.offers_tools and bool(self.request.tools)

    @property
    def expected(self) -> Expected:
        """What the reply to this draft may be."""
        return Expected.of(self.request, has_tools=self.has_tools)

    @cached_property
    def estimated_tokens(self) -> int:
        """The estimated size of the prompt, with its tools and without its pictures."""
        messages = without_pictures(self.trim.apply(self.request))
        return estimate_tokens([messages, self.request.tools if self.has_tools else ()])

    @property
    def largest_droppable_message(self) -> int:
        """The estimated tokens of the largest message that is not the system's or the last."""
        earlier = without_pictures(self.trim.apply(self.request))[:-1]
        return max((estimate_tokens(m) for m in earlier if m.get("role") != "system"), default=0)

    def fitted(self, budget: int | None) -> "Draft":
        """Return the draft with as much left out as it takes to fit this many tokens."""
        if budget is None:
            return self
        return replace(self, trim=trim_to_fit(self.request, budget, self.trim))

    def body(self, cap: int) -> Body:
        """Return the JSON body to send, with this output cap."""
        request = self.request
        body = self._params() | {
            "model": self.model.entry.name,
            "messages": self.trim.apply(request),
        }
        if self.has_tools:
            body["tools"] = request.tools
        cap_name, _given = self._given_cap()
        return self.dialect.write(body, cap_name, cap)

    def fixed(self, result: Result, cap: int) -> "Draft | None":
        """Return the draft to send after this result, or None if no change would help.

        `cap` is the output cap that was sent, which a budget may have lowered.
        """
        if self.fix_count >= MAX_FIXES:
            return None
        fixed = self._find_fix(result, cap)
        return replace(fixed, fix_count=self.fix_count + 1) if fixed else None

    def _params(self) -> Body:
        """Return the parameters to send, apart from the output cap. The admin's come last."""
        params = {**_STREAM, **self.request.params, **(self.model.entry.params or {})}
        unwanted = set(CAP_NAMES)
        if not self.has_tools:
            unwanted.update(_TOOL_PARAMS)
        if self.request.is_health_check:
            unwanted.update(_CHOICE_PARAMS)
        return {key: value for key, value in params.items() if key not in unwanted}

    def _find_fix(self, result: Result, cap: int) -> "Draft | None":
        """Return the draft with the one change that this result calls for, if there is one."""
        complaint = result.complaint
        if result.budget:
            shorter = self.fitted(result.budget)
            return shorter if shorter.trim != self.trim else None
        if result.outcome is Outcome.EMPTY and result.is_cut_short and result.has_reasoned:
            roomier = replace(self, reasons=True)
            return roomier if roomier.cap > self.cap == cap else None
        if result.outcome not in REJECTIONS or _BAD_TOOL_CALL.search(complaint):
            return None
        if result.fault is Outcome.TOO_LARGE:
            return self._shortened(complaint, cap)
        if dialect := self.dialect.fixed(self.body(cap), complaint):
            return replace(self, dialect=dialect)
        takes_no_tools = _TOOLS.search(complaint) and _UNSUPPORTED.search(complaint)
        if takes_no_tools and self.has_tools and self.request.tools_are_optional:
            return replace(self, offers_tools=False)
        return None

    def _shortened(self, complaint: str, cap: int) -> "Draft | None":
        """Make a request that was too large smaller: lower its cap, or else trim its prompt."""
        room = _room_for_answer(complaint, cap)
        if _SHORTEST_USEFUL_CAP <= room < cap:
            return replace(self, room=room)
        trim = self.trim.extended(self.request)
        return replace(self, trim=trim) if trim else None

    def _given_cap(self) -> tuple[str, int]:
        """Return the name and value of the cap in the params. The value is 0 if there is none.

        The admin's cap overrides the asker's, under either name. To local servers -1 is no cap.
        """
        for params in (self.model.entry.params or {}, self.request.params):
            for name in CAP_NAMES:
                cap = params.get(name)
                if isinstance(cap, int | float) and cap >= 1:
                    # Some providers ignore the newer name, which would get an asker past a budget.
                    is_trusted = (
                        params is self.model.entry.params or self.model.provider.budget is None
                    )
                    return name if is_trusted else CAP_NAMES[0], int(cap)
        return CAP_NAMES[0], 0


def _room_for_answer(complaint: str, cap: int) -> int:
    """Return the tokens that a too-large error leaves for the answer, or 0 if it does not say.

    Some providers count the cap as part of the request, so the cap alone can be what does not fit.
    """
    if found := _SUM.search(complaint):
        return int(found[2]) - int(found[1])
    if window := _WINDOW.search(complaint):
        if prompt := _PROMPT.search(complaint):
            return int(window[1]) - int(prompt[1])
        if requested := _REQUESTED.search(complaint):
            return int(window[1]) - (int(requested[1]) - cap)
    return 0
