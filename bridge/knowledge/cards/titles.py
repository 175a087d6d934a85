"""The cards on an enchantment and on an advancement."""

from bridge.common.i18n import _
from bridge.knowledge.cards.card import Card, listed
from bridge.minecraft.content.origins.model import Advancement, Enchantment
from bridge.text.spans import Span, Styled, faint, styled, value


def enchantment_card(enchantment: Enchantment) -> Card:
    """Return the card with an enchantment's highest level, its items and its conflicts."""
    name = Span(enchantment.names[0], "yellow", translate=enchantment.key or None)
    lines = [[*styled("{name}: up to level {level}", name=name, level=enchantment.max_level)]]
    if enchantment.description:
        lines.append([Span(enchantment.description)])
    if enchantment.goes_on:
        lines.append([*styled("Can be applied to: {items}", items=Span(enchantment.goes_on))])
    if enchantment.conflicts:
        rivals = listed([[value(other)] for other in enchantment.conflicts])
        lines.append([*styled("Cannot be combined with: {names}", names=Styled(rivals))])
    if enchantment.traits:
        lines.append([faint(" ".join(map(_, enchantment.traits)))])
    return Card(lines)


def advancement_card(advancement: Advancement) -> Card:
    """Return the card with what the game says of an advancement."""
    title = Span(advancement.names[0], "yellow", translate=advancement.key or None)
    description = Span(advancement.description, translate=advancement.description_key or None)
    lines = [[*styled("The advancement {name}:", name=title)], [description]]
    if advancement.follows:
        lines.append([faint(_("It comes after {name}.", name=advancement.follows))])
    return Card(lines, is_enough=bool(advancement.description))
