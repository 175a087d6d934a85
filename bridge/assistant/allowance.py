"""Who may ask, how often, and for how much."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator

from bridge import Action, Bridge, DeniedError, Player, Trigger, duration


async def is_allowed(bridge: Bridge, player: Player, rule: Trigger | Action) -> bool:
    if {player.name.casefold(), player.uuid} & {name.casefold() for name in rule.players}:
        return True
    if not rule.permission_level:
        return not rule.players
    return await bridge.op_level(player) >= rule.permission_level


def is_used_up(used: int, limit: int) -> bool:
    return 0 <= limit <= used


class Allowance:
    """A trigger's limits. The bridge keeps the day's counts; an outage costs a player nothing."""

    def __init__(self, bridge: Bridge, trigger: Trigger) -> None:
        self._bridge = bridge
        self._trigger = trigger
        self._asked_at = bridge.keep(f"cool-downs of {trigger.prefix}", dict[str, float])
        self._unanswered = bridge.keep(f"questions to {trigger.prefix}", Counter[str])

    @contextlib.contextmanager
    def spend(self, player: Player) -> Iterator[None]:
        """Hold a place in the day's count while a question is out, or raise DeniedError."""
        self._check_the_day(player)
        self._start_cooldown(player)
        self._unanswered[player.uuid] += 1
        try:
            yield
        finally:
            self._unanswered -= Counter([player.uuid])

    def _check_the_day(self, player: Player) -> None:
        trigger = self._trigger
        own = self._bridge.usage_today(trigger.prefix, player)
        everyones = self._bridge.usage_today(trigger.prefix)
        for used, unanswered, limit, who in (
            (own.requests, self._unanswered[player.uuid], trigger.player_daily_limit, "You have"),
            (own.tokens, 0, trigger.player_daily_tokens, "You have"),
            (
                everyones.requests,
                self._unanswered.total(),
                trigger.server_daily_limit,
                "The server has",
            ),
            (everyones.tokens, 0, trigger.server_daily_tokens, "The server has"),
        ):
            if is_used_up(used + unanswered, limit):
                wait = duration(self._bridge.seconds_left_today())
                raise DeniedError(f"{who} reached today's limit of questions. Try again in {wait}.")

    def _start_cooldown(self, player: Player) -> None:
        now, cooldown = time.monotonic(), self._trigger.cooldown_seconds
        for rested in [uuid for uuid, at in self._asked_at.items() if now - at >= cooldown]:
            del self._asked_at[rested]
        if player.uuid in self._asked_at:
            wait = duration(self._asked_at[player.uuid] + cooldown - now)
            raise DeniedError(f"Wait a little between questions. Try again in {wait}.")
        self._asked_at[player.uuid] = now
