"""The rounds that one question can take: running tools, and asking again for the right shape."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bridge.ai.messages import Answer, Message, Observer, Request, history_start
from bridge.ai.outcomes import REJECTIONS
from bridge.ai.schemas import Schema
from bridge.ai.service import Ai
from bridge.ai.tools import Tool, as_text
from bridge.common.errors import AiError, AiErrorKind, BridgeError, DeniedError, ShapeError
from bridge.common.i18n import _
from bridge.common.text import shorten
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Limit

MAX_TOOL_ROUNDS = 3
MAX_CALLS_A_ROUND = 8
SCHEMA_TRIES = 3


@dataclass
class Conversation:
    ai: Ai
    reservation: Reservation
    messages: list[Message]
    models: Sequence[str] = ()
    tools: Sequence[Tool] = ()
    observer: Observer = field(default_factory=Observer)
    limits_per_try: Sequence[Limit] = ()
    """Each round is counted against these, so that asking again cannot exceed them."""
    failover: bool = True
    params: Mapping[str, Any] = field(default_factory=dict)
    is_fresh: bool = False
    """Whether it must not share the answer to an identical request."""
    optional_text: Sequence[str] = ()
    """Passages of the prompt to leave out if it is too long for a model, best first."""
    _history: int = field(init=False)
    _results: list[str] = field(init=False, default_factory=list)
    _wants_json: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        roles = [message.get("role") for message in self.messages[history_start(self.messages) :]]
        self._history = max((at for at, role in enumerate(roles) if role == "user"), default=0)

    async def text(self) -> Answer:
        question_length = len(self.messages)
        tools = [tool.describe() for tool in self._by_name().values()]
        for _try in range(MAX_TOOL_ROUNDS):
            try:
                answer = await self._ask(tools)
            except AiError as error:
                is_rejected = error.kind is AiErrorKind.BAD_REQUEST or error.outcome in REJECTIONS
                if not (self._results and is_rejected):
                    raise
                break  # This model cannot read tool calls, perhaps because another made them.
            if not answer.tool_calls:
                return answer
            calls = answer.tool_calls[:MAX_CALLS_A_ROUND]
            self.messages.append({**answer.as_message(), "tool_calls": calls})
            for call in calls:
                result = await self._run_tool(call["function"])
                self._results.append(f"{call['function']['name']}: {result}")
                self.messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": result}
                )
        self._put_tools_away(question_length)
        return await self._ask([])

    async def structured(self, schema: Schema) -> Any:
        self.messages = with_system(self.messages, schema.instruction)
        self._wants_json = True
        for _try in range(SCHEMA_TRIES):
            question_length = len(self.messages)
            answer = await self.text()
            try:
                return schema.read(answer.text)
            except ValueError as error:
                problem = shorten(str(error), 300)
            if self._results:  # What they did must not be done twice.
                self._put_tools_away(question_length)
            self.messages += [
                {"role": "assistant", "content": shorten(answer.text, 4000)},
                {"role": "user", "content": f"That does not fit: {problem}. {schema.instruction}"},
            ]
        message = _(
            "No answer fitted the shape in {tries} tries; {model} ended with: {problem}. Try a "
            "simpler shape or a stronger model.",
            tries=SCHEMA_TRIES,
            model=answer.model,
            problem=problem,
        )
        self.ai.errors.add("ai", "WRONG_SHAPE", answer.model, message)
        raise ShapeError(AiErrorKind.ALL_FAILED, message)

    def _put_tools_away(self, question_length: int) -> None:
        """Now it has to answer in words, from what it has found out."""
        found = "\n".join(["Answer now, using these results of your tool calls:", *self._results])
        self.messages[question_length:] = [
            {"role": "assistant", "content": "Let me check."},
            {"role": "user", "content": found},
        ]
        self.tools, self._results = (), []

    def _by_name(self) -> dict[str, Tool]:
        """Providers reject two of one name, so the first counts."""
        found: dict[str, Tool] = {}
        for tool in self.tools:
            found.setdefault(tool.name, tool)
        return found

    async def _ask(self, tools: list[dict[str, Any]]) -> Answer:
        request = Request(
            self.messages,
            self.models,
            self.failover,
            tools,
            tools_are_optional=True,
            params=self.params,
            history=self._history,
            optional_text=self.optional_text,
            wants_json=self._wants_json,
            nonce=secrets.token_hex() if self.is_fresh else "",
        )
        # Only the first round's wait in the queue is told of.
        observer, self.observer = self.observer, replace(self.observer, on_turn=None)
        return await self.ai.ask(request, self.reservation, observer, self.limits_per_try)

    async def _run_tool(self, function: Mapping[str, str]) -> str:
        if not (tool := self._by_name().get(function["name"])):
            return "There is no such tool."
        try:
            arguments = [tool.schema.read(function["arguments"])] if tool.schema else []
        except ValueError as error:
            return f"Not done. The arguments do not fit: {shorten(str(error), 300)}"
        try:
            return as_text(await tool.run(*arguments))
        except DeniedError as error:
            return f"Not done. {error}"
        except BridgeError:
            return "That is not available right now."  # The cause names paths and hosts.


def with_system(messages: Sequence[Message], text: str | None) -> list[Message]:
    """Add to the system prompt. Some models take only one, and only at the start."""
    if not text:
        return [*messages]
    first = messages[0]
    if first.get("role") == "system" and isinstance(first.get("content"), str):
        return [{**first, "content": f"{first['content']}\n\n{text}"}, *messages[1:]]
    return [{"role": "system", "content": text}, *messages]
