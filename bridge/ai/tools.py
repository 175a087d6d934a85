"""The tools that a model may call while it answers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from bridge.ai.schemas import Schema


@dataclass(frozen=True)
class Tool:
    """A tool whose name and description you give yourself, for the `tools` option.

    Example:
        await bridge.request_ai("Rain?", tools=[Tool("sky", "Get weather", bridge.weather)])
    """

    name: str
    """The name by which the model calls the tool."""
    description: str
    """What the model is told that the tool does."""
    run: Callable[..., Awaitable[object]]
    """The `async` function to call, whose result the model reads.

    It gets one object with the checked arguments, or nothing if there are no `parameters`.
    """
    parameters: object = None
    """A type with fields, such as a dataclass, a dict of Fields, or an object's JSON Schema."""

    @cached_property
    def schema(self) -> Schema | None:
        """The shape of the tool's arguments, or None if it takes none."""
        return Schema(self.parameters) if self.parameters else None

    def describe(self) -> dict[str, Any]:
        """Return the tool's definition in OpenAI's format."""
        schema = self.schema.json if self.schema else {"type": "object"}
        parameters = {"properties": {}, **schema}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


def as_text(result: object) -> str:
    """Return a string as it is, and any other value as JSON."""
    return result if isinstance(result, str) else msgspec.json.encode(result).decode()
