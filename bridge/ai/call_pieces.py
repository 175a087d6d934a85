"""Joins the pieces of streamed tool calls, whose `index` and `id` cannot be relied on."""

import json
from dataclasses import dataclass, field
from typing import Any

from bridge.ai.expected import Expected
from bridge.ai.loose_json import Json, as_mapping, as_text, parse


@dataclass
class _Call:
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    """Its id, and whatever else the provider wants back with the result."""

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


class CallPieces:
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
            self._calls.append(call := _Call())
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
        return [
            call.extras
            | {
                "function": {
                    "name": call.name,
                    "arguments": call.whole_arguments() or "".join(call.arguments),
                }
            }
            for call in self._calls
        ]

    def _continued_call(self, index: str, call_id: str, name: str, arguments: str) -> _Call | None:
        """Return the call that a piece belongs to, or None if it starts a new one."""
        if not self._calls:
            return None
        at_index, with_id = self._by_index.get(index), self._by_id.get(call_id)
        # Some servers give every call the same id, and others give every call the same index.
        shares_id = at_index and with_id and "id" not in at_index.extras
        call = (at_index if shares_id else with_id or at_index) or self._calls[-1]
        is_new_id = bool(call_id and not with_id)
        if not (name and call.name):
            starts_next = is_new_id and not at_index and call.whole_arguments()
            return None if starts_next else call
        if name != call.name:
            is_elsewhere = is_new_id or not (at_index or with_id)
            return call if self._continues_name(call, name, is_elsewhere) else None
        if is_new_id and not at_index:
            return None
        whole = call.whole_arguments()
        is_another = whole not in (None, "{}") and (
            is_new_id or not at_index or arguments not in ("", whole)
        )
        return None if is_another and arguments != whole else call

    def _continues_name(self, call: _Call, piece: str, is_elsewhere: bool) -> bool:
        """Return True if a name is the rest of the call's name, and not another tool's."""
        tools = self._expected.tools
        joined = piece if piece.startswith(call.name) else call.name + piece
        if call.arguments or (is_elsewhere and call.name in tools):
            return False
        if any(tool.startswith(joined) for tool in tools):
            return True
        return not is_elsewhere and piece not in tools
