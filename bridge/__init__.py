"""The public API of the AI DataBase wAPI bridge. Anything not named here may change."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridge.ai.conversation import Tool as Tool
    from bridge.ai.messages import Message as Message
    from bridge.ai.usage import Tally as Tally
    from bridge.commands.call import Effect as Effect
    from bridge.commands.call import Sender as Sender
    from bridge.common.errors import AiError as AiError
    from bridge.common.errors import AiErrorKind as AiErrorKind
    from bridge.common.errors import BridgeError as BridgeError
    from bridge.common.errors import ConfigError as ConfigError
    from bridge.common.errors import DeniedError as DeniedError
    from bridge.common.errors import RconError as RconError
    from bridge.common.errors import StoreError as StoreError
    from bridge.common.text import Color as Color
    from bridge.common.text import Reply as Reply
    from bridge.common.text import Span as Span
    from bridge.common.wording import duration as duration
    from bridge.config.assistant import Action as Action
    from bridge.config.assistant import Parameter as Parameter
    from bridge.config.assistant import Trigger as Trigger
    from bridge.config.settings import Settings as Settings
    from bridge.minecraft.players import Player as Player
    from bridge.parser.arguments import Boolean as Boolean
    from bridge.parser.arguments import Integer as Integer
    from bridge.parser.arguments import Rest as Rest
    from bridge.parser.arguments import Token as Token
    from bridge.plugins.api import Bridge as Bridge
    from bridge.plugins.chat import Chat as Chat
    from bridge.plugins.services import Services as Services
    from bridge.plugins.services import open_bridge as open_bridge
    from bridge.store.category import Category as Category
    from bridge.store.category import Db as Db
    from bridge.store.category import PlayerDb as PlayerDb

# Imported on first use: every `dbwapi` command passes through here, and most need none of it.
_HOMES = {
    "ai.conversation": ["Tool"],
    "ai.messages": ["Message"],
    "ai.usage": ["Tally"],
    "commands.call": ["Effect", "Sender"],
    "common.errors": [
        "AiError",
        "AiErrorKind",
        "BridgeError",
        "ConfigError",
        "DeniedError",
        "RconError",
        "StoreError",
    ],
    "common.text": ["Color", "Reply", "Span"],
    "common.wording": ["duration"],
    "config.assistant": ["Action", "Parameter", "Trigger"],
    "config.settings": ["Settings"],
    "minecraft.players": ["Player"],
    "parser.arguments": ["Boolean", "Integer", "Rest", "Token"],
    "plugins.api": ["Bridge"],
    "plugins.chat": ["Chat"],
    "plugins.services": ["Services", "open_bridge"],
    "store.category": ["Category", "Db", "PlayerDb"],
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"bridge.{module}"), name)
        raise AttributeError(f"module 'bridge' has no attribute {name!r}")
