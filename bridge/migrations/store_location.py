"""Moves a store that was kept in the default world's folder, though the world is elsewhere."""

import contextlib
import logging
from pathlib import Path

from bridge.common.errors import BridgeError
from bridge.common.files import cannot_write, move_file, remove_empty_folders
from bridge.common.i18n import N_, _
from bridge.common.server_folder import ServerFolder
from bridge.minecraft.properties import Properties
from bridge.minecraft.world import is_world
from bridge.store.store import STORE_FOLDER

log = logging.getLogger(__name__)

_OUR_FOLDERS = (STORE_FOLDER, "datapacks/aidbwapi")


def migrate_store_location(
    properties: Properties, server: ServerFolder, *, is_upgrade: bool
) -> None:
    """Move the store from the default world's folder into the world in use, if it belongs there.

    Format 1 used the default folder whatever the world. In later formats, a store in a real world
    belongs to that world, and stays.
    """
    default, world = properties.default_world, properties.world
    if default == world or server.is_remote:
        return
    if is_upgrade or not is_world(default):
        _move_into_world(default, world)


def old_store_warnings(properties: Properties, server: ServerFolder) -> list[str]:
    """Return a warning if this world has no store, but the default world's folder has one."""
    old, new = properties.default_world / STORE_FOLDER, properties.world / STORE_FOLDER
    if new.exists() or not old.exists():
        return []
    message = N_(
        "This world has no store (data saved by plugins and datapacks) yet, but there is a store "
        "in {old}. If it belongs to this world, move that folder to {new}."
    )
    return [_(message, old=server.where(old), new=server.where(new))]


def _move_into_world(stray: Path, world: Path) -> None:
    """Move the store and the library datapack from a stray folder into the world.

    If both have a file, the newer one is used. An older store file is kept beside it.
    """
    files: list[Path] = []
    for part in _OUR_FOLDERS:
        files += [path for path in (stray / part).rglob("*") if path.is_file()]
    if not files or not world.is_dir() or stray.samefile(world):
        return
    for path in files:
        target = world / path.relative_to(stray)
        try:
            if target.exists() and target.is_relative_to(world / STORE_FOLDER):
                modified, older = min((file.stat().st_mtime, file) for file in (path, target))
                move_file(older, target.with_name(f"{target.name}.{modified:.0f}.old"))
            if path.exists():
                move_file(path, target)
        except OSError as error:
            raise BridgeError(cannot_write(target, error)) from None
    for part in _OUR_FOLDERS:
        remove_empty_folders(stray / part)
    for folder in (stray / "datapacks", stray):
        with contextlib.suppress(OSError):  # The folder holds other files too.
            folder.rmdir()
    log.warning("Moved the bridge's files from %s into the world, %s.", stray, world)
