"""Finds the commands that Paper or Spigot already has, which an alias must not override."""

import contextlib
import zipfile
import zlib
from pathlib import Path

import yaml

from bridge.common.errors import InvalidError
from bridge.minecraft.content.packs import listed, open_pack

_GAME_COMMANDS = """
advancement attribute ban banlist bossbar clear clone damage data datapack debug defaultgamemode
deop dialog difficulty effect enchant execute experience fetchprofile fill fillbiome forceload
function gamemode gamerule give help item jfr kick kill list locate loot me msg op pardon particle
perf place playsound random recipe reload return ride rotate say schedule scoreboard seed setblock
setidletimeout setworldspawn spawnpoint spectate spreadplayers stop stopsound stopwatch summon swing
tag team teammsg teleport tell tellraw test tick time title tm tp transfer trigger version w
waypoint weather whitelist worldborder xp
"""
_PAPER_COMMANDS = "about mspt paper pl plugins restart rl spark spigot timings tps ver"
_DAMAGED_JAR = OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error


def command_owners(root: Path) -> dict[str, str]:
    """Return the name of the plugin or the program that has each command, by its lower-case word.

    A command that a plugin registers only in its code cannot be found.
    """
    owners = dict.fromkeys(_GAME_COMMANDS.split(), "Minecraft")
    owners |= dict.fromkeys(_PAPER_COMMANDS.split(), "Paper")
    for jar in sorted((root / "plugins").glob("*.jar")):
        # The server does not load a damaged plugin either.
        with contextlib.suppress(*_DAMAGED_JAR, InvalidError, yaml.YAMLError):
            owners |= dict.fromkeys(_declared_commands(jar), jar.stem)
    return owners


def _declared_commands(jar: Path) -> list[str]:
    """Return the names and the aliases of the commands in a plugin's plugin.yml."""
    with open_pack(jar) as pack:
        # This loader leaves every value as text, so that a command `no` does not become False.
        manifest = yaml.load(pack.text("plugin.yml"), yaml.BaseLoader)
    commands = manifest.get("commands") if isinstance(manifest, dict) else None
    if not isinstance(commands, dict):
        return []
    words = [*commands]
    for details in commands.values():
        if isinstance(details, dict):
            words += listed(details.get("aliases"))
    return [str(word).lower() for word in words]
