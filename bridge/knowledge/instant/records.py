"""Chooses the card for a look-up on a mob, a trader, an enchantment or an advancement."""

from bridge.knowledge.cards.card import Card
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.cards.origins import drops_card, trades_card
from bridge.knowledge.cards.titles import advancement_card, enchantment_card
from bridge.knowledge.question.frames import frame_around
from bridge.knowledge.question.look_ups import LookUp, look_up_in
from bridge.minecraft.content.origins.model import (
    Advancement,
    Enchantment,
    Loot,
    Record,
    Topic,
    Trader,
)

_LOOK_UPS = {
    Topic.MOB: LookUp.DROPS,
    Topic.TRADER: LookUp.TRADES,
    Topic.ENCHANTMENT: LookUp.ENCHANTMENT,
    Topic.ADVANCEMENT: LookUp.ADVANCEMENT,
}
_MENTIONS_TRIED = 8


def record_card(labels: Labels, text: str) -> Card | None:
    """Return the card for the one record that a text asks for by its whole name, or None."""
    origins = labels.catalog.origins
    mentions = [mention for mention in origins.mentions(text) if mention.topic in _LOOK_UPS]
    asked_for = []
    for mention in list({mention.row: mention for mention in mentions}.values())[:_MENTIONS_TRIED]:
        record = origins.record(mention)
        if look_up_in(frame_around(text, _names(record))) is _LOOK_UPS[mention.topic]:
            asked_for.append(record)
    match asked_for:
        case [Loot() as loot] if loot.place.subject:
            return drops_card(labels, loot)
        case [Trader() as trader]:
            return trades_card(labels, trader)
        case [Enchantment() as enchantment]:
            return enchantment_card(enchantment)
        case [Advancement() as advancement]:
            return advancement_card(advancement)
    return None


def _names(record: Record) -> tuple[str, ...]:
    """Return what a question may call a record."""
    if isinstance(record, Loot):
        return record.place.names
    return record.names if isinstance(record, Trader | Enchantment | Advancement) else ()
