"""Which of the plugins and mods that change how chat is logged are installed."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from bridge.common.errors import ConfigError
from bridge.minecraft.yaml_files import yaml_setting


class ChatPlugins(NamedTuple):
    mark_taker: str = ""
    """The plugin that takes a leading `!` to mean "shout", and logs the line without it."""
    has_styled_chat: bool = False

    def as_typed(self, prefix: str) -> str:
        return f"/{prefix[1:]}" if self.mark_taker and prefix.startswith("!") else prefix


CHAT_PLUGIN_SETTINGS = "plugins/Essentials/config.yml"


def find_chat_plugins(root: Path) -> ChatPlugins:
    plugins = _jars(root / "plugins")
    takers = [name for name in ("Chatty", "LunaChat") if _has(plugins, name)]
    if _has(plugins, "EssentialsXChat"):
        with contextlib.suppress(ConfigError):  # Then it runs on its defaults, and takes none.
            radius = yaml_setting(root / CHAT_PLUGIN_SETTINGS, "chat", "radius")
            takers += ["EssentialsX"] if re.match(r"\s*[1-9]", str(radius)) else []
    return ChatPlugins(takers[0] if takers else "", _has(_jars(root / "mods"), "StyledChat"))


def _jars(folder: Path) -> list[str]:
    names = (path.name.casefold() for path in folder.glob("*"))
    return [re.sub("[^a-z]", "", name) for name in names if name.endswith(".jar")]


def _has(jars: list[str], name: str) -> bool:
    return any(jar.startswith(name.casefold()) for jar in jars)
