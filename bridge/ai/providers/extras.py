"""What a provider adds to its tool calls goes back to it, and to no other."""

import hashlib
from collections.abc import Iterator

import msgspec

from bridge.ai.messages import Message
from bridge.ai.outcomes import Result
from bridge.ai.replies.loose_json import as_mappings

MAX_KNOWN_EXTRAS = 4096

_PLAIN_CALL = ("id", "type", "function")


class Extras:
    """Knows each extra by its hash. One that it does not know is sent, and mended if rejected."""

    def __init__(self) -> None:
        self._makers: dict[bytes, set[str]] = {}

    def note(self, result: Result, url: str) -> None:
        for extra in _extras_of(result):
            self._makers.setdefault(_hash(extra), set()).add(url)
        while len(self._makers) > MAX_KNOWN_EXTRAS:
            del self._makers[next(iter(self._makers))]

    def keep_own(self, message: Message, url: str) -> Message:
        def may_go(extra: object) -> bool:
            return url in self._makers.get(_hash(extra), [url])

        kept = {k: v for k, v in message.items() if k != "reasoning_content" or may_go(v)}
        if calls := as_mappings(message.get("tool_calls")):
            kept["tool_calls"] = [
                {key: value for key, value in call.items() if key in _PLAIN_CALL or may_go(value)}
                for call in calls
            ]
        return kept


def _extras_of(result: Result) -> Iterator[object]:
    if result.reasoning:
        yield result.reasoning
    for call in result.tool_calls:
        yield from (value for key, value in call.items() if key not in _PLAIN_CALL)


def _hash(extra: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(extra, order="sorted")).digest()
