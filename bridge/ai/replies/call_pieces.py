"""Joins the pieces of streamed tool calls, whose `index` and `id` cannot be relied on."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.ai.replies.expected import Expected
from bridge.ai.replies.loose_json import Json, as_mapping, as_text, parse

_MOST_CHECKS = 100
"""Limit: The checks of whether a streamed tool call is complete, each of which reads all its
arguments. The call counts as incomplete until the stream ends."""


class _Piece(NamedTuple):
    """One streamed fragment of a tool call, and how its index and id relate to earlier ones."""

    name: str
    arguments: str
    has_new_index: bool
    has_new_id: bool
    is_detached: bool
    """Whether it has a new id, or nothing that ties it to an earlier piece."""


@dataclass
class _Call:
    """A tool call that is being put together."""

    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    """Its id, and whatever else the provider wants back with the result."""
    checks: int = 0

    def whole_arguments(self) -> str | None:
        """Return the arguments, or None if the pieces do not make a JSON object yet."""
        pieces = self.arguments
        if not (pieces and any(piece.rstrip().endswith("}") for piece in pieces[-2:])):
            return None
        readings = ["".join(pieces)]
        if pieces[-1].startswith(pieces[0]):  # Each piece, or the last, holds all the earlier ones.
            readings.append(pieces[-1])
        if pieces[0] == "{}":  # A placeholder came with the name.
            readings.append("".join(pieces[1:]))
        elif pieces[-1] == "{}":
            readings.append("".join(pieces[:-1]))
        return next((text for text in readings if parse(text) is not None), None)

    def finished_arguments(self) -> str | None:
        """Return the arguments if they are complete JSON. It gives up after too many checks."""
        if not any(piece.rstrip().endswith("}") for piece in self.arguments[-2:]):
            return None
        self.checks += 1
        return self.whole_arguments() if self.checks <= _MOST_CHECKS else None


class CallPieces:
    """Collects the fragments of a stream's tool calls, and assigns each to its call."""

    def __init__(self, expected: Expected) -> None:
        self._expected = expected
        self._calls: list[_Call] = []
        self._by_index: dict[str, _Call] = {}
        self._by_id: dict[str, _Call] = {}

    @property
    def are_whole(self) -> bool:
        """False if the stream stopped in the middle of a call's arguments."""
        return all(not call.arguments or call.whole_arguments() for call in self._calls)

    def add(self, part: Json) -> int:
        """Add one piece, and return its size in bytes."""
        function, index = as_mapping(part.get("function")), str(part.get("index"))
        name, call_id = as_text(function.get("name")), as_text(part.get("id"))
        given = function.get("arguments")
        arguments = json.dumps(given) if isinstance(given, dict) else as_text(given)
        call = self._continued_call(index, call_id, name, arguments)
        if call is None:
            call = _Call()
            self._calls.append(call)
        self._by_index[index] = call
        extras = {k: v for k, v in part.items() if v and k not in ("index", "function", "id")}
        call.extras |= extras
        if call_id and self._by_id.setdefault(call_id, call) is call:
            call.extras.setdefault("id", call_id)
        call.name = name if name.startswith(call.name) else call.name + name
        if arguments:
            call.arguments.append(arguments)
        return len(f"{call_id}{name}{arguments}{extras or ''}".encode(errors="replace"))

    def calls(self) -> list[Json]:
        """Return the calls in OpenAI's format."""
        calls: list[Json] = []
        for call in self._calls:
            arguments = call.whole_arguments() or "".join(call.arguments)
            calls.append(call.extras | {"function": {"name": call.name, "arguments": arguments}})
        return calls

    def _continued_call(self, index: str, call_id: str, name: str, arguments: str) -> _Call | None:
        """Return the call that a piece belongs to, or None if it starts a new one."""
        if not self._calls:
            return None
        at_index, with_id = self._by_index.get(index), self._by_id.get(call_id)
        # Some servers give every call the same id, and others give every call the same index.
        shares_id = at_index and with_id and "id" not in at_index.extras
        matched = at_index if shares_id else (with_id or at_index)
        call = matched or self._calls[-1]
        has_new_id = bool(call_id and not with_id)
        is_detached = has_new_id or not (at_index or with_id)
        piece = _Piece(name, arguments, not at_index, has_new_id, is_detached)
        if name and call.name and name != call.name:
            return call if self._continues_name(call, piece) else None
        if _continues_arguments(call, piece):
            return call
        if name and call.name:
            return None if _calls_same_tool_again(call, piece) else call
        return None if _starts_call_before_its_name(call, piece) else call

    def _continues_name(self, call: _Call, piece: _Piece) -> bool:
        """Return True if a different name is the rest of the call's name, and not another tool."""
        tools = self._expected.tools
        if call.name in tools and (call.arguments or piece.is_detached):
            return False
        joined = piece.name if piece.name.startswith(call.name) else call.name + piece.name
        if any(tool.startswith(joined) for tool in tools):
            return True
        return not (call.arguments or piece.is_detached or piece.name in tools)


def _continues_arguments(call: _Call, piece: _Piece) -> bool:
    """Return True if a piece goes on with unfinished arguments, whatever its index and id are."""
    if not piece.arguments:
        return False
    if not call.arguments:  # The name came alone, and this is not a whole call of its own.
        return not piece.arguments.rstrip().endswith("}")
    if not piece.arguments.lstrip().startswith("{"):
        return True
    # An object is a value inside the arguments, unless it opens as they do: calls can interleave.
    first, this = (text[:100].partition(":")[0] for text in (call.arguments[0], piece.arguments))
    opens_alike = first.startswith(this) or this.startswith(first)
    return not opens_alike and not call.finished_arguments()


def _calls_same_tool_again(call: _Call, piece: _Piece) -> bool:
    """Return True if a piece that repeats the call's name starts a second call."""
    if piece.has_new_index and piece.has_new_id:
        return True
    finished = call.finished_arguments()
    if finished in (None, "{}", piece.arguments):  # Unfinished, a placeholder, or sent again.
        return False
    return piece.has_new_index or piece.has_new_id or bool(piece.arguments)


def _starts_call_before_its_name(call: _Call, piece: _Piece) -> bool:
    """Return True if a piece has a new index and id, and the last call is complete."""
    return piece.has_new_index and piece.has_new_id and bool(call.finished_arguments())
