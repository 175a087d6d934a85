"""Moves what format 1 kept in the wrong place: its counts, and a store outside the world."""

import contextlib
import logging
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import msgspec

from bridge.common.errors import BridgeError, StoreError
from bridge.common.files import cannot_write, move_file, remove_empty_folders
from bridge.common.state import State
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Meter, Tally, next_midnight
from bridge.store.store import STORE_FOLDER, Store

log = logging.getLogger(__name__)

_OURS = (STORE_FOLDER, "datapacks/aidbwapi")
_MINUTE, _LONGEST_COOLDOWN = 61, 31 * 86_400


class _Counts(msgspec.Struct):
    """A model's, or the datapacks'."""

    day_ends: float = 0
    sent_today: int = 0
    sent_by_second: dict[int, int] = {}
    today: int = 0
    times: list[float] = []


class _ActionUses(msgspec.Struct):
    day: str
    today: dict[str, int]
    last: dict[str, float]


def migrate(state: State, ledger: Ledger, store: Store, now: float) -> None:
    """It only adds what is missing, so it is safe to repeat after a kill."""
    meters: defaultdict[Account, Meter] = defaultdict(lambda: Meter(span=_MINUTE))

    def add(name: str, player_uuid: str, tally: Tally, day_ends: float) -> None:
        for account in {Account(name), Account(name, player_uuid)}:
            meter = meters[account]
            meter.day_ends, meter.today = day_ends, meter.today.plus(tally)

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
            name, uses = key.replace(" ", ":"), msgspec.convert(stored.get(key), _ActionUses)
            for player_uuid, count in uses.today.items():
                day_ends = next_midnight(datetime.fromisoformat(uses.day).timestamp())
                add(name, player_uuid, Tally(count), day_ends)
            for player_uuid, at in uses.last.items():
                own = meters[Account(name, player_uuid)]
                own.recent, own.span = [(at, 1)], _LONGEST_COOLDOWN
    for account in meters.keys() - ledger.meters.keys():
        ledger.put(account, meters[account])
    state.mark_migrated()


def move_into_world(stray: Path, world: Path) -> None:
    """Of a file that both have, the newer is used, and a store's older one is kept beside it."""
    files = [path for part in _OURS for path in (stray / part).rglob("*") if path.is_file()]
    if not files or not world.is_dir() or stray.samefile(world):
        return
    for path in files:
        target = world / path.relative_to(stray)
        try:
            if target.exists() and target.is_relative_to(world / STORE_FOLDER):
                modified, older = min((file.stat().st_mtime, file) for file in (path, target))
                move_file(older, target.with_name(f"{target.name}.{modified:.0f}.old"))
            if path.exists():
                move_file(path, target)
        except OSError as error:
            raise BridgeError(cannot_write(target, error)) from None
    for part in _OURS:
        remove_empty_folders(stray / part)
    for folder in (stray / "datapacks", stray):
        with contextlib.suppress(OSError):  # It holds more than ours.
            folder.rmdir()
    log.warning("Moved the bridge's files from %s into the world, %s.", stray, world)
