"""The commands that the stand-in knows. Importing a module here registers its commands."""

from . import blocks, chat, data, entities, environment, execute, inventory, packs, scores

__all__ = [
    "blocks",
    "chat",
    "data",
    "entities",
    "environment",
    "execute",
    "inventory",
    "packs",
    "scores",
]
