"""`execute`. As in the game, each step is applied to every branch before the next step is."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..arguments import read_coordinates, read_dimension
from ..data_holders import next_holder, uuid_from_tag
from ..nbt import Byte, Float, Long, Short, wrap
from ..nbt_path import read_path
from ..reader import CommandError, Reader
from ..source import Action, FunctionReturn, Source
from ..targets import read_entities, read_score_holders
from .conditions import Condition, next_condition
from .entities import spawn
from .registry import command, read_command

Sink = Callable[[bool, int], None]  # Takes a command's success and result.

_RELATIONS = ("attacker", "controller", "leasher", "origin", "owner", "passengers", "vehicle")
_INTEGER_TYPES = {"byte": Byte, "short": Short, "int": int, "long": Long}
_DECIMAL_TYPES = {"float": Float, "double": float}


class Branch(NamedTuple):
    source: Source
    sinks: tuple[Sink, ...] = ()

    def run(self, action: Action) -> int | None:
        try:
            result = action(self.source)
        except CommandError:
            self._store(False, 0)
            raise
        except FunctionReturn as end:
            self._store(end.succeeded, end.value)
            raise
        if result is not None:
            self._store(True, result)
        return result

    def _store(self, succeeded: bool, result: int) -> None:
        for sink in self.sinks:
            with contextlib.suppress(CommandError):
                sink(succeeded, result)


Step = Callable[[Branch], list[Branch]]


@dataclass
class Chain:
    steps: list[Step] = field(default_factory=list)
    forks: bool = False  # Once it does, failures are not reported. Even an `if` counts.

    def move(self, change: Callable[[Source], Source]) -> None:
        self.steps.append(lambda branch: [branch._replace(source=change(branch.source))])

    def fork(self, split: Callable[[Source], list[Source]]) -> None:
        self.forks = True
        self.steps.append(lambda branch: [Branch(s, branch.sinks) for s in split(branch.source)])

    def run(self, source: Source, action: Action) -> int | None:
        branches = [Branch(source)]
        for step in self.steps:
            branches = [after for before in branches for after in self._apply(step, before)]
        result = None
        for branch in branches[: 1 if source.is_returning else None]:
            try:
                result = branch.run(action)
            except CommandError:
                if not self.forks:
                    raise
        return result

    def _apply(self, step: Step, branch: Branch) -> list[Branch]:
        try:
            return step(branch)
        except CommandError:
            if not self.forks:
                raise
            return []


@command("execute")
def execute(reader: Reader) -> Action:
    chain = Chain()
    action = None
    while action is None:
        match word := reader.choice("run", "if", "unless", *_STEPS):
            case "run":
                # `run execute` only continues this chain, so earlier stores still apply.
                action = None if reader.accept("execute") else reader.next(read_command)
            case "if" | "unless":
                action = _condition(reader, chain, wanted=word == "if")
            case _:
                _STEPS[word](reader, chain)
    return lambda source: chain.run(source, action)


def _condition(reader: Reader, chain: Chain, wanted: bool) -> Action | None:
    """At the end of the command a condition is the action; anywhere else it is a filter."""
    condition = next_condition(reader)
    if not reader.has_more and condition.kind != "function":
        return lambda source: _report(condition, wanted, source)
    chain.fork(lambda source: [source] if bool(condition.test(source)) == wanted else [])
    return None


def _report(condition: Condition, wanted: bool, source: Source) -> int:
    count = int(condition.test(source))
    label = ". Count" if source.game.version.since(1, 21, 9) else ", count"
    suffix = f"{label}: {count}" if count and condition.reports_count else ""
    if bool(count) != wanted:
        raise CommandError(f"Test failed{suffix}")
    source.reply(f"Test passed{suffix}")
    return count or 1


def _as(reader: Reader, chain: Chain) -> None:
    targets = reader.next(read_entities)
    chain.fork(lambda source: [source.as_entity(entity) for entity in targets.find(source)])


def _at(reader: Reader, chain: Chain) -> None:
    targets = reader.next(read_entities)
    chain.fork(lambda source: [source.at_entity(entity) for entity in targets.find(source)])


def _positioned(reader: Reader, chain: Chain) -> None:
    if reader.accept("as"):
        targets = reader.next(read_entities)
        chain.fork(lambda s: [s._replace(position=e.position) for e in targets.find(s)])
    else:
        coordinates = reader.next(read_coordinates)
        chain.move(lambda source: source._replace(position=coordinates.position(source)))


def _in(reader: Reader, chain: Chain) -> None:
    dimension = reader.next(read_dimension)
    chain.move(lambda source: source._replace(dimension=dimension))


def _summon(reader: Reader, chain: Chain) -> None:
    kind = reader.next(Reader.identifier)
    chain.move(lambda source: source.as_entity(spawn(source, kind, source.position, {})))


def _on(reader: Reader, chain: Chain) -> None:
    relation = reader.choice("target", *_RELATIONS)

    def related(source: Source) -> list[Source]:
        # Nothing here rides, fights or owns: the one relation is who clicked an interaction.
        click = source.entity.other_nbt.get("interaction") if source.entity else None
        if relation != "target" or not isinstance(click, dict):
            return []
        player = source.game.players.get(uuid_from_tag(click.get("player")) or "")
        return [source.as_entity(player)] if player else []

    chain.fork(related)


def _store(reader: Reader, chain: Chain) -> None:
    wants_result = reader.choice("result", "success") == "result"
    open_store = _score_store(reader) if reader.accept("score") else _data_store(reader)

    def step(branch: Branch) -> list[Branch]:
        store = open_store(branch.source)

        def sink(succeeded: bool, result: int) -> None:
            store(result if wants_result else int(succeeded))

        return [Branch(branch.source, (*branch.sinks, sink))]

    chain.steps.append(step)


def _score_store(reader: Reader) -> Callable[[Source], Callable[[int], None]]:
    find_holders, name = reader.next(read_score_holders), reader.next(Reader.word)

    def open_store(source: Source) -> Callable[[int], None]:
        holders, objective = find_holders(source), source.game.world.scoreboard.objective(name)
        return lambda value: objective.scores.update(dict.fromkeys(holders, value))

    return open_store


def _data_store(reader: Reader) -> Callable[[Source], Callable[[int], None]]:
    find_holder, path = next_holder(reader), reader.next(read_path)
    kind, scale = reader.choice(*_INTEGER_TYPES, *_DECIMAL_TYPES), reader.next(Reader.decimal)

    def open_store(source: Source) -> Callable[[int], None]:
        holder = find_holder(source)

        def store(value: int) -> None:
            root = holder.read()
            if kind in _DECIMAL_TYPES:
                path.set(root, _DECIMAL_TYPES[kind](value * scale))
            else:
                path.set(root, wrap(math.trunc(value * scale), _INTEGER_TYPES[kind]))
            holder.write(root)

        return store

    return open_store


_STEPS: dict[str, Callable[[Reader, Chain], None]] = {
    "as": _as,
    "at": _at,
    "in": _in,
    "on": _on,
    "positioned": _positioned,
    "store": _store,
    "summon": _summon,
}
