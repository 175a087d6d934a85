"""Decides who may use a persona or an action, and which rank's settings apply."""

from bridge import Action, Bridge, Player, Rank, RconError, Trigger
from bridge.features.assistant.settings import RANKS


async def is_allowed(bridge: Bridge, player: Player, rule: Trigger | Action) -> bool:
    """Return whether the player may use a trigger or an action, by name, op level or rank."""
    if not is_restricted(rule) or await _is_named(bridge, player, rule):
        return True
    wanted = {name.casefold() for name in rule.ranks}
    for rank in RANKS.of(bridge.settings):
        if rank.name.casefold() in wanted and await _has_rank(bridge, player, rank):
            return True
    return False


def is_restricted(rule: Trigger | Action) -> bool:
    """Return whether only some players may use a trigger or an action."""
    return bool(rule.permission_level or rule.players or rule.ranks)


async def may_know_who_is_online(bridge: Bridge, player: Player) -> bool:
    """Return whether the player is surely an admin. The server's list has vanished players too."""
    level = max(1, bridge.settings.command_permission_level)
    return bridge.trusts_names and await bridge.op_level(player) >= level


async def as_ranked(
    bridge: Bridge, player: Player, trigger: Trigger, *, is_here: bool = True
) -> Trigger:
    """Return the trigger with the limits and models of the player's first rank that sets any."""
    has_rank = _has_rank if is_here else _is_named
    for rank in RANKS.of(bridge.settings):
        if (changed := rank.applied_to(trigger)) and await has_rank(bridge, player, rank):
            return changed
    return trigger


async def _has_rank(bridge: Bridge, player: Player, rank: Rank) -> bool:
    """Return whether the player has a rank.

    The server is asked each time, so a change by a permissions plugin counts at once.
    """
    if await _is_named(bridge, player, rank):
        return True
    try:
        if rank.team and await bridge.is_on_team(player, rank.team):
            return True
        return bool(rank.tag) and await bridge.has_tag(player, rank.tag)
    except RconError as error:
        bridge.log.warning("%s", error)
        return False


async def _is_named(bridge: Bridge, player: Player, rule: Trigger | Action | Rank) -> bool:
    """Return whether a rule covers the player by their name, UUID or op level."""
    for entry in map(str.casefold, rule.players):
        if entry == player.name.casefold() or _digits(entry) == _digits(player.uuid):
            return True
    return bool(rule.permission_level) and await bridge.op_level(player) >= rule.permission_level


def _digits(uuid: str) -> str:
    """Return a UUID without its dashes, which admins may leave out."""
    return uuid.replace("-", "")
