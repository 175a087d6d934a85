"""`give`, `clear` and `item replace`."""

from dataclasses import replace

from ..entity import title_of
from ..items import MAIN_SLOTS, STACK_SIZE, Item, ItemTest, read_item, read_item_test, read_slots
from ..player import Player
from ..reader import INT_MAX, CommandError, Reader
from ..source import Action, Source
from ..targets import describe, read_entities, read_players
from .registry import command


@command("give")
def give(reader: Reader) -> Action:
    targets, item = reader.next(read_players), reader.next(read_item)
    count = reader.optional(lambda reader: reader.integer(low=1), 1)

    def run(source: Source) -> int:
        players, label = targets.players(source), f"[{title_of(item.id)}]"
        if count > 100 * STACK_SIZE:
            raise CommandError(f"Can't give more than {100 * STACK_SIZE} of {label}")
        for player in players:
            _add(player, item, count)
        source.announce(f"Gave {count} {label} to {describe(players, 'players')}")
        return len(players)

    return run


def _add(player: Player, item: Item, count: int) -> None:
    """Top up like stacks, then fill empty slots. What does not fit is dropped."""
    inventory = player.inventory
    alike = [slot for slot, stack in inventory.items() if replace(stack, count=1) == item]
    for slot in alike + [slot for slot in MAIN_SLOTS if slot not in inventory]:
        held = inventory[slot].count if slot in inventory else 0
        if (added := min(count, STACK_SIZE - held)) > 0:
            inventory[slot] = replace(item, count=held + added)
            count -= added


@command("clear")
def clear(reader: Reader) -> Action:
    targets = reader.next(read_players)
    is_wanted: ItemTest = reader.next(read_item_test) if reader.has_more else lambda _: True
    limit = reader.optional(lambda reader: reader.integer(low=0), INT_MAX)

    def run(source: Source) -> int:
        players = targets.players(source)
        who = f"player {players[0].display}" if len(players) == 1 else f"{len(players)} players"
        if limit == 0:
            stacks = (stack for player in players for stack in player.inventory.values())
            total = sum(stack.count for stack in stacks if is_wanted(stack))
            feedback = f"Found {total} matching item(s) on {who}"
        else:
            total = sum(_take(player, is_wanted, limit) for player in players)
            feedback = f"Removed {total} item(s) from {who}"
        if not total:
            raise CommandError(f"No items were found on {who}")
        source.announce(feedback)
        return total

    return run


def _take(player: Player, is_wanted: ItemTest, limit: int) -> int:
    total = 0
    for slot, stack in sorted(player.inventory.items()):
        taken = min(stack.count, limit - total) if is_wanted(stack) else 0
        total += taken
        player.inventory[slot] = replace(stack, count=stack.count - taken)
        if taken == stack.count:
            del player.inventory[slot]
    return total


@command("item")
def replace_item(reader: Reader) -> Action:
    reader.choice("replace")
    reader.choice("entity")
    targets, slots = reader.next(read_entities), reader.next(read_slots)
    if len(slots(0)) > 1:
        raise reader.error("Only single slots allowed")
    reader.choice("with")
    item = reader.next(read_item)
    count = reader.optional(lambda reader: reader.integer(1, 99), 1)

    def run(source: Source) -> int:
        entities = targets.entities(source)
        for entity in entities:
            (slot,) = slots(entity.selected_slot)
            entity.inventory[slot] = replace(item, count=count)
            if item.id == "minecraft:air":
                del entity.inventory[slot]
        source.announce(f"Replaced a slot on {describe(entities)} with [{title_of(item.id)}]")
        return len(entities)

    return run
