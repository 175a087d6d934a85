"""Runs all of this package's readers."""

from bridge.minecraft.content.origins.advancements import read_advancements
from bridge.minecraft.content.origins.enchantments import read_enchantments
from bridge.minecraft.content.origins.fuels import read_fuels
from bridge.minecraft.content.origins.loot import read_loot
from bridge.minecraft.content.origins.model import Record
from bridge.minecraft.content.origins.ores import read_ores
from bridge.minecraft.content.origins.trades import read_traders
from bridge.minecraft.content.reader import Content


def read_origins(content: Content) -> list[Record]:
    """Return the server's loot, ores, trades, fuels, enchantments and advancements."""
    enchantments = read_enchantments(content)
    loot = list(read_loot(content, {each.thing: each.max_level for each in enchantments}))
    return [
        *loot,
        *read_ores(content, {each.place.subject: each for each in loot}),
        *read_traders(content),
        *read_fuels(content),
        *enchantments,
        *read_advancements(content),
    ]
