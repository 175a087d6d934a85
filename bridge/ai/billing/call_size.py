"""Measures the most that a call can use, before it is sent."""

from typing import NamedTuple

import msgspec

from bridge.ai.messages import without_pictures
from bridge.ai.providers.draft import Draft

_TOKENS_PER_IMAGE = 50_000  # No model is known to count more.
OVERRUN_MARGIN = 2  # The next answer may be longer than any so far.


class CallSize(NamedTuple):
    """The most that a call can use, as far as that is known before it is sent."""

    prompt_bytes: int
    images: int = 0
    answer_tokens: int = 0
    """The output cap that the call would like. It is 0 for an embedding."""
    takes_cap: bool = True
    """False for a model that rejects every kind of output cap."""
    reasons: bool = False
    """Whether the model is known to reason, which it may do unseen."""
    choices: int = 1
    """How many answers the model is asked to write. Each may reach the cap."""
    overrun_tokens: int = 0
    """The tokens to allow beyond the cap, for a model that has been seen to ignore it."""

    @classmethod
    def of_chat(cls, draft: Draft, longest_overrun: int) -> "CallSize":
        """Measure a chat request. Its pictures count by their number, and not by their size.

        `longest_overrun` is the most that the model has written when it ignored its cap.
        """
        body = draft.body(draft.cap)
        text = msgspec.json.encode({**body, "messages": without_pictures(body["messages"])})
        return cls(
            prompt_bytes=len(text),
            images=text.count(b'"type":"image_url"'),
            answer_tokens=draft.cap,
            takes_cap=bool(draft.dialect.cap_names),
            reasons=draft.reasons,
            choices=draft.choices,
            overrun_tokens=OVERRUN_MARGIN * longest_overrun,
        )

    @property
    def is_chat(self) -> bool:
        """Whether the model writes an answer. It does not for an embedding."""
        return self.answer_tokens > 0

    @property
    def prompt_tokens(self) -> int:
        """The most tokens that the prompt can have. No token is shorter than one byte."""
        return self.prompt_bytes + _TOKENS_PER_IMAGE * self.images
