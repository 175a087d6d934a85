"""The rounds that one question can take: running tools, and asking again for the right shape."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec

from bridge.ai.messages import Answer, Message, Observer, Request, history_start
from bridge.ai.outcomes import REJECTIONS
from bridge.ai.schemas import Schema
from bridge.ai.service import Ai
from bridge.common.errors import AiError, AiErrorKind, BridgeError
from bridge.common.i18n import _
from bridge.common.text import shorten
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Limit

MAX_TOOL_ROUNDS = 3
MAX_CALLS_A_ROUND = 8
SCHEMA_TRIES = 3


@dataclass(frozen=True)
class Tool:
    """Something that the model may call while it answers."""

    name: str
    description: str
    run: Callable[..., Awaitable[object]]
    """Gets the checked arguments, if there are `parameters`. The model reads what it returns."""
    parameters: object = None
    """A type with fields, such as a dataclass, a dict of Fields, or an object's JSON Schema."""

    @cached_property
    def schema(self) -> Schema | None:
        return Schema(self.parameters) if self.parameters else None

    def describe(self) -> dict[str, Any]:
        parameters = {"properties": {}, **(self.schema.json if self.schema else {"type": "object"})}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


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
    _history: int = field(init=False)

    def __post_init__(self) -> None:
        roles = [message.get("role") for message in self.messages[history_start(self.messages) :]]
        self._history = max((at for at, role in enumerate(roles) if role == "user"), default=0)

    async def text(self) -> Answer:
        question_length = len(self.messages)
        tools = [tool.describe() for tool in self.tools]
        results: list[str] = []
        for _try in range(MAX_TOOL_ROUNDS):
            try:
                answer = await self._ask(tools)
            except AiError as error:
                if not (
                    results
                    and (error.kind is AiErrorKind.BAD_REQUEST or error.outcome in REJECTIONS)
                ):
                    raise
                break  # This model cannot read tool calls, perhaps because another made them.
            if not answer.tool_calls:
                return answer
            calls = answer.tool_calls[:MAX_CALLS_A_ROUND]
            self.messages.append({**answer.as_message(), "tool_calls": calls})
            for call in calls:
                result = await self._run_tool(call["function"])
                results.append(f"{call['function']['name']}: {result}")
                self.messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": result}
                )
        # Now it has to answer in words, from what it has found out.
        found = "\n".join(["Answer now, using these results of your tool calls:", *results])
        self.messages[question_length:] = [
            {"role": "assistant", "content": "Let me check."},
            {"role": "user", "content": found},
        ]
        return await self._ask([])

    async def structured(self, schema: Schema) -> Any:
        self.messages = with_system(self.messages, schema.instruction)
        for _try in range(SCHEMA_TRIES):
            answer = await self.text()
            try:
                return schema.read(answer.text)
            except ValueError as error:
                problem = shorten(str(error), 300)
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
        raise AiError(AiErrorKind.ALL_FAILED, message)

    async def _ask(self, tools: list[dict[str, Any]]) -> Answer:
        request = Request(
            self.messages,
            self.models,
            self.failover,
            tools,
            tools_are_optional=True,
            history=self._history,
        )
        # Only the first round's wait in the queue is told of.
        observer, self.observer = self.observer, replace(self.observer, on_turn=None)
        return await self.ai.ask(request, self.reservation, observer, self.limits_per_try)

    async def _run_tool(self, function: Mapping[str, str]) -> str:
        tool = next((tool for tool in self.tools if tool.name == function["name"]), None)
        if tool is None:
            return "There is no such tool."
        try:
            arguments = [tool.schema.read(function["arguments"])] if tool.schema else []
        except ValueError as error:
            return f"Not done. The arguments do not fit: {shorten(str(error), 300)}"
        try:
            result = await tool.run(*arguments)
        except BridgeError:
            return "That is not available right now."  # The cause names paths and hosts.
        return result if isinstance(result, str) else msgspec.json.encode(result).decode()


def with_system(messages: Sequence[Message], text: str | None) -> list[Message]:
    """Add to the system prompt. Some models take only one, and only at the start."""
    if not text:
        return [*messages]
    first = messages[0]
    if first.get("role") == "system" and isinstance(first.get("content"), str):
        return [{**first, "content": f"{first['content']}\n\n{text}"}, *messages[1:]]
    return [{"role": "system", "content": text}, *messages]
