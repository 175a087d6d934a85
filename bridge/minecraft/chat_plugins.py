"""Finds the installed plugins and mods that change how chat is logged."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from bridge.common.errors import ConfigError
from bridge.minecraft.yaml_files import yaml_setting


class ChatPlugins(NamedTuple):
    """The installed plugins and mods that change how chat is logged."""

    shout_plugin: str = ""
    """The plugin that takes a leading `!` to mean "shout", and logs the line without it."""
    has_styled_chat: bool = False

    def as_typed(self, prefix: str) -> str:
        """Return what players must type for a trigger: `/ai` for `!ai` if a plugin takes `!`."""
        return f"/{prefix[1:]}" if self.shout_plugin and prefix.startswith("!") else prefix


CHAT_PLUGIN_SETTINGS = "plugins/Essentials/config.yml"


def find_chat_plugins(root: Path) -> ChatPlugins:
    """Look for chat plugins and mods in the server's folder."""
    plugins = _jar_names(root / "plugins")
    shout_plugins = [name for name in ("Chatty", "LunaChat") if _is_installed(plugins, name)]
    if _is_installed(plugins, "EssentialsXChat"):
        # If its settings do not load, EssentialsX runs on its defaults, and leaves `!` alone.
        with contextlib.suppress(ConfigError):
            radius = yaml_setting(root / CHAT_PLUGIN_SETTINGS, "chat", "radius")
            if re.match(r"\s*[1-9]", str(radius)):
                shout_plugins.append("EssentialsX")
    has_styled_chat = _is_installed(_jar_names(root / "mods"), "StyledChat")
    return ChatPlugins(shout_plugins[0] if shout_plugins else "", has_styled_chat)


def _jar_names(folder: Path) -> list[str]:
    """Return the names of a folder's jars, reduced to their letters in lower case."""
    names = (path.name.casefold() for path in folder.glob("*"))
    return [re.sub("[^a-z]", "", name) for name in names if name.endswith(".jar")]


def _is_installed(jars: list[str], name: str) -> bool:
    """Return True if one of the jars' names starts with this name."""
    return any(jar.startswith(name.casefold()) for jar in jars)
