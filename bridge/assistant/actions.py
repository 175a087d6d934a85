"""What the model may do in the game: only what an admin has declared, within its bounds."""

import asyncio
import math
import re
import time
from datetime import date
from functools import partial
from typing import Annotated, Any, Literal

import msgspec

from bridge import Action, Bridge, Db, DeniedError, Parameter, Player, Tool, Trigger, duration
from bridge.assistant.allowance import is_allowed, is_used_up

# An offline-mode server lets someone join as `@a`. Floodgate's prefix is `.` or `*`.
_PLAIN_NAME = re.compile(r"[*.]?[A-Za-z0-9_.+-]+")


class _Uses(msgspec.Struct):
    """One action's, kept in the store so that a restart gives nobody more."""

    day: str = ""
    today: dict[str, int] = {}
    last: dict[str, float] = {}


class Actions:
    def __init__(self, bridge: Bridge, db: Db) -> None:
        self._bridge = bridge
        self._db = db

    async def tools(self, player: Player, trigger: Trigger) -> list[Tool]:
        """Return the actions for one question. The model never learns of the others."""
        picked: list[Action] = []
        return [
            Tool(
                action.name,
                action.description,
                partial(self._pick, action, trigger, player, picked),
                _shape(action),
            )
            for action in self._bridge.settings.actions
            if not action.triggers
            or trigger.prefix.casefold() in map(str.casefold, action.triggers)
            if await is_allowed(self._bridge, player, action)
        ]

    async def _pick(
        self, action: Action, trigger: Trigger, player: Player, picked: list[Action], values: Any
    ) -> str:
        """Returns what the model is told."""
        try:
            needs_confirm = _is_restricted(action, trigger)
            # A second code would cancel the first.
            if action in picked or (
                needs_confirm and any(_is_restricted(a, trigger) for a in picked)
            ):
                raise DeniedError("One question cannot do that more than once.")
            words = await self._words(action, player, msgspec.structs.asdict(values))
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
        is_declared = action in self._bridge.settings.actions
        allowed = [await is_allowed(self._bridge, player, rule) for rule in (action, trigger)]
        if not (is_declared and all(allowed)):
            raise DeniedError("You may no longer ask for that.")
        count = partial(self._count_use, action, player)
        await asyncio.to_thread(self._db.update, f"action {action.name}", count, {})
        command = action.command_with(words)
        self._bridge.audit(f"Action {action.name} for {player.name}: {command}")
        reply = await self._bridge.run_command(command)
        if reply:
            self._bridge.audit(f"The server answered: {reply[:300]}")
        if "<--[HERE]" in reply:
            self._bridge.log.warning("Mend the command of the action %s: %s", action.name, reply)
            raise DeniedError("The server did not accept that action's command. Tell an admin.")
        return f"Done: {_in_words(action, words)}"

    def _count_use(self, action: Action, player: Player, stored: object) -> object:
        uses, now, today = msgspec.convert(stored, _Uses), time.time(), date.today().isoformat()
        uses.today, uses.day = uses.today if uses.day == today else {}, today
        uses.last = {who: at for who, at in uses.last.items() if now - at < action.cooldown_seconds}
        own, everyones = uses.today.get(player.uuid, 0), sum(uses.today.values())
        if is_used_up(own, action.player_daily_limit) or is_used_up(
            everyones, action.server_daily_limit
        ):
            wait = self._bridge.seconds_left_today()
            raise DeniedError(f"That action is at today's limit. Try again in {duration(wait)}.")
        if player.uuid in uses.last:
            wait = uses.last[player.uuid] + action.cooldown_seconds - now
            raise DeniedError(f"That action was used a moment ago. Try again in {duration(wait)}.")
        uses.today[player.uuid], uses.last[player.uuid] = own + 1, now
        return msgspec.to_builtins(uses)


def _is_restricted(action: Action, trigger: Trigger) -> bool:
    return any(rule.permission_level or rule.players for rule in (action, trigger))


def _in_words(action: Action, words: dict[str, str]) -> str:
    values = ", ".join(f"{name}: {words[name]}" for name in action.parameters)
    return action.description.rstrip(".") + (f" ({values})" if values else "")


def _word(value: object) -> str:
    if isinstance(value, float):
        return f"{value:f}".rstrip("0").rstrip(".")  # Commands take no exponent.
    return str(value).lower() if isinstance(value, bool) else str(value)


def _shape(action: Action) -> type:
    fields = [(name, _type(parameter)) for name, parameter in action.parameters.items()]
    return msgspec.defstruct(action.name, fields)


def _type(parameter: Parameter) -> Any:
    about = partial(msgspec.Meta, description=parameter.description or None)
    low, high = parameter.min or 0, parameter.max or 0
    match parameter.type:
        case "int":
            return Annotated[int, about(ge=math.ceil(low), le=math.floor(high))]
        case "number":
            return Annotated[float, about(ge=low, le=high)]
        case "bool":
            return Annotated[bool, about()]
        case "choice":
            # Gemini wants a type beside the choices.
            return Annotated[
                Literal[parameter.choices], about(extra_json_schema={"type": "string"})
            ]
        case "player":
            return Annotated[str, about(max_length=64)]
