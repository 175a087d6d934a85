"""Runs `[[actions]]`: the server commands that an admin lets the model use, within bounds."""

import math
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bridge import Action, Bridge, DeniedError, Field, Parameter, Player, Tool, Trigger
from bridge.common.i18n import N_, _
from bridge.features.assistant.limits import action_limits
from bridge.features.assistant.ranks import is_allowed, is_restricted, may_know_who_is_online
from bridge.features.assistant.settings import ACTIONS

# An offline-mode server lets someone join as `@a`. Floodgate's prefix is `.` or `*`.
_PLAIN_NAME = re.compile(r"[*.]?[A-Za-z0-9_.+-]+")
_NEEDS_A_NAME = N_("That needs the plain account name of an online player.")
_DONE_IF_AVAILABLE = "Done, if that player is online and is not an op. You are not told which."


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
            words = self._command_words(action, values or {})
            is_blind = await self._must_hide_result(action, words)
            if not (is_blind or await self._with_online_names(action, words)):
                raise DeniedError(_NEEDS_A_NAME)
            self.called.append(action)
            run = partial(self._run, action, words, is_blind=is_blind)
            if not needs_confirm:
                await self.bridge.tell(self.player, await run())
                return _DONE_IF_AVAILABLE if is_blind else "Done."
            await self.bridge.confirm(self.player, _describe(action, words), run)
            return "Not done yet: the player has been asked to confirm it in chat."
        except DeniedError as error:
            self.bridge.audit(f"Action {action.name} for {self.player.name} was refused: {error}")
            return f"Not done. {error}"

    def _command_words(self, action: Action, values: dict[str, Any]) -> dict[str, str]:
        """Turn the model's values into words of a command, and check that each name is plain."""
        words = {name: _as_word(value) for name, value in values.items()}
        words["player"] = self.player.name
        for name in (*_player_parameters(action), "player"):
            if not _PLAIN_NAME.fullmatch(words[name]):
                raise DeniedError(_NEEDS_A_NAME)
        return words

    async def _must_hide_result(self, action: Action, words: dict[str, str]) -> bool:
        """Return whether the result would show who is online to someone who may not know that."""
        named = {words[name].lower() for name in _player_parameters(action)}
        if named <= {self.player.name.lower()}:
            return False
        return self.trigger.public or not await may_know_who_is_online(self.bridge, self.player)

    async def _with_online_names(
        self, action: Action, words: dict[str, str]
    ) -> dict[str, str] | None:
        """Spell each player's name as the server does, or return None if one is not available."""
        names = _player_parameters(action)
        if not names:
            return words
        online = [p for p in await self.bridge.online_players() if _PLAIN_NAME.fullmatch(p.name)]
        by_name = {player.name.lower(): player for player in (*online, self.player)}
        words = dict(words)
        for name in names:
            target = by_name.get(words[name].lower())
            if not (target and await self._may_aim_at(target)):
                return None
            words[name] = target.name
        return words

    async def _may_aim_at(self, target: Player) -> bool:
        """Return False if the target is an op, unless the asker is an admin or that op.

        The server does not say who is vanished, and a teleport or a death message would show it.
        """
        if target == self.player:
            return True
        is_admin = await may_know_who_is_online(self.bridge, self.player)
        return is_admin or not await self.bridge.op_level(target)

    async def _run(self, action: Action, words: dict[str, str], *, is_blind: bool) -> str:
        """Check the permission and limits, run the command, and return a line for the player.

        If `is_blind`, the line and the limits are the same whether or not the command ran, so that
        they cannot reveal a vanished player. Only the audit log says what happened.
        """
        bridge, player = self.bridge, self.player
        # Checked again: a `deop` or a reload may have come before the player confirmed.
        allowed = [await is_allowed(bridge, player, rule) for rule in (action, self.trigger)]
        if not (action in ACTIONS.of(bridge.settings) and all(allowed)):
            raise DeniedError("You no longer have permission for that action.")
        bridge.check_may_ask(player)
        exact_words = await self._with_online_names(action, words)
        if not (is_blind or exact_words):
            raise DeniedError(_NEEDS_A_NAME)
        await bridge.spend(*action_limits(action, player))
        if not exact_words:
            skipped = f"Action {action.name} for {player.name} was skipped"
            bridge.audit(f"{skipped}, as its player is away or an op: {_describe(action, words)}")
        elif not await self._send(action, exact_words) and not is_blind:
            raise DeniedError("The server did not accept that action's command. Tell an admin.")
        if is_blind:
            message = N_("Done, if that player is online and is not an op: {action}")
            return _(message, action=_describe(action, words))
        return _("Done: {action}", action=_describe(action, exact_words or words))

    async def _send(self, action: Action, words: dict[str, str]) -> bool:
        """Run an action's command, audit it, and return whether the server accepted it."""
        bridge, command = self.bridge, action.command_with(words)
        bridge.audit(f"Action {action.name} for {self.player.name}: {command}")
        if reply := await bridge.run_command(command):
            bridge.audit(f"The server answered: {reply[:300]}")
        if "<--[HERE]" in reply:
            bridge.log.warning(
                "The server rejected the command of the action %s. Fix it in the settings: %s",
                action.name,
                reply,
            )
            return False
        return True

    def _is_restricted(self, action: Action) -> bool:
        """Return whether the action depends on who asked, which a chat line cannot prove."""
        return is_restricted(action) or is_restricted(self.trigger)


def _player_parameters(action: Action) -> list[str]:
    """Return the names of the action's parameters that each name a player."""
    return [name for name, parameter in action.parameters.items() if parameter.type == "player"]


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
