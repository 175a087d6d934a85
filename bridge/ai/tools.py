"""What a model may call while it answers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from bridge.ai.schemas import Schema


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    run: Callable[..., Awaitable[object]]
    """Gets one object with the checked arguments, or nothing if there are no `parameters`. The
    model reads what it returns."""
    parameters: object = None
    """A type with fields, such as a dataclass, a dict of Fields, or an object's JSON Schema."""

    @cached_property
    def schema(self) -> Schema | None:
        return Schema(self.parameters) if self.parameters else None

    def describe(self) -> dict[str, Any]:
        parameters = {"properties": {}, **(self.schema.json if self.schema else {"type": "object"})}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


def as_text(result: object) -> str:
    return result if isinstance(result, str) else msgspec.json.encode(result).decode()
