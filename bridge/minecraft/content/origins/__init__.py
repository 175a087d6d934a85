"""Reads where things come from: loot, ores and trades. Also fuels, enchantments, advancements."""
