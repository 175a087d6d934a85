"""The cards with a plan, and with what an inventory can make."""

import math
from collections.abc import Iterable, Iterator, Mapping

from bridge.common.i18n import N_, _
from bridge.knowledge.cards.card import Card, Line, joined, listed, remark, warning
from bridge.knowledge.cards.grid import notes_on_hover
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.planning.craftable import Craftable
from bridge.knowledge.planning.plan import COAL_TICKS, Plan, Step, machine_of
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.minecraft.content.recipes.model import Slot
from bridge.minecraft.content.things import GAME, mod_of
from bridge.text.spans import Span, Styled, faint, styled

_CRAFTABLE_SHOWN = 24
_COAL = "minecraft:coal"


def plan_card(labels: Labels, plan: Plan) -> Card:
    """Return the card with a plan's materials, what else it needs, and its steps in order."""
    goal = Styled(labels.counted(plan.target, plan.count))
    if not plan.steps:
        line = styled("There is no plan for {goal}: this item is not usually crafted.", goal=goal)
        return Card([[*line], *_doubts(labels, plan)], is_enough=False)
    lines = [[*styled("The plan for {goal}:", goal=goal)], *_needs(labels, plan)]
    lines += _doubts(labels, plan)
    lines += (_step(labels, number, step) for number, step in enumerate(plan.steps, 1))
    return Card(lines, is_enough=plan.is_certain and not (plan.scripted or plan.doubtful))


def craftable_card(labels: Labels, craftable: Craftable) -> Card:
    """Return the card that lists what can be made. A click on an item asks for its plan."""
    if not craftable.items:
        return Card([[Span(_("No recipe was found that uses only the items in your inventory."))]])
    entries = [
        labels.counted(thing, count, Shortcut.PLAN)
        for thing, count in craftable.items[:_CRAFTABLE_SHOWN]
    ]
    heading = _("With what you carry, you can make any one of these:")
    lines = [[Span(heading)], listed(entries, len(craftable.items))]
    if craftable.is_cut_short:
        lines.append(
            remark(N_("The search stopped early, so you may be able to make other items too."))
        )
    return Card(lines)


def _needs(labels: Labels, plan: Plan) -> Iterator[Line]:
    """Yield a line for the materials, and one each for the machines, tools, fuel and leftovers."""

    def line(message: str, entries: Iterable[Line]) -> Line:
        return [*styled(message, items=Styled(listed(list(entries))))]

    if plan.missing:
        yield line(N_("To gather: {items}"), _amounts(labels, plan.missing))
    else:
        yield [Span(_("You have all the materials."), "green")]
    if plan.carried:
        yield line(N_("From your inventory: {items}"), _amounts(labels, plan.carried))
    yield line(N_("Made at: {items}"), (labels.machine(*machine) for machine in plan.machines))
    if plan.tools:
        tools = (labels.slot(Slot((tool,), count=0)) for tool in plan.tools)
        yield line(N_("Needed, but not used up: {items}"), tools)
    if plan.fuel_ticks:
        coal = labels.counted(_COAL, math.ceil(plan.fuel_ticks / COAL_TICKS))
        yield line(N_("Fuel: {items}, or other fuel that burns as long"), [coal])
    if plan.leftovers:
        yield line(N_("Left over: {items}"), _amounts(labels, plan.leftovers))


def _doubts(labels: Labels, plan: Plan) -> Iterator[Line]:
    """Yield each reason why the materials may not be the real ones."""
    if plan.has_chance:
        yield remark(N_("Some results are random, so the amounts are averages."))
    if plan.is_cut_short:
        yield warning(N_("The search stopped early, so there may be a better plan."))
    if not plan.is_certain:
        yield warning(N_("A setting or a script may have turned some of these recipes off."))
    if unknown := list(dict.fromkeys(plan.scripted + plan.doubtful)):
        names = Styled(listed([[labels.thing(thing)] for thing in unknown]))
        words = styled("Check in JEI, EMI or REI how these are made: {items}", items=names)
        yield [span._replace(color=span.color or "gold") for span in words]


def _step(labels: Labels, number: int, step: Step) -> Line:
    """Return a line such as "2. Crafting Table: 2 Oak Planks → 4 Stick"."""
    inputs = joined(_amounts(labels, step.inputs), faint(" + "))
    line = [faint(f"{number}. "), *labels.machine(*machine_of(step.recipe)), faint(": "), *inputs]
    line += [faint(" → "), *labels.counted(step.thing, step.made)]
    # The game's own notes, such as a furnace's time, change nothing in a plan.
    return line + ([] if mod_of(step.recipe.type) == GAME else notes_on_hover(step.recipe))


def _amounts(labels: Labels, counts: Mapping[str, int]) -> list[Line]:
    """Return each thing with its count, the most first."""
    things = sorted(counts, key=lambda thing: -counts[thing])
    return [labels.counted(thing, counts[thing]) for thing in things]
