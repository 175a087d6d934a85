"""Sends the extra fields of a provider's tool calls back to that provider, and to no other.

After a restart the bridge no longer knows whose they are. A provider that rejects them then gets
the request again without them.
"""

import hashlib
from collections.abc import Iterator

import msgspec
from cachetools import FIFOCache

from bridge.ai.messages import Message
from bridge.ai.outcomes import Result
from bridge.ai.replies.loose_json import as_mappings

MAX_KNOWN_EXTRAS = 4096
"""Limit: The extra fields of tool calls for which the bridge remembers which provider wrote them.
The oldest may be sent to any provider, and are left out if that provider rejects them."""

_STANDARD_CALL_KEYS = ("id", "type", "function")


class Extras:
    """Remembers which provider sent each extra, such as reasoning or a thought signature.

    An unknown extra is sent, and the request is fixed if the provider rejects it.
    """

    def __init__(self) -> None:
        self._sources: FIFOCache[bytes, set[str]] = FIFOCache(MAX_KNOWN_EXTRAS)
        """The addresses of the providers that sent each extra, by the hash of the extra."""

    def record(self, result: Result, url: str) -> None:
        """Remember that the extras in a result came from the provider at this address."""
        for extra in _extras_of(result):
            self._sources.setdefault(_hash(extra), set()).add(url)

    def without_foreign(self, message: Message, url: str) -> Message:
        """Return a message without the extras that came from a provider other than `url`."""

        def may_send(extra: object) -> bool:
            return url in self._sources.get(_hash(extra), [url])

        kept = {k: v for k, v in message.items() if k != "reasoning_content" or may_send(v)}
        if calls := as_mappings(message.get("tool_calls")):
            kept["tool_calls"] = [
                {
                    key: value
                    for key, value in call.items()
                    if key in _STANDARD_CALL_KEYS or may_send(value)
                }
                for call in calls
            ]
        return kept


def _extras_of(result: Result) -> Iterator[object]:
    """Yield a result's reasoning, and the value of each non-standard field of its tool calls."""
    if result.reasoning:
        yield result.reasoning
    for call in result.tool_calls:
        yield from (value for key, value in call.items() if key not in _STANDARD_CALL_KEYS)


def _hash(extra: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(extra, order="sorted")).digest()
