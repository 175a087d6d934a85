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

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


class FunctionTool:
    """Raises TypeError now for what a provider would reject with every question."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self.name: str = getattr(function, "__name__", "")
        self._description = inspect.getdoc(function) or ""
        if not (_NAME.fullmatch(self.name) and self._description):
            raise TypeError("a tool needs a name in English letters, and a docstring for the model")
        self._asker, fields = "", []
        hints = typing.get_type_hints(function, include_extras=True)
        for place, (name, given) in enumerate(inspect.signature(function).parameters.items()):
            if given.kind not in (given.POSITIONAL_OR_KEYWORD, given.KEYWORD_ONLY):
                raise TypeError(f"a tool's {given} must be a parameter with a name")
            if not place and hints.get(name, Player) is Player:
                self._asker = name
            elif hints.get(name, Player) in (Player, Player | None):
                raise TypeError(f"annotate {name}: as Player if it is first, else as str or such")
            else:
                default = msgspec.NODEFAULT if given.default is given.empty else given.default
                fields.append((name, hints[name], default))
        self._parameters = msgspec.defstruct(self.name, fields, kw_only=True) if fields else None
        if self._parameters:
            Schema(self._parameters)

    @property
    def needs_asker(self) -> bool:
        return bool(self._asker)

    def for_asker(self, asker: Player | None) -> Tool:
        if self.needs_asker and not asker:
            raise TypeError(f"the tool {self.name} takes the asker, and no player is asking")
        return Tool(self.name, self._description, partial(self._run, asker), self._parameters)

    async def _run(self, asker: Player | None, values: Any = None) -> str:
        arguments = msgspec.structs.asdict(values) if values else {}
        result = self._function(**arguments, **({self._asker: asker} if self._asker else {}))
        result = await result if isinstance(result, Awaitable) else result
        return shorten("Done." if result is None else as_text(result), MAX_TOOL_RESULT_LENGTH)
