"""The commands `ai mute`, `ai unmute`, `ai pause` and `ai resume`."""

import contextlib
import re

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.parser.arguments import Rest, Token
from bridge.common.errors import BridgeError, DeniedError
from bridge.common.i18n import N_, did_you_mean, duration, languages, spellings
from bridge.host import Host
from bridge.text.spans import Reply, shorten

COMMANDS = Group(
    player=Token(lambda host: host.game.roster.online),
    time=Rest(),
)

MAX_MUTE_DAYS = 365
"""Limit: The length of a mute that ends by itself. A longer time is refused, but a mute with no
time is permanent."""

_UNITS = {
    # NOTE: The ways to type this unit after a number, with ", " between.
    N_("s, sec, secs, second, seconds"): 1,
    N_("m, min, mins, minute, minutes"): 60,
    N_("h, hr, hour, hours"): 3600,
    N_("d, day, days"): 86_400,
    N_("w, week, weeks"): 7 * 86_400,
}
_NUMBER_AND_UNIT = r"(\d{1,9})\s*([^\d\s]+)\s*"
_MUTED = Token(lambda host: [mute.name for mute in host.ai.gate.muted().values()])


def _guard_time(host: Host, sender: Sender, name: str, time: str | None = None) -> None:
    """Refuse an invalid duration, before the sender is asked to confirm."""
    if time:
        _parse_duration(time)


@COMMANDS.command(
    "ai mute <player> [time]",
    "Stop a player from using the AI, permanently or for a time such as 30m",
    Effect.SAVE,
    _guard_time,
)
async def mute(host: Host, sender: Sender, name: str, time: str | None = None) -> Reply:
    player = await host.game.find_player(name)
    seconds = _parse_duration(time) if time else None
    host.ai.gate.mute(player, seconds)
    host.game.outbox.take_back(player)
    await _flush_state(host)
    if seconds:
        return Reply.say("Muted {player} for {time}.", player=player.name, time=duration(seconds))
    link = sender.link(f"ai unmute {player.name}")
    return Reply.say(
        "Muted {player}. To unmute this player, run {link}", player=player.name, link=link
    )


@COMMANDS.command(
    "ai unmute <player>", "Let a muted player use the AI again", Effect.SAVE, player=_MUTED
)
async def unmute(host: Host, sender: Sender, name: str) -> Reply:
    muted = host.ai.gate.muted()
    # Try the name saved with the mute first, since the server forgets players who stay away.
    found = [
        uuid for uuid, mute in muted.items() if name.casefold() in (uuid, mute.name.casefold())
    ]
    if not found:
        with contextlib.suppress(DeniedError):
            player = await host.game.find_player(name)
            if player.uuid in muted:
                found = [player.uuid]
    if not found:
        hint = did_you_mean(name, (mute.name for mute in muted.values()), "status")
        raise BridgeError("{name} is not muted. {hint}", name=shorten(name, 40), hint=hint)
    for uuid in found:
        host.ai.gate.unmute(uuid)
    await _flush_state(host)
    return Reply.say("{player} may ask the AI again.", player=name)


@COMMANDS.command("ai pause", "Pause the AI, and cancel the requests in progress", Effect.SAVE)
async def pause(host: Host, sender: Sender) -> Reply:
    host.ai.gate.set_paused(True)
    await _flush_state(host)
    return Reply.say("Paused the AI. To resume, run {link}", link=sender.link("ai resume"))


@COMMANDS.command("ai resume", "Resume the AI after a pause", Effect.SAVE)
async def resume(host: Host, sender: Sender) -> Reply:
    if not host.ai.gate.is_paused:
        return Reply.say("The AI was not paused.")
    host.ai.gate.set_paused(False)
    await _flush_state(host)
    return Reply.say("Resumed the AI. Players can ask questions again.")


async def _flush_state(host: Host) -> None:
    """Write the change to disk now, or raise an error that says it will not survive a restart."""
    try:
        await host.state.flush()
    except BridgeError as error:
        raise BridgeError(
            "The change applies now, but it will be lost when the bridge stops. {error}",
            error=error,
        ) from None


def _parse_duration(typed: str) -> int:
    """Return the seconds in a duration such as `30m` or `1h 30m`. Raises BridgeError."""
    units = _seconds_by_unit()
    text = typed.strip().strip("\"'").casefold()
    is_well_formed = re.fullmatch(f"(?:{_NUMBER_AND_UNIT}){{1,5}}", text)
    pieces = re.findall(_NUMBER_AND_UNIT, text) if is_well_formed else []
    if all(unit in units for _number, unit in pieces):
        seconds = sum(int(number) * units[unit] for number, unit in pieces)
        if 0 < seconds <= MAX_MUTE_DAYS * 86_400:
            return seconds
    raise BridgeError(
        "Write the time like 30m, 2h or 7d, up to one year. For a permanent mute, "
        "leave the time out."
    )


def _seconds_by_unit() -> dict[str, int]:
    """Return the seconds in each unit of time, by each of its spellings in every language."""
    units = {}
    for words, seconds in _UNITS.items():
        for language in languages():
            for word in spellings(words, language):
                units[word] = seconds
    return units
