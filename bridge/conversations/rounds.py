"""Asks a model in as many rounds as it takes to run its tool calls and get the right shape."""

import asyncio
import contextlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bridge.ai.messages import Completion, Message, Request, history_start, with_system
from bridge.ai.outcomes import REJECTIONS
from bridge.ai.progress import Progress
from bridge.ai.schemas import Schema
from bridge.ai.service import Ai
from bridge.ai.tools import Tool, as_text
from bridge.common.errors import (
    AiError,
    AiErrorKind,
    BridgeError,
    DeniedError,
    HubLimitError,
    LimitError,
    ShapeError,
)
from bridge.common.i18n import _
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Limit
from bridge.text.spans import shorten

MAX_TOOL_ROUNDS = 3
"""Limit: The rounds of tool calls for one question. The model must then answer without tools."""
MAX_CALLS_A_ROUND = 8
"""Limit: The tool calls in one reply of a model. Further calls are not run."""
SCHEMA_TRIES = 3
"""Limit: The tries to get an answer in the requested shape. The request then fails with
`ALL_FAILED`."""

_CORRECTION = "That does not fit:"


def count_corrections(messages: Sequence[Message]) -> int:
    """Return how often a prompt tells the model that its answer had the wrong shape."""
    return sum(str(message.get("content")).startswith(_CORRECTION) for message in messages)


@dataclass
class Rounds:
    """The requests that one question takes, and the messages that they add to its prompt."""

    ai: Ai
    reservation: Reservation
    messages: list[Message]
    progress: Progress
    models: Sequence[str]
    failover: bool
    tools: Sequence[Tool]
    limits_per_round: Sequence[Limit]
    """Each round is counted against these, so that asking again cannot exceed them."""
    params: Mapping[str, Any]
    is_fresh: bool
    optional_text: Sequence[str]
    _history_length: int = field(init=False)
    """How many messages stand between the system prompt and the user's last message."""
    _tool_results: list[str] = field(init=False, default_factory=list)
    _wants_json: bool = field(init=False, default=False)
    _last_model: str = field(init=False, default="")
    """The id of the model that replied in the latest round."""

    def __post_init__(self) -> None:
        after_system = self.messages[history_start(self.messages) :]
        from_user = [at for at, one in enumerate(after_system) if one.get("role") == "user"]
        self._history_length = from_user[-1] if from_user else 0

    @contextlib.contextmanager
    def counted_if_cancelled(self) -> Iterator[None]:
        """Count the question if the block is cancelled after a model has written anything.

        The AI service counts it only while a request is in flight. Without this, a player could
        avoid the daily limit by stopping between two rounds.
        """
        try:
            yield
        except asyncio.CancelledError:
            writer = self.progress.model if self.progress.text else ""
            if model := writer or self._last_model:
                self.ai.ledger.settle(self.reservation, model)
            raise

    async def ask_for_text(self) -> Completion:
        """Ask, and run the tools that the model calls, until it answers in words."""
        question_length = len(self.messages)
        tools = [tool.describe() for tool in self._tools_by_name().values()]
        for _round in range(MAX_TOOL_ROUNDS):
            try:
                completion = await self._ask_once(tools)
            except AiError as error:
                is_rejected = error.kind is AiErrorKind.BAD_REQUEST or error.outcome in REJECTIONS
                if not (self._tool_results and is_rejected):
                    raise
                break  # This model cannot read tool calls, perhaps because another made them.
            if not completion.tool_calls:
                return completion
            await self._run_tool_calls(completion)
        self._replace_tools_with_results(question_length)
        return await self._ask_once([])

    async def ask_for_value(self, schema: Schema) -> tuple[Completion, Any]:
        """Ask until a reply fits the schema, and return it with its value. Raises ShapeError."""
        self.messages = with_system(self.messages, schema.instruction)
        self._wants_json = True
        for _try in range(SCHEMA_TRIES):
            question_length = len(self.messages)
            completion = await self.ask_for_text()
            try:
                return completion, schema.read(completion.text)
            except ValueError as error:
                problem = shorten(str(error), 300)
            if self._tool_results:  # What the tools did must not be done twice.
                self._replace_tools_with_results(question_length)
            self.messages += [
                {"role": "assistant", "content": shorten(completion.text, 4000)},
                {"role": "user", "content": f"{_CORRECTION} {problem}. {schema.instruction}"},
            ]
        message = _(
            "No answer had the requested shape after {tries} tries. The last answer from "
            "{model} had this problem: {problem}. Try a simpler shape or a stronger "
            "model.",
            tries=SCHEMA_TRIES,
            model=completion.model,
            problem=problem,
        )
        self.ai.errors.add("ai", "WRONG_SHAPE", completion.model, message)
        raise ShapeError(AiErrorKind.ALL_FAILED, message)

    async def _ask_once(self, tools: list[dict[str, Any]]) -> Completion:
        """Send the messages as they stand, with these tools."""
        request = Request(
            self.messages,
            self.models,
            self.failover,
            tools,
            tools_are_optional=True,
            params=self.params,
            history=self._history_length,
            optional_text=self.optional_text,
            wants_json=self._wants_json,
            nonce=secrets.token_hex() if self.is_fresh else "",
        )
        try:
            completion = await self.ai.ask(
                request, self.reservation, self.progress, self.limits_per_round
            )
        except LimitError as error:
            if self.reservation.limits:
                raise
            # A plugin that has set no limits of its own is promised an AiError.
            raise HubLimitError(error) from error
        self._last_model = completion.model
        return completion

    async def _run_tool_calls(self, completion: Completion) -> None:
        """Run the tool calls of a reply, and add them and their results to the messages."""
        calls = completion.tool_calls[:MAX_CALLS_A_ROUND]
        self.messages.append({**completion.as_message(), "tool_calls": calls})
        for call in calls:
            result = await self._run_tool(call["function"])
            self._tool_results.append(f"{call['function']['name']}: {result}")
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    async def _run_tool(self, function: Mapping[str, str]) -> str:
        """Run one tool call, and return what the model is told."""
        tool = self._tools_by_name().get(function["name"])
        if not tool:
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

    def _replace_tools_with_results(self, question_length: int) -> None:
        """Withdraw the tools, and restate their results as text, so that the model must answer."""
        lines = ["Answer now, using these results of your tool calls:", *self._tool_results]
        self.messages[question_length:] = [
            {"role": "assistant", "content": "Let me check."},
            {"role": "user", "content": "\n".join(lines)},
        ]
        self.tools, self._tool_results = (), []

    def _tools_by_name(self) -> dict[str, Tool]:
        """Return the first tool of each name. Providers reject two with the same name."""
        found: dict[str, Tool] = {}
        for tool in self.tools:
            found.setdefault(tool.name, tool)
        return found
