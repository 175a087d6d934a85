"""Estimates the size of a prompt, and leaves out its optional parts to make it fit."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from bridge.ai.messages import Message, Request, history_start, without_pictures

_BEST_PASSAGES = 3


class Trim(NamedTuple):
    """How much of a request is left out."""

    messages: int = 0
    """How many messages are dropped from the start of the history."""
    passages: int = 0
    """How many passages are dropped from the end of the request's `optional_text`."""

    def apply(self, request: Request) -> list[Message]:
        """Return the request's messages without the parts that are left out."""
        messages = list(request.messages)
        start = history_start(request.messages)
        for passage in request.optional_text[len(request.optional_text) - self.passages :]:
            # Facts are in the system prompt, and in the question that follows the history.
            for at in (*range(start), start + request.history):
                content = messages[at].get("content")
                if isinstance(content, str):
                    before, _passage, after = content.partition(passage)
                    messages[at] = {**messages[at], "content": before + after.lstrip("\n")}
        del messages[start : start + self.messages]
        return messages

    def extended(self, request: Request) -> "Trim | None":
        """Return a trim that also drops half of the remaining history, or else of the passages."""
        if self.messages < request.history:
            halfway = (self.messages + request.history + 1) // 2
            return self._replace(messages=next(at for at in _turns(request) if at >= halfway))
        if self.passages < len(request.optional_text):
            return self._replace(passages=(self.passages + len(request.optional_text) + 1) // 2)
        return None


def trim_to_fit(request: Request, tokens: int, least: Trim) -> Trim:
    """Return the smallest trim from `least` on that fits in this many tokens, or the largest."""

    def fits(trim: Trim) -> bool:
        return estimate_tokens([without_pictures(trim.apply(request)), request.tools]) <= tokens

    trims = [
        Trim(max(least.messages, step.messages), max(least.passages, step.passages))
        for step in _steps(request)
    ]
    return trims[bisect.bisect_left(trims, True, hi=len(trims) - 1, key=fits)]


def estimate_tokens(data: object) -> int:
    """Estimate the tokens in the JSON of a prompt, erring on the high side.

    It counts 0.3 for an ASCII character, 0.45 for a letter of another alphabet, such as Russian,
    and 1 for any other character, such as a Japanese one.
    """
    text = msgspec.json.encode(data).decode()
    plain = len(text.encode("ascii", "ignore"))
    wide = len(text.encode()) - plain - 2 * (len(text) - plain)
    return round(0.3 * plain + 0.45 * (len(text) - plain - wide) + wide)


def _steps(request: Request) -> Iterator[Trim]:
    """Yield ever larger trims. The last exchange and the best passages are kept longest."""
    *older, everything = _turns(request)
    last_exchange = older[-1] if older else 0
    passages = len(request.optional_text)
    lesser = max(0, passages - _BEST_PASSAGES)
    yield from (Trim(messages) for messages in older)
    yield from (Trim(last_exchange, count) for count in range(lesser + 1))
    yield from (Trim(everything, count) for count in range(lesser, passages + 1))


def _turns(request: Request) -> list[int]:
    """Return each place where the history can be cut: where a user speaks, and its end."""
    history = request.messages[history_start(request.messages) :][: request.history]
    return [*(at for at, one in enumerate(history) if one.get("role") == "user"), request.history]
