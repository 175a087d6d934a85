"""Moves the counts that format 1 kept in four places into the ledger."""

import contextlib
from collections import defaultdict
from datetime import datetime

import msgspec

from bridge.common.errors import StoreError
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Meter, Tally, next_midnight
from bridge.state.database import State
from bridge.store.store import Store

# The seconds for which a meter keeps its recent uses: a minute, or the longest cool-down.
_MINUTE_SPAN = 61
_COOLDOWN_SPAN = 31 * 86_400


class _Counts(msgspec.Struct):
    """Format 1's request counts, for one model or for the datapacks."""

    day_ends: float = 0
    sent_today: int = 0
    sent_by_second: dict[int, int] = {}
    today: int = 0
    times: list[float] = []


class _ActionUses(msgspec.Struct):
    """Format 1's record of how often, and when last, each player used one action."""

    day: str
    today: dict[str, int]
    last: dict[str, float]


def migrate_usage_counts(state: State, ledger: Ledger, store: Store, now: float) -> None:
    """Copy format 1's counts into the ledger, and mark the state as migrated.

    Only accounts that the ledger lacks are added, so this is safe to repeat after a kill.
    """
    meters: defaultdict[Account, Meter] = defaultdict(lambda: Meter(span=_MINUTE_SPAN))

    def add(name: str, player_uuid: str, tally: Tally, day_ends: float) -> None:
        """Add to today's count of the whole account, and of the player's share of it."""
        for account in {Account(name), Account(name, player_uuid)}:
            meter = meters[account]
            meter.day_ends = day_ends
            meter.today = meter.today.plus(tally)

    for asker, _model, tally, _usd in ledger.usage(days_ago=0):
        add(asker.source, asker.player_uuid, tally, next_midnight(now))
    for model_id, counts in state.load("models", _Counts).items():
        add(f"model:{model_id}", "", Tally(counts.sent_today), counts.day_ends)
        meters[Account(f"model:{model_id}")].recent = sorted(counts.sent_by_second.items())
    for counts in state.load("datapack budget", _Counts).values():
        add("datapack:tries", "", Tally(counts.today), counts.day_ends)
        meters[Account("datapack:tries")].recent = [(at, 1) for at in counts.times]
    with contextlib.suppress(StoreError, ValueError):  # Format 1 could not have read it either.
        stored = store.register("assistant").global_db
        for key in filter(lambda key: key.startswith("action "), stored.keys()):
            name = key.replace(" ", ":")
            uses = msgspec.convert(stored.get(key), _ActionUses)
            for player_uuid, count in uses.today.items():
                day_ends = next_midnight(datetime.fromisoformat(uses.day).timestamp())
                add(name, player_uuid, Tally(count), day_ends)
            for player_uuid, at in uses.last.items():
                own = meters[Account(name, player_uuid)]
                own.recent = [(at, 1)]
                own.span = _COOLDOWN_SPAN
    for account in meters.keys() - ledger.meters.keys():
        ledger.put(account, meters[account])
    state.mark_migrated()
