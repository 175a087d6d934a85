"""How many AI requests all datapacks together may send."""

from collections.abc import Callable

import msgspec

from bridge.ai.health import next_midnight
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.state import State
from bridge.config.settings import Datapacks

_SECTION, _KEY = "datapack budget", "spent"
_MINUTE = 60


class _Spent(msgspec.Struct):
    day_ends: float = 0
    today: int = 0
    times: list[float] = []
    """Of the last minute's requests, oldest first."""


class Budget:
    """Days end at midnight by this machine's clock. A negative limit is none."""

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self._spent = state.load(_SECTION, _Spent).get(_KEY, _Spent())

    def spend(self, limits: Datapacks) -> None:
        """Count one request, or raise RATE_LIMITED with the time to wait."""
        spent, now = self._spent, self._clock()
        if now >= spent.day_ends:
            spent.day_ends, spent.today = next_midnight(now, None), 0
        # Both ways, since the clock may have been set back.
        spent.times = [time for time in spent.times if abs(now - time) < _MINUTE]
        if 0 <= limits.daily_limit <= spent.today:
            raise _used_up("dailyLimit", spent.day_ends - now)
        if 0 <= limits.minute_limit <= len(spent.times):
            oldest = spent.times[-limits.minute_limit] if limits.minute_limit else now
            raise _used_up("minuteLimit", oldest + _MINUTE - now)
        spent.today += 1
        spent.times.append(now)
        self._state.put(_SECTION, _KEY, spent)


def _used_up(setting: str, seconds: float) -> AiError:
    message = f"Datapacks have used up their budget. Ask less often, or raise datapacks.{setting}."
    return AiError(AiErrorKind.RATE_LIMITED, message, retry_after=seconds)
