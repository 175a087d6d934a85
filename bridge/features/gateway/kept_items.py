"""Keeps recent output items in memory, so that a client can refer to one by its id.

The Vercel AI SDK does that by default: it sends an `item_reference` in place of an earlier answer.
The items are never written to disk, where they would be a record of what players asked.
"""

import contextlib

import msgspec
from cachetools import LRUCache

from bridge.features.gateway import errors
from bridge.features.gateway.chat_format import Json
from bridge.features.gateway.requests import MAX_BODY_BYTES

MAX_KEPT_ITEM_BYTES = 4 * 2**20
"""Limit: The output that is kept in memory for each gateway token, for `item_reference`. The item
that was unused for the longest time is dropped."""

_NOT_KEPT = (
    "`input` refers to an item that the gateway does not have. The gateway keeps only a token's "
    "recent output, and loses that at a restart. Send whole items instead. In the Vercel AI SDK, "
    "set providerOptions: { openai: { store: false } }, or use openai.chat('auto')."
)


class KeptItems:
    """One token's output items. The least recently used are dropped first."""

    def __init__(self) -> None:
        self._encoded = LRUCache[str, bytes](MAX_KEPT_ITEM_BYTES, getsizeof=len)

    def keep(self, items: list[Json]) -> None:
        """Cache the items under their ids."""
        for item in items:
            with contextlib.suppress(ValueError):  # The item is larger than the whole cache.
                self._encoded[item["id"]] = msgspec.json.encode(item)

    def resolve(self, items: list[Json]) -> list[Json]:
        """Return the items with each reference replaced by the item that it names."""
        resolved = []
        size = 0
        for item in items:
            if _is_reference(item):
                name = item.get("id")
                if not isinstance(name, str) or name not in self._encoded:
                    raise errors.bad_request(_NOT_KEPT)
                # A small body could otherwise name a large item thousands of times.
                size += len(self._encoded[name])
                if size > MAX_BODY_BYTES:
                    raise errors.too_large(
                        f"The items that `input` refers to are over {MAX_BODY_BYTES:,} bytes. "
                        "Refer to fewer items."
                    )
                item = msgspec.json.decode(self._encoded[name])
            resolved.append(item)
        return resolved


def _is_reference(item: Json) -> bool:
    """Return True for a reference. OpenAI lets a client leave its `type` out."""
    if item.get("type") is None:
        return "id" in item and "role" not in item
    return bool(item["type"] == "item_reference")
