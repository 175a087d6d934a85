"""What each `finish_reason` says of an answer."""

import re
from enum import Enum

from bridge.ai.replies.loose_json import Json, as_text


class Ending(Enum):
    """Each value matches the reasons of its kind. Any other reason means a whole answer."""

    FILTERED = "content.filter|sensitive|safety|recitation|prohibited|blocklist|spii|refusal"
    BAD_CALL = "malformed_function_call|unexpected_tool_call"
    BROKEN = "error|abort|cancel|time.?out|insufficient_system_resource"
    OUT_OF_TOKENS = "length|max_tokens|context_window_exceeded"


def ending_of(reason: str) -> Ending | None:
    return next((kind for kind in Ending if re.search(kind.value, reason.lower())), None)


def finish_reason_of(choice: Json) -> str:
    """Return the reason given. OpenRouter passes on the upstream provider's beside its own."""
    native = as_text(choice.get("native_finish_reason"))
    return native if ending_of(native) else as_text(choice.get("finish_reason"))
