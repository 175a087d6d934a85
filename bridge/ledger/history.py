"""The history of who used what on each day, with a row for each asker and model."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Iterable
from datetime import date, timedelta

from bridge.common.errors import BridgeError
from bridge.ledger.records import Usage
from bridge.ledger.summary import Summary
from bridge.state.database import State

KEPT_DAYS = 90
"""Limit: How long usage figures, and each model's failures and answer times, are kept. Older
figures are deleted."""
RUNNING_SPANS = (7, 30, KEPT_DAYS)

_USAGE = "usage "
_ROWS_PER_STEP = 200


class History:
    """Keeps the rows on disk, and running totals of them in memory.

    The totals are not stored, so no kill can make them disagree with the rows. They are added up
    at each start, and on each new day.
    """

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self._today = date.min
        self._todays_rows: dict[str, Usage] = {}
        self._running: Summary | None = None
        """The running totals. None means that they must be made again from the rows."""
        self._is_running_whole = False
        """False while older rows are still being added, or if that was cancelled or failed."""
        self._summing = asyncio.Lock()
        self._day_changed = asyncio.Event()

    def add(self, usage: Usage, day: date) -> None:
        """Add usage to a day's row for its asker and its model."""
        is_today = day == self._today
        rows = self._todays_rows if is_today else self._load(day)
        key = json.dumps([usage.asker.source, usage.asker.player_uuid, usage.model])
        row = usage
        if before := rows.get(key):
            asker = usage.asker if usage.asker.player_name else before.asker
            row = Usage(asker, usage.model, before.tally.plus(usage.tally), before.usd + usage.usd)
        rows[key] = row
        self._state.put(f"{_USAGE}{day}", key, row)
        if not is_today:
            self._running = None
        elif self._running:
            self._running.add_new(usage)

    def rows(self, day: date) -> list[Usage]:
        """Return one day's rows. This reads the disk, and may be called from any thread."""
        return list(self._load(day).values())

    async def summarize(self, spans: Iterable[int], player_uuid: str | None = None) -> Summary:
        """Add up everyone's rows, or one player's, over some spans. This reads every row."""
        self.turn_to(date.fromtimestamp(self._clock()))
        summary = Summary(self._today, spans)
        await self._add_rows(summary, player_uuid)
        return summary

    async def running_totals(self) -> Summary:
        """Return the sums over `RUNNING_SPANS`, which follow each new question.

        The rows are read only once after a start, and once for each new day.
        """
        async with self._summing:
            self.turn_to(date.fromtimestamp(self._clock()))
            # A new day may begin during the summing, which then starts again.
            while not (self._running and self._is_running_whole):
                self._running = Summary(self._today, RUNNING_SPANS)
                self._is_running_whole = False
                await self._add_rows(self._running)
                self._is_running_whole = True
            return self._running

    async def keep_totals_ready(self) -> None:
        """Make the running totals now and on each new day, so that no reader waits for them."""
        while True:
            self._day_changed.clear()
            with contextlib.suppress(BridgeError):  # A reader tries again, and reports it.
                await self.running_totals()
            await self._day_changed.wait()

    def turn_to(self, today: date) -> None:
        """Make this day the current one, unless it is already."""
        if today != self._today:
            self._todays_rows = self._load(today)
            self._today, self._running = today, None
            self._day_changed.set()

    def delete_through(self, last_day: date) -> None:
        """Delete the rows of this day, and of all before it."""
        for section in self._state.sections():
            if _USAGE < section <= f"{_USAGE}{last_day}":
                for key in self._state.keys(section):
                    self._state.delete(section, key)

    async def _add_rows(self, summary: Summary, player_uuid: str | None = None) -> None:
        """Add the rows of a summary's days to it, in steps so short that chat is not held up.

        Today's rows are taken before the first pause, so what is used meanwhile is not among them.
        """
        rows = list(self._todays_rows.values())
        for days_ago in range(len(summary.days)):
            if days_ago:
                rows = await asyncio.to_thread(self.rows, summary.today - timedelta(days_ago))
            for number, row in enumerate(rows, 1):
                if player_uuid in (None, row.asker.player_uuid):
                    summary.add_older(row, days_ago)
                if number % _ROWS_PER_STEP == 0:
                    await asyncio.sleep(0)

    def _load(self, day: date) -> dict[str, Usage]:
        return self._state.load(f"{_USAGE}{day}", Usage)
