"""Sets aside tokens and money for the calls in flight."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence

from bridge.common.tasks import wake_all
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Claim, Limit

_STEP_TOKENS = 512  # A hold grows in steps, so that not every token is written to the disk.


class Holds:
    """What each call in flight may still cost. The ledger stores the totals, in case of a kill."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._holds: dict[object, tuple[Sequence[Claim], int]] = {}
        self.changed = asyncio.Event()
        """Wakes the calls that wait for room, as whenever a hold ends."""

    def under(self, limit: Limit) -> dict[object, float]:
        """Return how much each holder has set aside under the limit's account and unit."""
        held: dict[object, float] = {}
        for holder, (claims, tokens) in self._holds.items():
            for claim in claims:
                if (claim.limit.account, claim.limit.unit) == (limit.account, limit.unit):
                    held[holder] = held.get(holder, 0) + claim.amount(tokens)
        return held

    def total(self, limit: Limit) -> float:
        """Return all that is set aside under a limit."""
        return sum(self.under(limit).values())

    @contextlib.contextmanager
    def hold(self, holder: object, claims: Sequence[Claim], tokens: int) -> Iterator[None]:
        """Set aside the worst case of a call whose answer may have this many tokens.

        Once `Ledger.flush` has returned, a kill leaves that much counted as spent.
        """
        self._holds[holder] = claims, tokens
        for claim in claims:
            # A call that fits ends a shortfall. An embedding or a free model proves nothing.
            if tokens and claim.amount(tokens):
                self._ledger.end_shortfall(claim.limit)
        self._save_totals(claims)
        try:
            yield
        finally:
            del self._holds[holder]
            self._save_totals(claims)
            wake_all(self.changed)

    def extend(self, holder: object, tokens: int) -> bool:
        """Make a hold cover an answer of this many tokens. Return False if a budget has no room."""
        claims, held = self._holds[holder]
        if tokens <= held:
            return True
        extended = tokens + _STEP_TOKENS
        for claim in claims:
            if claim.limit.unit == "usd":
                others = self.total(claim.limit) - claim.amount(held)
                extended = int(min(extended, self._ledger.tokens_allowed(claim, others)))
        if extended < tokens:
            return False
        self._holds[holder] = claims, extended
        self._save_totals(claims)
        return True

    def _save_totals(self, claims: Sequence[Claim]) -> None:
        """Store each claim's total. It is added up afresh, so that no rounding error stays."""
        for claim in claims:
            self._ledger.set_held(claim.limit, self.total(claim.limit))
