"""The cards on where a thing is found, and on what a block or a mob drops."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bridge.common.i18n import N_, _
from bridge.knowledge.cards.card import (
    Card,
    Line,
    bulleted,
    joined,
    listed,
    more_on_hover,
    remark,
    warning,
)
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.cards.recipes import SCRIPTED
from bridge.knowledge.describe.loot import describe_ways
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.minecraft.content.figures import percent_text
from bridge.minecraft.content.origins.model import (
    Drop,
    Heights,
    Loot,
    Ore,
    Place,
    Stack,
    Topic,
    Trade,
    Trader,
)
from bridge.minecraft.content.scripts.changes import Change
from bridge.minecraft.content.things import Registry, id_of, registry_of
from bridge.text.spans import Span, Styled, faint, styled

_ORIGINS_SHOWN = 5
_ALSO_SHOWN = 3
_DROPS_SHOWN = 10
_ALIKE_SHOWN = 4
_TRADES_SHOWN = 6
_ACTIONS = {"killing": N_("Killing {names}"), "breaking": N_("Breaking {names}")}
# An ore's place is English text. These are common enough to translate.
_DIMENSIONS = (N_("in the Overworld"), N_("in the Nether"), N_("in the End"))
_OTHER_DROPS = N_("The mob may also drop its equipment, or items that are not listed here.")


def origins_card(
    labels: Labels, thing: str, ores: Sequence[Ore], loot: Sequence[Loot], sellers: Sequence[Trader]
) -> Card:
    """Return the card that lists a thing's ores, its loot and the traders that sell it."""
    name = labels.thing(thing, Shortcut.USES)
    found = [_ore_line(labels, ore) for ore in ores]
    for trader in sellers:
        offers = (trade for trade in trader.trades if trade.gives[0].item == thing)
        found += ([Span(f"{trader.name}: "), *_trade(labels, trade)] for trade in offers)
    found += _loot_lines(labels, thing, loot, ores)
    if not found:
        line = styled("The server's files do not say where {item} is found.", item=name)
        return Card([[*line]], is_enough=False)
    lines = [
        [*styled("Where to find {item}:", item=name)],
        *bulleted(found[:_ORIGINS_SHOWN], len(found)),
    ]
    return _unless_scripted(labels, thing, lines)


def also_found(labels: Labels, thing: str, ores: Sequence[Ore], loot: Sequence[Loot]) -> list[Line]:
    """Return a heading and the first few origins of a thing that is usually made."""
    lines = [*(_ore_line(labels, ore) for ore in ores), *_loot_lines(labels, thing, loot, ores)]
    return [remark(N_("It also comes from:")), *bulleted(lines[:_ALSO_SHOWN])] if lines else []


def drops_card(labels: Labels, loot: Loot) -> Card:
    """Return the card that lists what a block or a mob drops."""
    alike: dict[tuple[Span, ...], list[Stack]] = {}
    for drop in loot.drops:
        alike.setdefault(tuple(_ways(drop, may_differ=loot.may_differ)), []).append(drop.stack)
    drops = []
    for ways, stacks in islice(alike.items(), _DROPS_SHOWN):
        names = [_stack(labels, stack) for stack in stacks[:_ALIKE_SHOWN]]
        drops.append([*listed(names, len(stacks)), faint(": "), *ways])
    heading = styled("{source} drops:", source=_mob_or_block(labels, loot.place.subject))
    lines = [[*heading], *bulleted(drops, len(alike))]
    if loot.place.topic is Topic.MOB:
        lines.append(remark(_OTHER_DROPS))
    return _unless_scripted(labels, loot.place.subject, lines)


def trades_card(labels: Labels, trader: Trader) -> Card:
    """Return the card that lists a trader's offers at each level."""
    levels: dict[str, list[Line]] = {}
    for trade in trader.trades:
        levels.setdefault(trade.level, []).append(_trade(labels, trade))
    lines = [[*styled("Each {trader} has only some of these offers:", trader=trader.name)]]
    for level, offers in levels.items():
        shown = listed(offers[:_TRADES_SHOWN], len(offers))
        lines.append([Span(f"{level}: ", "aqua"), *shown] if level else shown)
    return Card(lines)


def _unless_scripted(labels: Labels, thing: str, lines: list[Line]) -> Card:
    """Return a card, which is not enough if scripts change the loot that it tells of."""
    if Change.LOOT in labels.catalog.scripts.changes(thing):
        return Card([*lines, warning(SCRIPTED)], is_enough=False)
    return Card(lines)


