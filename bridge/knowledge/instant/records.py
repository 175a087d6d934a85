"""Chooses the card for a look-up on a mob, a trader, an enchantment or an advancement."""

from bridge.knowledge.cards.card import Card
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.cards.origins import drops_card, trades_card
from bridge.knowledge.cards.titles import advancement_card, enchantment_card
from bridge.knowledge.catalog.file import Catalog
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


def asked_record(catalog: Catalog, text: str) -> Record | None:
    """Return the one record that a text asks for by its whole name, or None."""
    origins = catalog.origins
    mentions = [mention for mention in origins.mentions(text) if mention.topic in _LOOK_UPS]
    asked_for = []
    for mention in list({mention.row: mention for mention in mentions}.values())[:_MENTIONS_TRIED]:
        record = origins.record(mention)
        if look_up_in(frame_around(text, names_of(record))) is _LOOK_UPS[mention.topic]:
            asked_for.append(record)
    return asked_for[0] if len(asked_for) == 1 else None


def record_card(labels: Labels, record: Record) -> Card | None:
    """Return a record's card, if its kind has one."""
    match record:
        case Loot() if record.place.subject:
            return drops_card(labels, record)
        case Trader():
            return trades_card(labels, record)
        case Enchantment():
            return enchantment_card(record)
        case Advancement():
            return advancement_card(record)
    return None


def names_of(record: Record) -> tuple[str, ...]:
    """Return what a question may call a record."""
    if isinstance(record, Loot):
        return record.place.names
    return record.names if isinstance(record, Trader | Enchantment | Advancement) else ()
