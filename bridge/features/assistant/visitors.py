"""Decides which daily limits apply to a player who asks from another server."""

from bridge import Bridge, Limit, Player
from bridge.features.assistant.limits import daily_limits
from bridge.features.assistant.ranks import as_ranked
from bridge.features.assistant.settings import TRIGGERS


async def visitor_limits(bridge: Bridge, prefix: str, player: Player) -> list[Limit]:
    """Return the player's own limits under the persona with this prefix, or else the first.

    Who may use a persona is for the player's own server to decide. Teams and tags give no rank,
    since this server cannot see those of a player who is elsewhere.
    """
    triggers = TRIGGERS.of(bridge.settings)
    if not triggers:
        return []
    trigger = next((one for one in triggers if one.is_among((prefix,))), triggers[0])
    ranked = await as_ranked(bridge, player, trigger, is_here=False)
    return [limit for limit in daily_limits(ranked, player) if limit.account.player_uuid]