def _ore_line(labels: Labels, ore: Ore) -> Line:
    """Return an ore's name, its biomes and its heights."""
    where = _(ore.where) if ore.where in _DIMENSIONS else ore.where
    bands = list(map(_band, ore.heights))
    if ore.has_unknown_heights:
        bands.append(_("at unknown heights"))
    name, heights = labels.thing(ore.items[0], Shortcut.USES), Span("; ".join(bands))
    line = [*styled("{ore} {where}: {bands}", ore=name, where=Span(where), bands=heights)]
    return (
        [*line, faint(_(" (may depend on the server's settings)"))] if ore.is_conditional else line
    )


def _band(heights: Heights) -> str:
    """Return a phrase such as "y=-16 to 112, most at y=48"."""
    band = _("y={lowest} to {highest}", lowest=heights.lowest, highest=heights.highest)
    if not heights.commonest:
        return band
    start, end = heights.commonest
    if end == heights.lowest:
        return _("{band}, more common lower down", band=band)
    return _("{band}, most common at y={level}", band=band, level=(start + end) // 2)


def _loot_lines(
    labels: Labels, thing: str, loot: Sequence[Loot], ores: Sequence[Ore]
) -> Iterator[Line]:
    """Yield a line for each place that gives a thing.

    Mobs that give the same share a line, as do blocks. An ore that has a line already gets none.
    """
    alike: dict[tuple[str, tuple[Span, ...]], list[Place]] = {}
    for one in loot:
        if one.own_item and any(one.own_item in ore.items for ore in ores):
            continue
        drop = next(drop for drop in one.drops if drop.stack.item == thing)
        ways = *_ways(drop, may_differ=one.may_differ), *_notes(drop.stack)
        alike.setdefault((_action(one.place), ways), []).append(one.place)
    for (_kind, ways), places in alike.items():
        yield [*_places(labels, places), faint(": "), *ways]


def _action(place: Place) -> str:
    """Return what a player does at a place, with a blank for the mob or block if it has one."""
    verb = place.words.partition(" ")[0]
    return _ACTIONS[verb] if place.subject and verb in _ACTIONS else place.words


def _places(labels: Labels, places: Sequence[Place]) -> Line:
    """Return what a player does at places that differ only in their mob or block.

    The plainest of those has the shortest id, as a cow has beside a trader's llama.
    """
    action = _action(places[0])
    if action == places[0].words:
        words = _(action)
        return [Span(words[:1].upper() + words[1:])]
    subjects = sorted((place.subject for place in places), key=len)
    names = [[_mob_or_block(labels, subject)] for subject in subjects[:_ALIKE_SHOWN]]
    return [*styled(action, names=Styled(listed(names, len(subjects))))]


def _mob_or_block(labels: Labels, subject: str) -> Span:
    """Return the name of a mob or a block. A click on a block asks where it is found."""
    if registry_of(subject) is Registry.BLOCK:
        return labels.thing(id_of(subject), Shortcut.WHERE)
    return labels.thing(subject)._replace(suggest=None, hover=None)


def _ways(drop: Drop, *, may_differ: bool) -> Line:
    """Return how much comes in the plainest way. The other ways show on hover."""
    way = drop.ways[0]
    text = _("amount unknown")
    if amount := way.amount:
        text = f"{amount.least}-{amount.most}" if amount.least < amount.most else str(amount.most)
        if amount.chance < 1:
            text += f" ({_('{chance} chance', chance=percent_text(amount.chance))})"
    line = [Span(text)]
    if way.when:
        line.append(faint(f", {way.when[0]}"))
    if drop.ways[1:] or way.when[1:] or way.never:
        line += more_on_hover(describe_ways(drop.ways))
    return [*line, faint(_(" (a mod may change this)"))] if may_differ else line


def _stack(labels: Labels, stack: Stack) -> Line:
    """Return an item's name, with notes such as "enchanted"."""
    return [labels.thing(stack.item, Shortcut.USES), *_notes(stack)]


def _notes(stack: Stack) -> Line:
    """Return what has been done to an item, in brackets."""
    return [faint(f" ({', '.join(stack.notes)})")] if stack.notes else []


def _trade(labels: Labels, trade: Trade) -> Line:
    """Return what an offer takes and gives. A count that varies is left out."""

    def counted(stacks: Sequence[tuple[Stack, int | None]]) -> Iterator[Line]:
        for stack, count in stacks:
            yield [Span(f"{count} " if count else ""), *_stack(labels, stack)]

    line = [
        *joined(counted(trade.wants), faint(" + ")),
        faint(" → "),
        *next(counted([trade.gives])),
    ]
    return [*line, faint(f" ({trade.condition})")] if trade.condition else line
