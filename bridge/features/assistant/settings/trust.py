"""Finds the changes of personas and ranks that would trust more players.

Such a change is refused if it came through the server's log, where a line can be faked.
"""

from bridge.common.i18n import _
from bridge.features.assistant.settings.blocks import Action, Blocks, Rank, Trigger

_EVERYONE = "everyone"


def widens_an_action(before: Blocks, after: Blocks) -> str | None:
    """Say so if a change of personas or ranks lets anyone run an action who could not before."""
    for action in after.actions:
        could_run, could_ask = _admitted(action, before), _askers_for(action, before)
        new_runners = _not_among(_admitted(action, after), could_run)
        if new_runners or _not_among(_askers_for(action, after), could_ask):
            return _("This change would let more players run the action {name}.", name=action.name)
    return None


def makes_a_prefix_public(before: Blocks, after: Blocks) -> str | None:
    """Say so if a public persona gains a prefix, which players may know as a private one."""

    def public_prefixes(blocks: Blocks) -> set[str]:
        public = [trigger for trigger in blocks.triggers if trigger.public]
        return {prefix.casefold() for trigger in public for prefix in trigger.prefixes}

    for prefix in sorted(public_prefixes(after) - public_prefixes(before)):
        return _("This change would show the answers of {prefix} to everyone.", prefix=prefix)
    return None


def _askers_for(action: Action, blocks: Blocks) -> set[str]:
    """Return who may use any persona that has this action."""
    triggers = (trigger for trigger in blocks.triggers if trigger.is_among(action.triggers))
    return {group for trigger in triggers for group in _admitted(trigger, blocks)}


def _admitted(rule: Trigger | Action, blocks: Blocks) -> set[str]:
    """Return the players and groups that a rule lets in, as labels that can be compared."""
    if not (rule.permission_level or rule.players or rule.ranks):
        return {_EVERYONE}
    wanted = {name.casefold() for name in rule.ranks}
    ranks = [rank for rank in blocks.ranks if rank.name.casefold() in wanted]
    groups = {f"team {rank.team}" for rank in ranks if rank.team}
    groups |= {f"tag {rank.tag}" for rank in ranks if rank.tag}
    naming: list[Trigger | Action | Rank] = [rule, *ranks]
    for one in naming:
        groups |= {f"player {name.casefold()}" for name in one.players}
        if one.permission_level:
            groups |= {f"op {level}" for level in range(one.permission_level, 5)}
    return groups


def _not_among(groups: set[str], others: set[str]) -> set[str]:
    """Return the groups that the others do not surely cover."""
    return set() if _EVERYONE in others else groups - others
