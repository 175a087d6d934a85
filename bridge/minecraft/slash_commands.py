"""Tells whether Paper and Spigot log slash commands, and which of them have our aliases."""

import contextlib
from pathlib import Path

from bridge.common.errors import ConfigError
from bridge.minecraft.yaml_files import yaml_setting

# The bridge reads a slash command from the log, so its alias need only run something silent.
# The `execute` is silent for ops. From Paper 1.21.6 it is silent for others too, since an alias
# then drops what they may not run. Older Paper has a silent command that anyone may run.
DO_NOTHING = "minecraft:execute as @a[tag=aidbwapi.nobody] run list"
DO_NOTHING_ON_OLDER_PAPER = "paper:callback"


def logs_commands(root: Path) -> bool:
    """Return True unless spigot.yml keeps slash commands out of the log. Raises ConfigError."""
    return yaml_setting(root / "spigot.yml", "commands", "log") is not False


def is_our_alias(commands: object) -> bool:
    """Return True if an alias that runs these commands is one that the bridge wrote."""
    return commands in ([DO_NOTHING], [DO_NOTHING_ON_OLDER_PAPER])


def is_set_up(root: Path, word: str) -> bool:
    """Return True if a slash command has our alias, and the server logs it."""
    with contextlib.suppress(ConfigError):
        alias = yaml_setting(root / "commands.yml", "aliases", word)
        return is_our_alias(alias) and logs_commands(root)
    return False
