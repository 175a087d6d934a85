"""Commands about datapacks and their functions."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..advancements import grant
from ..arguments import read_ticks
from ..data_holders import next_holder
from ..nbt import Compound
from ..nbt_path import read_path
from ..reader import CommandError, Reader
from ..snbt_reader import read_compound
from ..source import Action, FunctionReturn, Source, listed
from ..targets import describe, read_players
from .data import single_tag
from .registry import command, read_command

if TYPE_CHECKING:
    from ..functions import Function

_NO_PACKS = {
    "enabled": "There are no data packs enabled",
    "available": "There are no more data packs available",
}


def read_function_name(reader: Reader) -> str:
    return "#" + reader.identifier() if reader.skip("#") else reader.identifier()


def find_functions(source: Source, name: str) -> "list[Function]":
    if functions := source.game.functions.find(name):
        return functions
    if name.startswith("#"):
        raise CommandError(f"Can't find any functions for name {name[1:]}")
    raise CommandError(f"Unknown function {name}")


@command("function")
def function(reader: Reader) -> Action:
    name = reader.next(read_function_name)
    find_arguments = _macro_arguments(reader)

    def run(source: Source) -> int | None:
        functions, arguments = find_functions(source, name), find_arguments(source)
        names = ", ".join(each.name for each in functions)
        source.announce(f"Running function{'s' if len(functions) > 1 else ''} {names}")
        results = []
        for each in functions:
            if returned := source.game.functions.call(each, source, arguments):
                source.announce(f"Function {each.name} returned {returned.value}")
                results.append(returned)
                if source.is_returning:
                    break
        if results and not any(returned.succeeded for returned in results):
            raise CommandError  # It failed, and all that the sender is told has been said.
        return sum(returned.value for returned in results) if results else None

    return run


def _macro_arguments(reader: Reader) -> Callable[[Source], Compound | None]:
    if not reader.accept("with"):
        inline = reader.optional(read_compound, None)
        return lambda _: inline
    holder, path = next_holder(reader), reader.optional(read_path, None)

    def find(source: Source) -> Compound:
        arguments = single_tag(holder(source), path)
        if not isinstance(arguments, dict):
            raise CommandError("Invalid argument type, expected Compound")
        return arguments

    return find


@command("return")
def return_(reader: Reader) -> Action:
    action: Action | None = None
    value: int | None = None
    if reader.accept("run"):
        action = reader.next(read_command)
    elif not reader.accept("fail"):
        value = reader.next(Reader.integer)

    def run(source: Source) -> None:
        try:
            result = action(source._replace(is_returning=True)) if action else value
        except CommandError as error:
            source.report(error)
            result = None
        raise FunctionReturn(succeeded=result is not None, value=result or 0)

    return run


@command("schedule")
def schedule(reader: Reader) -> Action:
    if reader.choice("function", "clear") == "clear":
        return _clear_schedule(reader.next(read_function_name))
    name, delay = reader.next(read_function_name), reader.next(read_ticks)
    replaces = not reader.has_more or reader.choice("append", "replace") == "replace"

    def run(source: Source) -> int:
        world = source.game.world
        find_functions(source, name)
        if delay == 0:
            raise CommandError("Can't schedule for current tick")
        if replaces:
            _unschedule(source, name)
        due = world.game_time + delay
        if (due, name) not in world.scheduled:
            world.scheduled.append((due, name))
        source.announce(f"Scheduled function '{name}' in {delay} tick(s) at gametime {due}")
        return due

    return run


def _clear_schedule(name: str) -> Action:
    def run(source: Source) -> int:
        if not (removed := _unschedule(source, name)):
            raise CommandError(f"No schedules with id {name}")
        source.announce(f"Removed {removed} schedule(s) with id {name}")
        return removed

    return run


def _unschedule(source: Source, name: str) -> int:
    world = source.game.world
    before = len(world.scheduled)
    world.scheduled = [event for event in world.scheduled if event[1] != name]
    return before - len(world.scheduled)


@command("reload")
def reload(_: Reader) -> Action:
    def run(source: Source) -> int:
        source.announce("Reloading!")
        source.game.load_packs()
        return 0

    return run


@command("datapack")
def datapack(reader: Reader) -> Action:
    if reader.choice("list", "disable") == "disable":
        return _disable_pack(reader.next(Reader.string))
    states = [reader.choice("enabled", "available")] if reader.has_more else _NO_PACKS

    def run(source: Source) -> int:
        disabled = [(name, "world") for name in sorted(source.game.world.disabled_packs)]
        for state in states:
            packs = source.game.packs.enabled() if state == "enabled" else disabled
            names = listed(("[", name, " (", origin, ")", "]") for name, origin in packs)
            head = "There are ", str(len(packs)), f" data pack(s) {state}: "
            source.reply_in_pieces(*(*head, *names) if packs else [_NO_PACKS[state]])
        return len(packs)

    return run


def _disable_pack(name: str) -> Action:
    def run(source: Source) -> int:
        if name not in source.game.packs.names:
            raise CommandError(f"Pack '{name}' is not enabled!")
        source.game.world.disabled_packs.add(name)
        source.game.load_packs()
        source.announce(f"Disabling data pack [{name} (world)]")
        return 1

    return run


@command("tick")
def tick(reader: Reader) -> Action:
    reader.choice("query")

    def run(source: Source) -> int:
        source.reply("The game is running normally")
        source.reply(
            "Target tick rate: 20.0 per second.\nAverage time per tick: 2.5ms (Target: 50.0ms)"
        )
        source.reply("Percentiles: P50: 2.2ms P95: 4.0ms P99: 9.5ms, sample: 100")
        return 20

    return run


@command("advancement")
def advancement(reader: Reader) -> Action:
    verb, targets = reader.choice("grant", "revoke"), reader.next(read_players)
    reader.choice("only")
    name = reader.next(Reader.identifier)

    def run(source: Source) -> int:
        players = targets.players(source)
        if name not in source.game.packs.advancements:
            raise CommandError(f"Unknown advancement: {name}")
        if verb == "grant":
            changed = sum(grant(source, player, name) for player in players)
        else:
            changed = sum(name in player.advancements for player in players)
            for player in players:
                player.advancements.discard(name)
        done, towards = ("Granted", "to") if verb == "grant" else ("Revoked", "from")
        what = f"advancement {name} {towards} {describe(players, 'players')}"
        if not changed:
            raise CommandError(f"Couldn't {verb} {what}")
        source.announce(f"{done} the {what}")
        return changed

    return run
