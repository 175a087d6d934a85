"""Puts a quest's tasks and rewards into words, following their classes in FTB Quests.

For a reward table, a complex item filter or an add-on's own task, the player is sent to the quest
book.
"""

from typing import Any

from bridge.minecraft.content.names import Names
from bridge.minecraft.content.quests.files import flag
from bridge.minecraft.content.quests.stacks import name_of, read_stack
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import Registry, make_thing

_SEE_THE_BOOK = "see the quest book"
# What an observation task looks at, in the order of the numbers that old versions write.
_OBSERVED = (
    "block", "block_tag", "block_state", "block_entity", "block_entity_type", "entity_type",
    "entity_type_tag",
)  # fmt: skip
_TABLE_REWARDS = {
    "random": "a random reward",
    "loot": "random loot",
    "choice": "a choice of rewards",
    "all_table": "a set of rewards",
}

Described = tuple[str, tuple[str, ...]]
"""A few words, and the things that they name."""


def describe_task(task: dict[str, Any], title: str, names: Names, *, consumes: bool) -> Described:
    """Say what a task asks for. `consumes` is whether its chapter takes the items away."""
    notes = []
    if _type_of(task) == "item" and "item" in task:
        stack = read_stack(task, names)
        text, things = stack.text + _times(task.get("count", 1)), stack.things
        if title and stack.is_filter:
            text = f'"{title}": {text}'
        if flag(task, "consume_items", default=consumes):
            notes.append("handed in")
        if flag(task, "only_from_crafting"):
            notes.append("counts only when crafted")
        if flag(task, "task_screen_only"):
            notes.append("only through a Task Screen")
    else:
        text, things = _describe_action(task, names)
        if title:
            text = f'"{title}": {text}'
    return f"{text} ({', '.join(notes)})" if notes else text, things


def describe_reward(reward: dict[str, Any], title: str, names: Names) -> str:
    """Say what a reward gives, or return an empty string if it gives nothing that players see.

    A command is never told, since players do not see it either.
    """
    match _type_of(reward):
        case "item" if "item" in reward:
            stack = reward["item"] if isinstance(reward["item"], dict) else {}
            count = int(reward.get("count") or stack.get("count") or stack.get("Count") or 1)
            bonus = int(reward.get("random_bonus", 0))
            amount = f" x{count} to {count + bonus}" if bonus > 0 else _times(count)
            return read_stack(reward, names).text + amount
        case "xp":
            return f"{int(reward.get('xp', 0))} XP"
        case "xp_levels":
            return f"XP levels x{int(reward.get('xp_levels', 0))}"
        case "toast" | "gamestage":
            return ""
        case kind:
            text = _TABLE_REWARDS.get(kind, f"a special reward ({_SEE_THE_BOOK})")
            return f'"{title}": {text}' if title else text


def name_task(task: dict[str, Any], names: Names, language: str) -> str:
    """Return the name of a task that has no title. An untitled quest goes by its first task's."""
    if _type_of(task) != "item" or "item" not in task:
        text = _describe_action(task, names)[0]
        return text[:1].upper() + text[1:]
    stack = read_stack(task, names)
    if stack.is_filter or not stack.things:
        return stack.text[:1].upper() + stack.text[1:]
    in_each_language = names.of(stack.things[0])
    return in_each_language.get(language) or names.english(stack.things[0])


def _describe_action(task: dict[str, Any], names: Names) -> Described:
    """Say what a task that is not an item asks for. A place's coordinates are never told."""
    value = int(task["value"]) if isinstance(task.get("value"), int) else 1
    match _type_of(task), task:
        case "checkmark", _:
            return "tick its box in the quest book", ()
        case "kill", {"entity": str(entity)}:
            tag = task.get("entityTypeTag", "").removeprefix("#")
            thing = make_thing(f"#{tag}" if tag else entity, Registry.ENTITY)
            named = f' named "{task["custom_name"]}"' if task.get("custom_name") else ""
            return f"kill {name_of(thing, names)}{named}{_times(value)}", (thing,)
        case "fluid", {"fluid": {"id": str(fluid), "amount": int(amount)}}:
            return _describe_fluid(fluid, amount, names)
        case "fluid", {"fluid": str(fluid), "amount": int(amount)}:
            return _describe_fluid(fluid, amount, names)
        case "forge_energy", _:
            return f"hand in {value} FE", ()
        case "xp", _:
            return f"hand in XP {'points' if flag(task, 'points') else 'levels'} x{value}", ()
        case "dimension", {"dimension": str(dimension)}:
            return f"visit the dimension {plain_name(dimension)}", ()
        case "biome", {"biome": str(biome)}:
            thing = make_thing(biome, Registry.BIOME)
            return f"visit a biome: {name_of(thing, names)}", (thing,)
        case "structure", {"structure": str(structure)}:
            is_tag = structure.startswith("#")
            name = f"anything tagged {structure}" if is_tag else plain_name(structure)
            return f"find a structure: {name}", ()
        case "advancement", {"advancement": str(advancement)}:
            part = f"the step {task['criterion']} of " if task.get("criterion") else ""
            return f"earn {part}the advancement {advancement}", ()
        case "stat", {"stat": str(stat)}:
            name = names.text(f"stat.{stat.replace(':', '.')}") or plain_name(stat)
            return f'reach {value} in the statistic "{name}"', ()
        case "observation", {"to_observe": str()}:
            return _describe_observation(task, names)
        case "location", _:
            return f"go to a certain place ({_SEE_THE_BOOK})", ()
        case _:
            return f"a special task ({_SEE_THE_BOOK})", ()


def _describe_fluid(fluid: str, amount: int, names: Names) -> Described:
    """Say how much of a fluid a task takes. The file has it in the mod loader's own unit."""
    thing = make_thing(fluid, Registry.FLUID)
    return f"hand in {names.english(thing)} x{amount} (mB, or droplets on Fabric)", (thing,)


def _describe_observation(task: dict[str, Any], names: Names) -> Described:
    """Say what a task wants the player to look at."""
    kind = task.get("observation_type", task.get("observe_type", 0))
    kind = _OBSERVED[kind] if isinstance(kind, int) else kind.lower()
    target = task["to_observe"]
    registry = Registry.ENTITY if kind.startswith("entity") else Registry.BLOCK
    if kind in ("block", "entity_type"):
        thing = make_thing(target, registry)
    elif kind.endswith("_tag"):
        thing = make_thing(f"#{target.removeprefix('#')}", registry)
    else:
        return f"look at the block {target}", ()
    return f"look at {name_of(thing, names)}", (thing,)


def _type_of(entry: dict[str, Any]) -> str:
    """Return the type of a task or a reward. The mod's own types may lack their namespace."""
    return str(entry.get("type") or "item").removeprefix("ftbquests:")


def _times(count: Any) -> str:
    """Return a count to put after a name, or an empty string for one."""
    return f" x{int(count)}" if int(count) > 1 else ""
