"""Decides what counts as a model's call, and what as its failure."""

from bridge.ai.outcomes import DISABLING, LIMITS, OUTAGES, Outcome
from bridge.ledger.calls import Calls
from bridge.ledger.ledger import Ledger

_FAILURES = {*OUTAGES, *LIMITS, *DISABLING, Outcome.EMPTY}


def count_call(ledger: Ledger, model: str, outcome: Outcome, seconds: float | None) -> None:
    """Count a call that has ended in its model's figures. Without `seconds` it is not timed.

    A request that was rejected or moderated is left out, since any asker can cause that at will.
    So is one that our own budget kept from being sent.
    """
    if outcome in _FAILURES:
        ledger.daily.add_calls(model, Calls(1, failures=1))
    elif outcome is Outcome.OK:
        ledger.daily.add_calls(model, Calls(1) if seconds is None else Calls.one_answer(seconds))
