"""Runs `[[actions]]`: the server commands that an admin lets the model use, within bounds."""

import math
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bridge import Action, Bridge, DeniedError, Field, Parameter, Player, Tool, Trigger
from bridge.common.i18n import _
from bridge.features.assistant.limits import action_limits
from bridge.features.assistant.ranks import is_allowed, is_restricted
from bridge.features.assistant.settings import ACTIONS

# An offline-mode server lets someone join as `@a`. Floodgate's prefix is `.` or `*`.
_PLAIN_NAME = re.compile(r"[*.]?[A-Za-z0-9_.+-]+")


@dataclass
class Actions:
    """The actions for one question. The model never learns of those that the player may not use."""

    bridge: Bridge
    trigger: Trigger
    player: Player
    called: list[Action] = field(default_factory=list)

    async def allowed(self) -> list[Action]:
        """Return the actions that this player may use with this trigger."""
        return [
            action
            for action in ACTIONS.of(self.bridge.settings)
            if self.trigger.is_among(action.triggers)
            if await is_allowed(self.bridge, self.player, action)
        ]

    async def tools(self) -> list[Tool]:
        """Return a tool for each allowed action."""
        return [
            Tool(
                action.name, action.description, partial(self._handle_call, action), _fields(action)
            )
            for action in await self.allowed()
        ]

    async def _handle_call(self, action: Action, values: dict[str, Any] | None = None) -> str:
        """Run an action, or ask the player to confirm it. Return what the model is told."""
        try:
            needs_confirm = self._is_restricted(action)
            # A second confirmation code would cancel the first.
            is_second_code = needs_confirm and any(map(self._is_restricted, self.called))
            if action in self.called or is_second_code:
                raise DeniedError("One question cannot do that more than once.")
            words = await self._command_words(action, values or {})
            self.called.append(action)
            run = partial(self._run, action, words)
            if not needs_confirm:
                await self.bridge.tell(self.player, await run())
                return "Done."
            await self.bridge.confirm(self.player, _describe(action, words), run)
            return "Not done yet: the player has been asked to confirm it in chat."
        except DeniedError as error:
            self.bridge.audit(f"Action {action.name} for {self.player.name} was refused: {error}")
            return f"Not done. {error}"

    async def _command_words(self, action: Action, values: dict[str, Any]) -> dict[str, str]:
        """Turn the model's values into words of a command, and check each player's name."""
        words = {name: _as_word(value) for name, value in values.items()}
        names = [name for name, kind in action.parameters.items() if kind.type == "player"]
        if names:
            online = {p.name.casefold(): p.name for p in await self.bridge.online_players()}
            words |= {name: online.get(words[name].casefold(), "") for name in names}
        words["player"] = self.player.name
        if not all(_PLAIN_NAME.fullmatch(words[name]) for name in (*names, "player")):
            raise DeniedError("That needs the plain account name of an online player.")
        return words

    async def _run(self, action: Action, words: dict[str, str]) -> str:
        """Check the permission and limits, run the command, and return a line for the player."""
        bridge, player = self.bridge, self.player
        # Checked again: a `deop` or a reload may have come before the player confirmed.
        allowed = [await is_allowed(bridge, player, rule) for rule in (action, self.trigger)]
        if not (action in ACTIONS.of(bridge.settings) and all(allowed)):
            raise DeniedError("You may no longer ask for that.")
        bridge.check_may_ask(player)
        await bridge.spend(*action_limits(action, player))
        command = action.command_with(words)
        bridge.audit(f"Action {action.name} for {player.name}: {command}")
        if reply := await bridge.run_command(command):
            bridge.audit(f"The server answered: {reply[:300]}")
        if "<--[HERE]" in reply:
            bridge.log.warning("Fix the command of the action %s: %s", action.name, reply)
            raise DeniedError("The server did not accept that action's command. Tell an admin.")
        return _("Done: {action}", action=_describe(action, words))

    def _is_restricted(self, action: Action) -> bool:
        """Return whether the action depends on who asked, which a chat line cannot prove."""
        return is_restricted(action) or is_restricted(self.trigger)


def _describe(action: Action, words: dict[str, str]) -> str:
    """Describe an action and its values to the player."""
    values = ", ".join(f"{name}: {words[name]}" for name in action.parameters)
    return action.description.rstrip(".") + (f" ({values})" if values else "")


def _as_word(value: object) -> str:
    """Write a value as a command expects it."""
    if isinstance(value, float):
        return f"{value:f}".rstrip("0").rstrip(".")  # Commands take no exponent.
    return str(value).lower() if isinstance(value, bool) else str(value)


def _fields(action: Action) -> dict[str, Field]:
    """Return the schema of the action's parameters."""
    return {name: _field(parameter) for name, parameter in action.parameters.items()}


def _field(parameter: Parameter) -> Field:
    """Return the schema of one parameter, with its bounds."""
    low, high = parameter.min or 0, parameter.max or 0
    fields = {
        "int": Field(int, math.ceil(low), math.floor(high)),
        "number": Field(float, low, high),
        "bool": Field(bool),
        "choice": Field(parameter.choices),
        "player": Field(str, most=64),
    }
    return fields[parameter.type]._replace(description=parameter.description)
