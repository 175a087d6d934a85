"""Keeps one call to what was reserved for it, and works out its bill.

A call that reports its usage is charged that. Otherwise, under a budget or a token limit:

- A call that was seen to its end counts a token for each byte of the request and of the answer, up
  to about the output cap. One from a model that reasons counts the whole cap.
- A call that times out, loses its connection or is cancelled counts its worst case. So does one
  that is in flight at a kill, which the ledger finds at the next start.

With no such limit, these count a token for four bytes, and a kill counts nothing. A call that is
rejected, or never connects, costs nothing.

The bridge has no tokenizer, so a stream may pass its cap before that is certain. It is ended soon
after, and the answer is marked as cut off.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from bridge.ai.billing.call_size import CallSize
from bridge.ai.messages import Tokens
from bridge.ai.outcomes import LIMITS, OUTAGES, Outcome, Result
from bridge.ai.providers.call import Call
from bridge.ai.replies.stream import Stream
from bridge.ai.replies.token_count import TokenCount
from bridge.common.tasks import wake_all
from bridge.ledger.holds import Holds

_BYTES_PER_TOKEN = 4  # This is a fair guess. The worst case is one byte for each token.
_CAP_SLACK_TOKENS = 64  # Providers count a few tokens of their own, such as the end of a turn.
_PROVIDERS_FAULTS = {*OUTAGES, *LIMITS}  # No prompt can cause these at will.


class Bill(NamedTuple):
    """What a call is charged for."""

    tokens: Tokens
    counts_against_asker: bool
    """A provider may charge for what never arrived, but an outage costs the asker nothing."""
    reported_usd: float | None = None
    cached_tokens: int = 0
    is_in_doubt: bool = False
    """Whether the call failed, or was cancelled, in a way that hides what it really cost."""


@dataclass(eq=False)
class MeteredCall:
    """A call that may be sent. Whoever sends it sets `bill`, unless the call cost nothing."""

    holds: Holds
    call: Call
    size: CallSize
    cap: int
    """The output cap that fits. It may be lower than the call would like."""
    is_under_limit: bool
    """Whether a budget or a limit on tokens applies."""
    bill: Bill | None = None
    usd: float = 0
    """What the bill came to, once the call has ended."""
    is_player_refused: bool = False
    """Whether a hub has refused the player. That must not use up the model's limits for others."""
    _written: float = field(default=0, init=False)
    _longest_event: float = field(default=0, init=False)

    @property
    def output_cap(self) -> int:
        """The most tokens that the model may write, in all of its choices together."""
        return self.cap * self.size.choices

    @property
    def is_silent(self) -> bool:
        """Whether this is a chat call for which the model has not written anything yet."""
        return self.size.is_chat and not (self.call.is_in_flight and self.call.has_output)

    def may_go_on(self, stream: Stream) -> bool:
        """Return False if a stream has passed its cap, or if more of it may not fit in the budget.

        Some providers ignore the cap. So what is reserved grows with the high estimate of the
        stream's tokens, and keeps two events ahead of it.
        """
        if not self._written:
            wake_all(self.holds.changed)  # Other calls may be waiting for this first output.
        self._longest_event = max(self._longest_event, stream.tokens.most - self._written)
        self._written = stream.tokens.most
        # Some providers leave reasoning out of the cap. Only a limit is a reason to stop those.
        keeps_to_cap = self.is_under_limit or not stream.has_reasoning
        if keeps_to_cap and self._is_past_cap(stream.tokens.fewest):
            return False
        needed = math.ceil(self._written + 2 * self._longest_event)
        return self.holds.extend(self, needed - self.size.overrun_tokens)

    def overrun(self, result: Result, stream: Stream) -> int:
        """Return how many tokens the model wrote if it ignored the cap, and else 0."""
        written = result.tokens.completion if result.tokens else _estimate(result, stream).fewest
        return written if self._is_past_cap(written) else 0

    def bill_chat(self, result: Result | None, stream: Stream) -> None:
        """Set the bill of a chat call by how it ended. A cancelled call has no result."""
        if result is None:
            tokens = self._assumed_tokens(None, stream)
            self.bill = Bill(tokens, not self.call.is_overdue, is_in_doubt=True)
            return
        self.is_player_refused = bool(result.player_refusal)
        is_answered = result.outcome in (Outcome.OK, Outcome.EMPTY)
        is_paid_refusal = result.outcome is Outcome.REFUSED and result.tokens is not None
        broke_off = stream.has_begun or result.is_cut_short or result.outcome is Outcome.TIMED_OUT
        if is_answered or is_paid_refusal or broke_off:
            is_known = result.tokens or self._has_seen_all(result, stream)
            self.bill = Bill(
                result.tokens or self._assumed_tokens(result, stream),
                counts_against_asker=is_answered or is_paid_refusal or stream.is_shown,
                reported_usd=result.usd,
                cached_tokens=result.cached_tokens,
                is_in_doubt=not is_known and result.outcome in _PROVIDERS_FAULTS,
            )

    def guess_tokens(self, result: Result | None, stream: Stream) -> Tokens:
        """Estimate what a chat call used, for a provider that does not report it."""
        written = _bytes_written(result, stream)
        return Tokens(self.size.prompt_bytes // _BYTES_PER_TOKEN, written // _BYTES_PER_TOKEN + 1)

    def _is_past_cap(self, tokens: int) -> bool:
        return tokens > self.output_cap + _CAP_SLACK_TOKENS

    def _has_seen_all(self, result: Result, stream: Stream) -> bool:
        """Return True if the provider has said that the reply is over, and none of it is hidden.

        After a lost connection or a time-out, the model may well have written on.
        """
        if result.outcome is Outcome.OK:
            return not result.has_reasoned
        is_over = stream.has_error or (bool(stream.finish_reason) and stream.size > 0)
        return is_over and not (result.has_reasoned or stream.has_reasoning or self.size.reasons)

    def _assumed_tokens(self, result: Result | None, stream: Stream) -> Tokens:
        """Return what to count if no usage came: the worst case under a limit, or else a guess."""
        if not self.is_under_limit:
            return self.guess_tokens(result, stream)
        written = self.output_cap + self.size.overrun_tokens
        if result and self._has_seen_all(result, stream):
            if self.size.choices == 1:
                written = min(written, _bytes_written(result, stream))
            if result.is_cut_short and not (stream.is_stopped or self.overrun(result, stream)):
                return Tokens(self.size.prompt_tokens, written)  # The provider kept to the cap.
        most = math.ceil(_estimate(result, stream).most)
        return Tokens(self.size.prompt_tokens, max(written, most))


def _estimate(result: Result | None, stream: Stream) -> TokenCount:
    """Estimate the tokens that the model wrote, whether or not the reply was streamed."""
    if stream.size or not result:
        return stream.tokens
    count = TokenCount()
    count.add_text(result.text)
    count.add_json(sum(len(str(call)) for call in result.tool_calls))
    return count


def _bytes_written(result: Result | None, stream: Stream) -> int:
    """Return the size of what the model wrote, whether or not the reply was streamed."""
    if stream.size or not result:
        return stream.size
    return len(result.text.encode()) + sum(len(str(call)) for call in result.tool_calls)
