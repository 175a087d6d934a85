"""What a call is counted as having used, however it ended."""

from typing import NamedTuple

import msgspec

from bridge.ai.messages import Tokens, without_pictures
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.dialects import Body
from bridge.ai.replies.stream import Stream
from bridge.ai.routing.endpoint import Call

_BYTES_A_TOKEN = 4  # A fair guess.
_TOKENS_AN_IMAGE = 50_000  # The most that any model is known to count.


class Bill(NamedTuple):
    tokens: Tokens
    is_askers: bool
    """A provider may charge for what never arrived, but an outage costs the asker nothing."""


def words_of(body: Body) -> bytes:
    """Return what the others here count from."""
    return msgspec.json.encode({**body, "messages": without_pictures(body["messages"])})


def worst_prompt(words: bytes) -> int:
    """No token is shorter than one byte."""
    return len(words) + _TOKENS_AN_IMAGE * words.count(b'"type":"image_url"')


def guess(words: bytes, result: Result | None, stream: Stream) -> Tokens:
    return Tokens(len(words) // _BYTES_A_TOKEN, _written(result, stream) // _BYTES_A_TOKEN + 1)


def worst_case(words: bytes, cap: int, result: Result | None, stream: Stream) -> Tokens:
    is_all_seen = result and result.outcome is Outcome.OK and not result.has_reasoned
    return Tokens(worst_prompt(words), min(cap, _written(result, stream)) if is_all_seen else cap)


def bill_for(call: Call, result: Result | None, stream: Stream, unreported: Tokens) -> Bill | None:
    """There is no result if the call was cancelled."""
    if result is None:
        return Bill(unreported, is_askers=not call.is_overdue)
    if result.outcome in (Outcome.OK, Outcome.EMPTY) or (
        result.outcome is Outcome.REFUSED and result.tokens
    ):
        return Bill(result.tokens or unreported, is_askers=True)
    if stream.has_begun or result.is_cut_short or result.outcome is Outcome.TIMED_OUT:
        return Bill(result.tokens or unreported, is_askers=stream.is_shown)
    return None


def _written(result: Result | None, stream: Stream) -> int:
    """In bytes."""
    if stream.size or not result:
        return stream.size
    return len(result.text.encode()) + sum(len(str(call)) for call in result.tool_calls)
