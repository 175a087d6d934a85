"""Finds, writes and removes the scripts in the server's folder.

A script that does not start with the bridge's marker line is the admin's, and is never changed.
"""

import asyncio
import contextlib
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from bridge.common.files import explaining_writes
from bridge.common.i18n import N_
from bridge.common.paths import Paths
from bridge.common.server_folder import ServerFolder
from bridge.features.script.mods import MODS, Mod
from bridge.features.script.outline import Outline
from bridge.minecraft.game import Game

NOT_OURS = N_(
    "{name} is your own script, so the bridge did not change it. To use the bridge's script "
    "instead, delete yours and run dbwapi script install."
)
REMOVED = N_(
    "Removed {name}, which was written for an older version of Minecraft. Restart the server."
)

_MARKER_LINE = (
    "// Written by dbwapi, which writes it again when it must. To keep edits, delete this line."
)


class State(StrEnum):
    """How a script file compares with what the bridge would write."""

    CURRENT = N_("up to date")
    MISSING = N_("missing")
    STALE = N_("out of date")
    FOREIGN = N_("your own")


@dataclass
class Scripts:
    """The bridge's script files for one mod on one server."""

    mod: Mod
    folder: Path
    server: ServerFolder
    why_unsupported: str | None = None
    """Why the script cannot work on this server. If set, none is written, and ours are stale."""

    def states(self, outline: Outline) -> dict[Path, State]:
        """Return the state of each script that the outline needs, or that the bridge wrote."""
        states = dict.fromkeys(self.ours(), State.STALE)
        for path, text in self._wanted_files(outline).items():
            if path not in states:
                states[path] = State.FOREIGN if path.exists() else State.MISSING
            elif _stripped_lines(_read_or_empty(path)) == _stripped_lines(text):
                states[path] = State.CURRENT
        return states

    def install(self, outline: Outline) -> list[Path]:
        """Write the missing and outdated scripts, and return them. Delete ours if not needed."""
        wanted = self._wanted_files(outline)
        states = self.states(outline)
        due = [path for path, state in states.items() if state in (State.MISSING, State.STALE)]
        for path in due:
            with explaining_writes(path):
                if path in wanted:
                    self.server.write(path, wanted[path].encode())
                else:
                    self.server.delete(path)
        return [path for path in due if path in wanted]

    def remove(self) -> list[Path]:
        """Delete the scripts that the bridge wrote, and return them."""
        ours = self.ours()
        for path in ours:
            with explaining_writes(path):
                self.server.delete(path)
        return ours

    def ours(self) -> list[Path]:
        """Return the scripts in the folder that start with the bridge's marker line."""
        found = sorted(self.folder.glob(self.mod.pattern))
        return [
            path for path in found if _stripped_lines(_read_or_empty(path))[:1] == [_MARKER_LINE]
        ]

    def how_to_load(self, written: list[Path]) -> str:
        """Return the game commands that load these scripts, separated by commas."""
        commands = [self.mod.load_command.format(name=path.stem) for path in written]
        return ", ".join(dict.fromkeys(commands))

    def _wanted_files(self, outline: Outline) -> dict[Path, str]:
        """Return the text that each script should have, by its path."""
        if self.why_unsupported:
            return {}
        files = self.mod.render(self.mod.supported_outline(outline))
        return {self.folder / name: f"{_MARKER_LINE}\n{text}" for name, text in files.items()}


def find_scripts(paths: Paths, game: Game) -> Scripts | None:
    """Return the scripts for an installed mod, preferring one where they work, or None."""
    if game.kind.is_bukkit:
        return None
    names = [path.name for path in (paths.server / "mods").glob("*")]
    found = []
    for mod in MODS:
        jars = [name for name in names if mod.jar.fullmatch(name)]
        if jars:
            why_unsupported = mod.why_unsupported(game.kind.version, jars)
            found.append(replace(_scripts_for(mod, paths, game), why_unsupported=why_unsupported))
    return min(found, key=lambda scripts: bool(scripts.why_unsupported), default=None)


def our_scripts(paths: Paths, game: Game) -> list[Path]:
    """Return every script that the bridge wrote, even for a mod that has since been removed."""
    return [path for mod in MODS for path in _scripts_for(mod, paths, game).ours()]


async def refresh_scripts(paths: Paths, game: Game) -> None:
    """Download the script files of a remote server."""
    all_scripts = [_scripts_for(mod, paths, game) for mod in MODS]
    await asyncio.gather(
        *(game.folder.refresh(scripts.folder, scripts.mod.pattern) for scripts in all_scripts)
    )


def _scripts_for(mod: Mod, paths: Paths, game: Game) -> Scripts:
    """Return a mod's scripts, in the world's folder or the server's as the mod requires."""
    parent = game.properties.world if mod.is_in_world else paths.server
    return Scripts(mod, parent / mod.folder, game.folder)


def _read_or_empty(path: Path) -> str:
    """Return a file's text, or "" if it cannot be read."""
    with contextlib.suppress(OSError):
        return path.read_text("utf-8-sig", "replace")
    return ""


def _stripped_lines(text: str) -> list[str]:
    """Return the non-empty lines, stripped, so that comparisons ignore indentation."""
    return [line.strip() for line in text.splitlines() if line.strip()]
