"""Puts loot and trades into words for a model."""

from collections import defaultdict
from collections.abc import Sequence

from bridge.knowledge.describe.room import fit
from bridge.knowledge.describe.things import Namer
from bridge.minecraft.content.figures import percent_text
from bridge.minecraft.content.origins.model import Amount, Drop, Loot, Stack, Trade, Trader, Way

MAY_DIFFER = "a mod or a script may change this"

_WAYS_TOLD = 4
_PHRASES_TOLD = 3


def describe_loot(namer: Namer, loot: Loot, room: int) -> list[str]:
    """Return lines on all that a place gives, in as much detail as fits in about `room`."""
    doubt = f" ({MAY_DIFFER})" if loot.may_differ else ""
    heading = f"From {loot.place.words}{doubt}:"
    lines = [
        f"- {name_stack(namer, drop.stack)}: {describe_ways(drop.ways)}" for drop in loot.drops
    ]
    if sum(map(len, lines)) <= room:
        return [heading, *lines]
    brief = [_drop_in_brief(namer, drop) for drop in loot.drops]
    if sum(map(len, brief)) <= room:
        return [f"{heading} {'; '.join(brief)}."]
    # The rarest items are the ones that players are after, so name them all before any figure.
    names = list(dict.fromkeys(namer.name(drop.stack.item) for drop in loot.drops))
    has_conditions = any(drop.ways[0].when or not drop.ways[0].amount for drop in loot.drops)
    doubt = " Some need certain conditions." if has_conditions else ""
    return [f"{heading} {', '.join(fit(names, room))}. The likelier come first.{doubt}"]


def describe_ways(ways: Sequence[Way]) -> str:
    """Return a phrase such as "1; with Fortune III: 1-4; none with Silk Touch"."""
    told = []
    is_never_shared = len(ways) > 1 and len({way.never for way in ways}) == 1
    for way in ways[:_WAYS_TOLD]:
        text = _amount(way.amount) if way.amount else "possible, but further conditions apply"
        if way.when:
            text = f"{_any_of(way.when)}: {text}"
        if way.never and not is_never_shared:
            text += f" (none {_any_of(way.never)})"
        told.append(text)
    if len(ways) > _WAYS_TOLD:
        told.append("other amounts in other cases")
    if is_never_shared and ways[0].never:
        told.append(f"none {_any_of(ways[0].never)}")
    return "; ".join(told)


def describe_trader(namer: Namer, trader: Trader, room: int) -> list[str]:
    """Return lines on a trader's offers at each level."""
    offers = defaultdict[str, list[str]](list)
    for trade in trader.trades:
        offers[trade.level].append(describe_trade(namer, trade))
    fits = sum(len(offer) for level in offers.values() for offer in level) <= room
    lines = [f"Each {trader.name} has only some of these offers. Prices are before discounts."]
    for level, texts in offers.items():
        told = texts if fits else fit(texts, room // len(offers))
        lines.append(f"- {level or 'Offers'}: {'; '.join(told)}.")
    return lines


def describe_trade(namer: Namer, trade: Trade) -> str:
    """Return a phrase such as "buys 24 Paper for 1 Emerald"."""

    def counted(stack: Stack, count: int | None) -> str:
        return f"{'a varying number of' if count is None else count} {name_stack(namer, stack)}"

    wants = " + ".join(counted(*cost) for cost in trade.wants)
    gives = counted(*trade.gives)
    is_buying = trade.gives[0].item == "minecraft:emerald"
    text = f"buys {wants} for {gives}" if is_buying else f"sells {gives} for {wants}"
    return f"{text} ({trade.condition})" if trade.condition else text


def name_stack(namer: Namer, stack: Stack) -> str:
    """Return an item's name, with its notes."""
    name = namer.name(stack.item)
    return f"{name} ({', '.join(stack.notes)})" if stack.notes else name


def _drop_in_brief(namer: Namer, drop: Drop) -> str:
    """Return an item with only the plainest way to get it."""
    return f"{name_stack(namer, drop.stack)}: {describe_ways(drop.ways[:1])}"


def _any_of(phrases: Sequence[str]) -> str:
    """Join phrases of which any one is enough."""
    more = ["in some other cases"] if len(phrases) > _PHRASES_TOLD else []
    return ", or ".join([*phrases[:_PHRASES_TOLD], *more])


def _amount(amount: Amount) -> str:
    """Return a phrase such as "12.5% chance of 1-3"."""
    count = f"{amount.least}-{amount.most}" if amount.least < amount.most else str(amount.most)
    if amount.chance and amount.most - amount.least > 1:
        count += f", average {round(amount.expected / amount.chance, 1):g}"
    if amount.chance >= 1:
        return count
    return f"{percent_text(amount.chance)} chance of {count}"
