"""Makes a Tool of a function, from its name, its docstring and its annotations."""

import inspect
import re
import typing
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec

from bridge.ai.schemas import Schema
from bridge.ai.tools import Tool, as_text
from bridge.common.player import Player
from bridge.text.spans import shorten

MAX_TOOL_RESULT_LENGTH = 8000
"""Limit: The length of what a plugin's tool returns to the model. A longer result is cut short."""

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


class FunctionTool:
    """A plugin's function, described as a tool that a model can call.

    Making one raises TypeError for what a provider would otherwise reject with every question.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self.name: str = getattr(function, "__name__", "")
        self._description = inspect.getdoc(function) or ""
        if not (_NAME.fullmatch(self.name) and self._description):
            raise TypeError("a tool needs a name in English letters, and a docstring for the model")
        self._asker = ""
        """The name of the parameter that gets the asking player, if there is one."""
        fields = []
        hints = typing.get_type_hints(function, include_extras=True)
        for position, (name, given) in enumerate(inspect.signature(function).parameters.items()):
            if given.kind not in (given.POSITIONAL_OR_KEYWORD, given.KEYWORD_ONLY):
                raise TypeError(f"a tool cannot take {given}. Use ordinary named parameters")
            if position == 0 and hints.get(name, Player) is Player:
                self._asker = name
            elif hints.get(name, Player) in (Player, Player | None):
                raise TypeError(
                    f"annotate {name} with a type such as str or int. Only a tool's first "
                    "parameter can be a Player"
                )
            else:
                default = msgspec.NODEFAULT if given.default is given.empty else given.default
                fields.append((name, hints[name], default))
        self._parameters = msgspec.defstruct(self.name, fields, kw_only=True) if fields else None
        if self._parameters:
            Schema(self._parameters)  # Raises for a type that has no JSON Schema.

    @property
    def needs_asker(self) -> bool:
        """Whether the function's first parameter is the player who asks."""
        return bool(self._asker)

    def for_asker(self, asker: Player | None) -> Tool:
        """Return the tool for one question, bound to the player who asks."""
        if self.needs_asker and not asker:
            raise TypeError(
                f"the tool {self.name} needs a player, but no player is asking. Pass player="
            )
        return Tool(self.name, self._description, partial(self._run, asker), self._parameters)

    async def _run(self, asker: Player | None, values: Any = None) -> str:
        """Call the function with the model's values, and return its result as text."""
        arguments = msgspec.structs.asdict(values) if values else {}
        if self._asker:
            arguments[self._asker] = asker
        result = self._function(**arguments)
        if isinstance(result, Awaitable):
            result = await result
        return shorten("Done." if result is None else as_text(result), MAX_TOOL_RESULT_LENGTH)
