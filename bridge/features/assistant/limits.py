"""Turns the limits in a trigger's or an action's settings into the ledger's limits."""

from bridge import Account, Action, Limit, Player, Trigger
from bridge.common.i18n import N_

_OWN_DAY = N_("You have reached today's limit of questions. Try again in {wait}.")
_SERVERS_DAY = N_("The server has reached today's limit of questions. Try again in {wait}.")
_OWN_TOKENS = N_("You have reached today's limit of tokens. Try again in {wait}.")
_SERVERS_TOKENS = N_("The server has reached today's limit of tokens. Try again in {wait}.")
_NONE_ALLOWED = N_("The daily limit for this is set to 0. Ask an admin to raise it.")
_TOO_SOON = N_("Wait a little between questions. Try again in {wait}.")
_ACTIONS_DAY = N_("That action is at today's limit. Try again in {wait}.")
_ACTION_TOO_SOON = N_("That action was used a moment ago. Try again in {wait}.")


def cooldown_limit(trigger: Trigger, player: Player) -> Limit:
    """Return the limit that makes a player wait between two questions."""
    return Limit(Account(trigger.prefix, player.uuid), 1, _TOO_SOON, trigger.cooldown_seconds)


def daily_limits(trigger: Trigger, player: Player | None) -> list[Limit]:
    """Return the day's limits on questions and tokens, for the player and for the server."""
    if not player:
        return server_limits(trigger)
    own = Account(trigger.prefix, player.uuid)
    return [
        _daily_limit(own, trigger.player_daily_limit, _OWN_DAY),
        _daily_limit(own, trigger.player_daily_tokens, _OWN_TOKENS)._replace(unit="tokens"),
        *server_limits(trigger),
    ]


def server_limits(trigger: Trigger) -> list[Limit]:
    """Return the day's limits that all players of a trigger share."""
    everyones = Account(trigger.prefix)
    return [
        _daily_limit(everyones, trigger.server_daily_limit, _SERVERS_DAY),
        _daily_limit(everyones, trigger.server_daily_tokens, _SERVERS_TOKENS)._replace(
            unit="tokens"
        ),
    ]


def action_limits(action: Action, player: Player) -> list[Limit]:
    """Return an action's daily limits and its cool-down."""
    own = Account(f"action:{action.name}", player.uuid)
    return [
        _daily_limit(own, action.player_daily_limit, _ACTIONS_DAY),
        _daily_limit(Account(own.name), action.server_daily_limit, _ACTIONS_DAY),
        Limit(own, 1, _ACTION_TOO_SOON, action.cooldown_seconds),
    ]


def _daily_limit(account: Account, most: int, refusal: str) -> Limit:
    """Return a daily limit. With a limit of 0, the player is not told to wait for tomorrow."""
    return Limit(account, most, refusal if most else _NONE_ALLOWED)
