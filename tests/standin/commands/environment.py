"""Time, weather, game rules, saving, and the sounds and particles that nobody here can sense."""

from collections.abc import Callable

from ..arguments import read_coordinates, read_ticks
from ..entity import OVERWORLD
from ..reader import CommandError, Reader, namespaced
from ..snbt_reader import read_compound
from ..source import Action, Source
from ..targets import describe, read_players
from ..world import World
from .registry import command

DAY = 24000

_TIMES_OF_DAY = {"day": 1000, "noon": 6000, "night": 13000, "midnight": 18000}
_TIMELINE_PERIODS = {"minecraft:day": DAY, "minecraft:moon": 8 * DAY}
_WEATHER_NAMES = {"clear": "clear", "rain": "rain", "thunder": "rain & thunder"}
_SOUND_SOURCES = "master music record weather block hostile neutral player ambient voice"

# The rules that the stand-in obeys: each one's name from 1.21.11, and its name before.
_RULES = {
    "advance_time": "doDaylightCycle",
    "log_admin_commands": "logAdminCommands",
    "send_command_feedback": "sendCommandFeedback",
}


@command("time")
def time(reader: Reader) -> Action:
    if not reader.version.since(26, 1):
        return _set_time(reader) if reader.choice("query", "set") == "set" else _old_query(reader)
    if reader.accept("query gametime"):
        return _answering("The game time is {} tick(s)", lambda world: world.game_time)
    names_clock = reader.accept("of")
    if names_clock:
        reader.choice("overworld", OVERWORLD)
    action = _set_time(reader) if reader.choice("query", "set") == "set" else _clock_query(reader)

    def run(source: Source) -> int | None:
        if not names_clock and source.dimension != OVERWORLD:
            raise CommandError(f"There is no default clock in dimension {source.dimension}")
        return action(source)

    return run


def _old_query(reader: Reader) -> Action:
    readings: dict[str, Callable[[World], int]] = {
        "daytime": lambda world: world.day_time % DAY,
        "day": lambda world: world.day_time // DAY,
        "gametime": lambda world: world.game_time,
    }
    return _answering("The time is {}", readings[reader.choice(*readings)])


def _clock_query(reader: Reader) -> Action:
    """From 26.1 `daytime` is gone, and `day` is a timeline: the tick within the day."""
    if reader.accept("time"):
        return _answering(f"Clock {OVERWORLD} is at {{}} tick(s)", lambda world: world.day_time)
    timeline = reader.next(Reader.identifier)
    if timeline not in _TIMELINE_PERIODS:
        raise reader.error(f"Can't find element '{timeline}' of type 'minecraft:timeline'")
    period = _TIMELINE_PERIODS[timeline]
    if reader.accept("repetition"):
        wording = f"Timeline {timeline} has passed {{}} repetition(s)"
        return _answering(wording, lambda world: world.day_time // period)
    wording = f"Timeline {timeline} is at {{}} tick(s)"
    return _answering(wording, lambda world: world.day_time % period)


def _answering(wording: str, read: Callable[[World], int]) -> Action:
    def run(source: Source) -> int:
        value = read(source.game.world)
        source.reply(wording.format(value))
        return value

    return run


def _set_time(reader: Reader) -> Action:
    marker = next((name for name in _TIMES_OF_DAY if reader.accept(name)), None)
    ticks = _TIMES_OF_DAY[marker] if marker else reader.next(read_ticks)

    def run(source: Source) -> int:
        world = source.game.world
        if not source.game.version.since(26, 1):
            world.day_time = ticks
            source.announce(f"Set the time to {ticks}")
        elif marker:
            world.day_time += (ticks - world.day_time) % DAY  # A clock only moves on to a marker.
            source.announce(f"Set {OVERWORLD} to time marker {namespaced(marker)}")
        else:
            world.day_time = ticks
            source.announce(f"Set {OVERWORLD} to {ticks} tick(s)")
        return world.day_time

    return run


@command("weather")
def weather(reader: Reader) -> Action:
    kind, duration = reader.choice(*_WEATHER_NAMES), reader.optional(read_ticks, -1)

    def run(source: Source) -> int:
        source.game.world.weather = kind
        source.announce(f"Set the weather to {_WEATHER_NAMES[kind]}")
        return duration

    return run


@command("gamerule")
def gamerule(reader: Reader) -> Action:
    if reader.version.since(1, 21, 11):
        rules = {spelling: rule for rule in _RULES for spelling in (rule, namespaced(rule))}
    else:
        rules = {old_name: rule for rule, old_name in _RULES.items()}
    spelling = reader.choice(*rules)
    rule, value = rules[spelling], reader.optional(Reader.boolean, None)
    label = f"Gamerule {spelling.removeprefix('minecraft:')}"

    def run(source: Source) -> int:
        rules_off = source.game.world.rules_off
        if value is None:
            source.reply(f"{label} is currently set to: {str(rule not in rules_off).lower()}")
        else:
            (rules_off.discard if value else rules_off.add)(rule)
            source.announce(f"{label} is now set to: {str(value).lower()}")
        return int(rule not in rules_off)

    return run


@command("save-all", permission=4)
def save_all(reader: Reader) -> Action:
    reader.accept("flush")

    def run(source: Source) -> int:
        source.reply("Saving the game (this may take a moment!)")
        source.game.save()
        source.announce("Saved the game")
        return 1

    return run


@command("playsound")
def playsound(reader: Reader) -> Action:
    sound = reader.next(Reader.identifier)
    reader.choice(*_SOUND_SOURCES.split())
    targets = reader.next(read_players)
    for read in (read_coordinates, Reader.decimal, Reader.decimal, Reader.decimal):
        reader.optional(read, None)

    def run(source: Source) -> int:
        players = targets.players(source)
        source.announce(f"Played sound {sound} to {describe(players, 'players')}")
        return len(players)

    return run


@command("particle")
def particle(reader: Reader) -> Action:
    name = reader.next(Reader.identifier)
    if reader.peek() == "{":
        read_compound(reader)
    reader.optional(read_coordinates, None)
    if reader.has_more:
        for read in (read_coordinates, Reader.decimal, Reader.integer):
            reader.next(read)
    if reader.has_more:
        reader.choice("force", "normal")
        reader.optional(read_players, None)

    def run(source: Source) -> int:
        source.announce(f"Displaying particle {name}")
        return 1

    return run
