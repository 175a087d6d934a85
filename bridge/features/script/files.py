"""The scripts in the server's folder. One without our first line is the admin's, and is left."""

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

NOT_OURS = N_("{name} is not the bridge's, so it is left as it is.")
REMOVED = N_("Removed {name}, which was written for an older version. Restart the server.")

_HEAD = "// Written by dbwapi, which writes it again when it must. To keep edits, delete this line."


class State(StrEnum):
    CURRENT = N_("up to date")
    MISSING = N_("missing")
    STALE = N_("out of date")
    FOREIGN = N_("your own")


@dataclass
class Scripts:
    mod: Mod
    folder: Path
    server: ServerFolder
    why_unsupported: str | None = None
    """Set if the script cannot work on this server. Then none is written, and ours is stale."""

    def states(self, outline: Outline) -> dict[Path, State]:
        states, wanted = dict.fromkeys(self.ours(), State.STALE), self._wanted(outline)
        for path, text in wanted.items():
            if path not in states:
                states[path] = State.FOREIGN if path.exists() else State.MISSING
            elif _lines(_read(path)) == _lines(text):
                states[path] = State.CURRENT
        return states

    def install(self, outline: Outline) -> list[Path]:
        """Write the scripts that are due and return them. Delete ours that are not needed."""
        wanted = self._wanted(outline)
        due = [
            p for p, state in self.states(outline).items() if state in (State.MISSING, State.STALE)
        ]
        for path in due:
            with explaining_writes(path):
                if path in wanted:
                    self.server.write(path, wanted[path].encode())
                else:
                    self.server.delete(path)
        return [path for path in due if path in wanted]

    def remove(self) -> list[Path]:
        """Delete the scripts that the bridge wrote, and return them."""
        for path in (ours := self.ours()):
            with explaining_writes(path):
                self.server.delete(path)
        return ours

    def ours(self) -> list[Path]:
        found = sorted(self.folder.glob(self.mod.pattern))
        return [path for path in found if _lines(_read(path))[:1] == [_HEAD]]

    def how_to_load(self, written: list[Path]) -> str:
        return ", ".join(dict.fromkeys(self.mod.load.format(name=path.stem) for path in written))

    def _wanted(self, outline: Outline) -> dict[Path, str]:
        if self.why_unsupported:
            return {}
        files = self.mod.write(self.mod.within_reach(outline)).items()
        return {self.folder / name: f"{_HEAD}\n{text}" for name, text in files}


def find_scripts(paths: Paths, game: Game) -> Scripts | None:
    """Return the scripts for an installed mod, preferring one where they work, or None."""
    names = [] if game.kind.is_bukkit else [path.name for path in (paths.server / "mods").glob("*")]
    found = [
        replace(
            _scripts(mod, paths, game), why_unsupported=mod.why_unsupported(game.kind.version, jars)
        )
        for mod in MODS
        if (jars := [*filter(mod.jar.fullmatch, names)])
    ]
    return min(found, key=lambda scripts: bool(scripts.why_unsupported), default=None)


def our_scripts(paths: Paths, game: Game) -> list[Path]:
    """Even for a mod that has been taken out since."""
    return [path for mod in MODS for path in _scripts(mod, paths, game).ours()]


async def refresh_scripts(paths: Paths, game: Game) -> None:
    places = (_scripts(mod, paths, game) for mod in MODS)
    await asyncio.gather(*(game.folder.refresh(one.folder, one.mod.pattern) for one in places))


def _scripts(mod: Mod, paths: Paths, game: Game) -> Scripts:
    parent = game.properties.world if mod.is_in_world else paths.server
    return Scripts(mod, parent / mod.folder, game.folder)


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text("utf-8-sig", "replace")
    return ""


def _lines(text: str) -> list[str]:
    return [*filter(None, map(str.strip, text.splitlines()))]
