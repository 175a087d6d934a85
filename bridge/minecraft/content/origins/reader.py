"""Runs all of this package's readers."""

from collections.abc import Iterable

from bridge.minecraft.content.origins.advancements import read_advancements
from bridge.minecraft.content.origins.enchantments import read_enchantments
from bridge.minecraft.content.origins.fuels import read_fuels
from bridge.minecraft.content.origins.loot import read_loot
from bridge.minecraft.content.origins.model import Record
from bridge.minecraft.content.origins.ores import read_ores
from bridge.minecraft.content.origins.trades import read_traders
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import AnyRecipe
from bridge.minecraft.content.scripts.changes import LootChanges


def read_origins(
    content: Content, recipes: Iterable[AnyRecipe], scripted: LootChanges
) -> list[Record]:
    """Return the server's loot, ores, trades, fuels, enchantments and advancements."""
    enchantments = read_enchantments(content)
    max_levels = {each.thing: each.max_level for each in enchantments}
    loot = list(read_loot(content, max_levels, scripted))
    return [
        *loot,
        *read_ores(content, {each.place.subject: each for each in loot}, recipes),
        *read_traders(content),
        *read_fuels(content),
        *enchantments,
        *read_advancements(content),
    ]
