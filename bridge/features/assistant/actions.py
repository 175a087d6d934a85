"""What the model may do in the game: only what an admin has declared, within its bounds."""

import math
import re
from functools import partial
from typing import Any

from bridge import Action, Bridge, DeniedError, Field, Parameter, Player, Tool, Trigger
from bridge.common.i18n import _
from bridge.features.assistant.limits import action_limits, is_allowed
from bridge.features.assistant.settings import ACTIONS

# An offline-mode server lets someone join as `@a`. Floodgate's prefix is `.` or `*`.
_PLAIN_NAME = re.compile(r"[*.]?[A-Za-z0-9_.+-]+")


class Actions:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    async def tools(self, player: Player, trigger: Trigger) -> list[Tool]:
        """Return the actions for one question. The model never learns of the others."""
        picked: list[Action] = []
        return [
            Tool(
                action.name,
                action.description,
                partial(self._pick, action, trigger, player, picked),
                {name: _field(parameter) for name, parameter in action.parameters.items()},
            )
            for action in ACTIONS.of(self._bridge.settings)
            if not action.triggers
            or trigger.prefix.casefold() in map(str.casefold, action.triggers)
            if await is_allowed(self._bridge, player, action)
        ]

    async def _pick(
        self,
        action: Action,
        trigger: Trigger,
        player: Player,
        picked: list[Action],
        values: Any = None,
    ) -> str:
        """Returns what the model is told."""
        try:
            needs_confirm = _is_restricted(action, trigger)
            # A second code would cancel the first.
            if action in picked or (
                needs_confirm and any(_is_restricted(a, trigger) for a in picked)
            ):
                raise DeniedError("One question cannot do that more than once.")
            words = await self._words(action, player, values or {})
            picked.append(action)
            run = partial(self._run, action, trigger, player, words)
            if not needs_confirm:
                await self._bridge.tell(player, await run())
                return "Done."
            await self._bridge.confirm(player, _in_words(action, words), run)
            return "Not done yet: the player has been asked to confirm it in chat."
        except DeniedError as error:
            self._bridge.audit(f"Action {action.name} for {player.name} was refused: {error}")
            return f"Not done. {error}"

    async def _words(
        self, action: Action, player: Player, values: dict[str, Any]
    ) -> dict[str, str]:
        """Spell each value as one word of a command."""
        words = {name: _word(value) for name, value in values.items()}
        names = [name for name, kind in action.parameters.items() if kind.type == "player"]
        if names:
            online = {
                other.name.casefold(): other.name for other in await self._bridge.online_players()
            }
            words |= {name: online.get(words[name].casefold(), "") for name in names}
        words["player"] = player.name
        if not all(_PLAIN_NAME.fullmatch(words[name]) for name in (*names, "player")):
            raise DeniedError("That needs the plain account name of an online player.")
        return words

    async def _run(
        self, action: Action, trigger: Trigger, player: Player, words: dict[str, str]
    ) -> str:
        # Checked again: a `deop` or a reload may have come before the player confirmed.
        is_declared = action in ACTIONS.of(self._bridge.settings)
        allowed = [await is_allowed(self._bridge, player, rule) for rule in (action, trigger)]
        if not (is_declared and all(allowed)):
            raise DeniedError("You may no longer ask for that.")
        await self._bridge.spend(*action_limits(action, player))
        command = action.command_with(words)
        self._bridge.audit(f"Action {action.name} for {player.name}: {command}")
        reply = await self._bridge.run_command(command)
        if reply:
            self._bridge.audit(f"The server answered: {reply[:300]}")
        if "<--[HERE]" in reply:
            self._bridge.log.warning("Mend the command of the action %s: %s", action.name, reply)
            raise DeniedError("The server did not accept that action's command. Tell an admin.")
        return _("Done: {action}", action=_in_words(action, words))


def _is_restricted(action: Action, trigger: Trigger) -> bool:
    return any(rule.permission_level or rule.players for rule in (action, trigger))


def _in_words(action: Action, words: dict[str, str]) -> str:
    values = ", ".join(f"{name}: {words[name]}" for name in action.parameters)
    return action.description.rstrip(".") + (f" ({values})" if values else "")


def _word(value: object) -> str:
    if isinstance(value, float):
        return f"{value:f}".rstrip("0").rstrip(".")  # Commands take no exponent.
    return str(value).lower() if isinstance(value, bool) else str(value)


def _field(parameter: Parameter) -> Field:
    low, high = parameter.min or 0, parameter.max or 0
    fields = {
        "int": Field(int, math.ceil(low), math.floor(high)),
        "number": Field(float, low, high),
        "bool": Field(bool),
        "choice": Field(parameter.choices),
        "player": Field(str, most=64),
    }
    return fields[parameter.type]._replace(description=parameter.description)
