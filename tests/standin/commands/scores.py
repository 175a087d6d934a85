"""`scoreboard`, `trigger` and `random`."""

import operator
import random
from collections.abc import Callable

from ..arguments import read_range
from ..components import read_component
from ..nbt import wrap
from ..player import Player
from ..reader import INT_MAX, INT_MIN, CommandError, Reader
from ..scoreboard import Objective
from ..source import Action, Source
from ..targets import read_score_holder, read_score_holders
from .registry import command

# Python's // and % round down, as the game's do.
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "=": lambda _, other: other,
    "><": lambda _, other: other,
    "+=": operator.add,
    "-=": operator.sub,
    "*=": operator.mul,
    "/=": operator.floordiv,
    "%=": operator.mod,
    "<": min,
    ">": max,
}


@command("scoreboard")
def scoreboard(reader: Reader) -> Action:
    if reader.choice("objectives", "players") == "objectives":
        is_new = reader.choice("add", "remove") == "add"
        return _add_objective(reader) if is_new else _remove_objective(reader)
    verb = reader.choice("set", "add", "remove", *_PLAYER_VERBS)
    return _PLAYER_VERBS[verb](reader) if verb in _PLAYER_VERBS else _change(reader, verb)


@command("trigger", permission=0)
def trigger(reader: Reader) -> Action:
    name = reader.next(Reader.word)
    verb = reader.choice("add", "set") if reader.has_more else None
    amount = reader.next(Reader.integer) if verb else 1

    def run(source: Source) -> int:
        if not isinstance(source.entity, Player):
            raise CommandError("A player is required to run this command here")
        holder, objective = source.entity.score_holder, _objective(source, name)
        if objective.criterion != "trigger":
            raise CommandError("You can only trigger objectives that are 'trigger' type")
        if holder not in objective.may_trigger:
            raise CommandError("You cannot trigger this objective yet")
        objective.may_trigger.remove(holder)
        objective.scores[holder] = wrap(amount + (0 if verb == "set" else objective.scores[holder]))
        notes = {None: "", "add": f" (added {amount} to value)", "set": f" (set value to {amount})"}
        source.announce(f"Triggered [{name}]{notes[verb]}")
        return objective.scores[holder]

    return run


@command("random", permission=0)
def random_value(reader: Reader) -> Action:
    reader.choice("value")
    low, high = reader.next(read_range)

    def run(source: Source) -> int:
        first, last = int(max(low, INT_MIN)), int(min(high, INT_MAX))
        if first == last:
            raise CommandError("The range of the random value must be at least 2")
        if last - first >= INT_MAX:
            raise CommandError(f"The range of the random value must be at most {INT_MAX - 1}")
        value = random.randint(first, last)  # With no sequence named, a save does not keep it.
        source.reply(f"Randomized value: {value}")
        return value

    return run


def _objective(source: Source, name: str) -> Objective:
    return source.game.world.scoreboard.objective(name)


def _describe(holders: list[str]) -> str:
    return holders[0] if len(holders) == 1 else f"{len(holders)} entities"


def _add_objective(reader: Reader) -> Action:
    name, criterion = reader.next(Reader.word), reader.next(Reader.token)
    reader.optional(read_component, None)

    def run(source: Source) -> int:
        objectives = source.game.world.scoreboard.objectives
        if name in objectives:
            raise CommandError("An objective already exists by that name")
        objectives[name] = Objective(criterion)
        source.announce(f"Created new objective [{name}]")
        return len(objectives)

    return run


def _remove_objective(reader: Reader) -> Action:
    name = reader.next(Reader.word)

    def run(source: Source) -> int:
        _objective(source, name)
        objectives = source.game.world.scoreboard.objectives
        del objectives[name]
        source.announce(f"Removed objective [{name}]")
        return len(objectives)

    return run


def _change(reader: Reader, verb: str) -> Action:
    find_holders, name = reader.next(read_score_holders), reader.next(Reader.word)
    amount = reader.next(lambda reader: reader.integer(low=INT_MIN if verb == "set" else 0))

    def run(source: Source) -> int:
        holders, scores = find_holders(source), _objective(source, name).scores
        for holder in holders:
            base = 0 if verb == "set" else scores.get(holder, 0)
            scores[holder] = wrap(base - amount if verb == "remove" else base + amount)
        total: int = wrap(sum(scores[holder] for holder in holders))
        what = f"[{name}] for {_describe(holders)}"
        now = f" (now {total})" if len(holders) == 1 else ""
        feedback = {
            "set": f"Set {what} to {amount}",
            "add": f"Added {amount} to {what}{now}",
            "remove": f"Removed {amount} from {what}{now}",
        }
        source.announce(feedback[verb])
        return total

    return run


def _get(reader: Reader) -> Action:
    find_holder, name = reader.next(read_score_holder), reader.next(Reader.word)

    def run(source: Source) -> int:
        holder, scores = find_holder(source), _objective(source, name).scores
        if holder not in scores:
            raise CommandError(f"Can't get value of {name} for {holder}; none is set")
        source.reply(f"{holder} has {scores[holder]} [{name}]")
        return scores[holder]

    return run


def _reset(reader: Reader) -> Action:
    find_holders, name = reader.next(read_score_holders), reader.optional(Reader.word, None)

    def run(source: Source) -> int:
        holders = find_holders(source)
        reset = _objective(source, name).reset if name else source.game.world.scoreboard.forget
        for holder in holders:
            reset(holder)
        source.announce(f"Reset {f'[{name}]' if name else 'all scores'} for {_describe(holders)}")
        return len(holders)

    return run


def _enable(reader: Reader) -> Action:
    find_holders, name = reader.next(read_score_holders), reader.next(Reader.word)

    def run(source: Source) -> int:
        holders, objective = find_holders(source), _objective(source, name)
        if objective.criterion != "trigger":
            raise CommandError("Enable only works on trigger-objectives")
        locked = set(holders) - objective.may_trigger
        if not locked:
            raise CommandError("Nothing changed. That trigger is already enabled")
        objective.may_trigger |= locked
        for holder in locked:
            objective.scores.setdefault(holder, 0)
        source.announce(f"Enabled trigger [{name}] for {_describe(holders)}")
        return len(locked)

    return run


def _operation(reader: Reader) -> Action:
    find_holders, name = reader.next(read_score_holders), reader.next(Reader.word)
    symbol = reader.choice(*_OPERATIONS)
    find_others, other_name = reader.next(read_score_holders), reader.next(Reader.word)

    def run(source: Source) -> int:
        holders, scores = find_holders(source), _objective(source, name).scores
        others, other_scores = find_others(source), _objective(source, other_name).scores
        for holder in holders:
            for other in others:
                left, right = scores.setdefault(holder, 0), other_scores.setdefault(other, 0)
                if right == 0 and symbol in ("/=", "%="):
                    raise CommandError("Cannot divide by zero")
                scores[holder] = wrap(_OPERATIONS[symbol](left, right))
                if symbol == "><":
                    other_scores[other] = left
        total: int = wrap(sum(scores.get(holder, 0) for holder in holders))
        what = f"[{name}] for {_describe(holders)}"
        source.announce(f"Set {what} to {total}" if len(holders) == 1 else f"Updated {what}")
        return total

    return run


_PLAYER_VERBS = {"get": _get, "reset": _reset, "enable": _enable, "operation": _operation}
