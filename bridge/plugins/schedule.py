"""Calls a plugin's handler at an interval."""

import asyncio
from collections.abc import Awaitable, Callable

from bridge.host import Host

_SECTION = "schedules"
_TICK_SECONDS = 0.05
_KEPT_FROM_SECONDS = 60
_SETTLING_SECONDS = 5


class Schedule:
    """A long interval goes on across restarts, or with one each day, a daily job would not run."""

    def __init__(self, host: Host, name: str, seconds: float) -> None:
        if not seconds >= _TICK_SECONDS:
            raise ValueError(f"seconds must be {_TICK_SECONDS} or more")
        self._host, self._name, self._seconds = host, name, seconds

    async def keep(self, run: Callable[[], Awaitable[None]]) -> None:
        last = await asyncio.to_thread(self._host.state.get, _SECTION, self._name, float)
        wait = self._seconds
        if last is None:
            self._note_run()
        else:
            wait = min(wait, max(last + wait - self._host.clock(), _SETTLING_SECONDS))
        while True:
            await asyncio.sleep(wait)
            started = asyncio.get_running_loop().time()
            self._note_run()
            await run()
            wait = max(_TICK_SECONDS, started + self._seconds - asyncio.get_running_loop().time())

    def _note_run(self) -> None:
        if self._seconds >= _KEPT_FROM_SECONDS:
            self._host.state.put(_SECTION, self._name, self._host.clock())
