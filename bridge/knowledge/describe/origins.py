"""Tells a model where an item comes from, what its block drops, and what it is worth as fuel."""

from collections import defaultdict
from collections.abc import Iterator

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.loot import (
    MAY_DIFFER,
    describe_loot,
    describe_trade,
    describe_ways,
    name_stack,
)
from bridge.knowledge.describe.room import fit
from bridge.knowledge.describe.things import Namer
from bridge.minecraft.content.figures import seconds_text
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.origins.model import Enchantment, Heights, Ore, Trade, Trader
from bridge.minecraft.content.things import Registry, id_of, make_thing

_TICKS_PER_SMELTING = 200
_PLACES_ROOM = 150


def describe_origins(catalog: Catalog, thing: str, language: str, room: int) -> list[str]:
    """Return lines on where an item comes from: ores, then trades, then the likeliest loot.

    They take about `room` characters. There are none if the files name no origin.
    """
    namer = Namer(catalog.names, language)
    loot = list(_loot_lines(catalog, namer, thing))
    ores = [_ore_line(ore) for ore in catalog.origins.ores_for(thing)]
    trades = list(_trade_lines(catalog, namer, thing))
    if not (ores or trades or loot):
        return []
    lines = [*ores, *(fit(trades, room // 3) if loot else trades), *loot]
    heading = f"Where {namer.name(thing)} comes from, besides any recipe (there may be more ways):"
    return [heading, *(f"- {line}" for line in fit(lines, room - len(heading)))]


def describe_trades_in(catalog: Catalog, item: str, language: str, room: int) -> list[str]:
    """Return a line for each offer that gives an item, and then for each that takes it."""
    namer = Namer(catalog.names, language)
    purchases = (
        _offer_line(namer, trader, trade)
        for trader in catalog.origins.buyers_of(item)
        for trade in trader.trades
        if any(stack.item == item for stack, _count in trade.wants)
    )
    return fit([*_trade_lines(catalog, namer, item), *purchases], room)


def describe_drops(catalog: Catalog, thing: str, language: str, room: int) -> list[str]:
    """Return lines on what an item's block drops, or none if it merely drops itself."""
    namer = Namer(catalog.names, language)
    found = catalog.origins.dropped_by(make_thing(id_of(thing), Registry.BLOCK))
    return [line for loot in found for line in describe_loot(namer, loot, room)]


def describe_fuel(catalog: Catalog, thing: str) -> list[str]:
    """Return lines on an item's worth as fuel and as compost, or none if no file gives it."""
    lines = []
    for fuel in catalog.origins.as_fuel(thing):
        if ticks := fuel.burn_ticks:
            lines.append(
                f"As furnace fuel it burns for {seconds_text(ticks)} seconds, which smelts "
                f"{ticks / _TICKS_PER_SMELTING:g} ordinary items."
            )
        if chance := fuel.compost_chance:
            lines.append(f"In a composter it has a {chance:.0%} chance of adding a layer.")
    return lines


def describe_enchantments_for(catalog: Catalog, thing: str, room: int) -> list[str]:
    """Return a line on the enchantments that go on an item, or none if none does."""
    found = sorted(catalog.origins.enchantments_for(thing), key=lambda each: each.names)
    names = [f"{each.names[0]} ({each.max_level})" for each in found]
    heading = "Enchantments that go on it, with max levels (some conflict with each other)"
    return [f"{heading}: {', '.join(fit(names, room))}."] if names else []


def describe_enchantment(catalog: Catalog, enchantment: Enchantment, room: int) -> list[str]:
    """Return lines on an enchantment, and on the loot that is named to have it."""
    conflicts = ", ".join(fit(enchantment.conflicts, room // 2)) or "no other enchantment"
    lines = [
        enchantment.description,
        f"The enchantment {enchantment.names[0]} has max level {enchantment.max_level}.",
        enchantment.goes_on and f"It goes on: {enchantment.goes_on}.",
        f"It conflicts with: {conflicts}.",
        " ".join(enchantment.traits),
    ]
    loot = list(_loot_lines(catalog, Namer(catalog.names, ENGLISH), enchantment.thing))
    return [line for line in lines if line] + fit(loot, room // 2)


def _loot_lines(catalog: Catalog, namer: Namer, thing: str) -> Iterator[str]:
    """Yield a line for each set of places that give an item, or an enchantment, in the same way."""
    places = defaultdict[str, list[str]](list)
    for loot in catalog.origins.loot_with(thing):
        for drop in loot.drops:
            if thing in (drop.stack.item, *drop.stack.enchantments):
                text = describe_ways(drop.ways)
                if drop.stack.notes:
                    text = f"{name_stack(namer, drop.stack)}: {text}"
                if loot.may_differ:
                    text += f" ({MAY_DIFFER})"
                places[text].append(loot.place.words)
    for text, words in places.items():
        yield f"From {', or '.join(fit(list(dict.fromkeys(words)), _PLACES_ROOM))}: {text}."


def _trade_lines(catalog: Catalog, namer: Namer, item: str) -> Iterator[str]:
    """Yield a line for each offer that gives an item."""
    for trader in catalog.origins.sellers_of(item):
        for trade in trader.trades:
            if trade.gives[0].item == item:
                yield _offer_line(namer, trader, trade)


def _offer_line(namer: Namer, trader: Trader, trade: Trade) -> str:
    """Return a line on one offer, and on who makes it."""
    who = f"{trade.level} {trader.name}".strip()
    return f"{who}, if it has this offer: {describe_trade(namer, trade)}."


def _ore_line(ore: Ore) -> str:
    """Return a line on where an ore's veins are."""
    bands = [_band(heights) for heights in ore.heights]
    if ore.has_unknown_heights:
        bands.append("at heights that the server's files do not give")
    doubt = " Settings or further conditions may limit it." if ore.is_conditional else ""
    return f"Veins of {ore.blocks} generate {ore.where}: {'; and '.join(bands)}.{doubt}"


def _band(heights: Heights) -> str:
    """Return a phrase such as "from y=-16 to y=112, most often at y=48"."""
    band = f"from y={heights.lowest} to y={heights.highest}"
    if not heights.commonest:
        return f"evenly {band}"
    start, end = heights.commonest
    if end == heights.lowest:
        return f"{band}, more often the lower you go"
    return f"{band}, most often at y={start}" + (f" to y={end}" if end > start + 1 else "")
