"""Calls a plugin's handler at an interval."""

import asyncio
from collections.abc import Awaitable, Callable

from bridge.host import Host

_SECTION = "schedules"
_TICK_SECONDS = 0.05
_KEPT_FROM_SECONDS = 60
_SETTLING_SECONDS = 5


class Schedule:
    """An interval that, if it is long, carries on across restarts.

    Otherwise a daily job would never run on a server that restarts each day.
    """

    def __init__(self, host: Host, name: str, seconds: float) -> None:
        if not seconds >= _TICK_SECONDS:
            raise ValueError(f"seconds must be {_TICK_SECONDS} or more")
        self._host = host
        self._name = name
        self._seconds = seconds

    async def keep_running(self, run: Callable[[], Awaitable[None]]) -> None:
        """Call `run` after each interval, until cancelled."""
        last = await asyncio.to_thread(self._host.state.get, _SECTION, self._name, float)
        wait = self._seconds
        if last is None:
            self._record_run()
        else:
            until_due = last + self._seconds - self._host.clock()
            wait = min(wait, max(until_due, _SETTLING_SECONDS))
        while True:
            await asyncio.sleep(wait)
            started = asyncio.get_running_loop().time()
            self._record_run()
            await run()
            wait = max(_TICK_SECONDS, started + self._seconds - asyncio.get_running_loop().time())

    def _record_run(self) -> None:
        """Save the time of this run, if the interval is long enough to be worth it."""
        if self._seconds >= _KEPT_FROM_SECONDS:
            self._host.state.put(_SECTION, self._name, self._host.clock())
