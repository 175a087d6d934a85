"""What a request allows its reply to be, which decides how ambiguous text is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bridge.ai.messages import Request
from bridge.ai.replies.loose_json import Json, as_mapping, as_text

_NAMESPACE = re.compile(r"\A(?:functions|tools?|default_api)[./]")
# What is left of gpt-oss's header when a server drops its special tokens.
_HEADER_WORDS = re.compile(r"(?:commentary|analysis|json|\s)+\Z")


@dataclass(frozen=True)
class Expected:
    """The tools that a reply may call, and the form that its answer should have."""

    tools: Mapping[str, Json] = field(default_factory=dict)
    """The JSON Schema of each tool that was offered, by its name."""
    wants_json: bool = False
    """Whether the answer should be JSON. If so, JSON that names no offered tool is not a call."""
    keeps_call_markup: bool = False
    """Whether calls written as text stay in the answer.

    A gateway client that offers no tools may have taught the model a markup of its own.
    """

    @classmethod
    def of(cls, request: Request, *, has_tools: bool) -> "Expected":
        """Work out what a request expects. `has_tools` is False if its tools were left out."""
        may_call = has_tools and request.params.get("tool_choice") != "none"
        functions = [as_mapping(tool.get("function")) for tool in request.tools if may_call]
        answer_format = as_text(as_mapping(request.params.get("response_format")).get("type"))
        return cls(
            {as_text(one.get("name")): as_mapping(one.get("parameters")) for one in functions},
            request.wants_json or answer_format.startswith("json"),
            not (may_call or request.tools_are_optional or request.is_test),
        )

    def tool_name(self, written: str) -> str:
        """Return a tool's name without the namespace or channel mark that a model put on it."""
        unmarked = written.partition("<|")[0].strip()
        plain = _NAMESPACE.sub("", unmarked)
        guesses = (written, unmarked, plain, _HEADER_WORDS.sub("", plain[:200]))
        return next((name for name in guesses if name in self.tools), plain)
