"""`dbwapi uninstall`. It says what it would do, and asks, before it changes anything."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from bridge.cli.prompts import confirm, done, say, show, warn
from bridge.cli.server import bukkit
from bridge.cli.server.inspection import Inspection
from bridge.cli.server.rcon_settings import RconSettings
from bridge.common.errors import BridgeError, FolderBusyError, LinkError
from bridge.common.files import cannot_write
from bridge.common.i18n import _
from bridge.common.paths import Paths
from bridge.features.datapack import install as datapack
from bridge.features.script.files import our_scripts
from bridge.minecraft.properties import Overrides
from bridge.remote.refresher import LINK_DROPPED
from bridge.state.lock import locking
from bridge.store.store import STORE_FOLDER
from bridge.text.spans import Span


class _Step(NamedTuple):
    """One change that uninstalling makes: its description, the path it changes, and the work."""

    what: str
    path: Path
    work: Callable[[], object]


def run_uninstall(paths: Paths, *, yes: bool, purge: bool) -> int:
    """Undo the bridge's changes to the server, and return the exit code.

    With `purge`, delete the bridge's keys, settings and data too.
    """
    paths.check_is_server()
    _check_is_stopped(paths)
    server = Inspection(paths, Overrides())
    if server.link_problem:
        raise BridgeError(
            "{problem} If that server no longer exists, you only need to delete {folder}.",
            problem=server.link_problem,
            folder=paths.root,
        )
    undo_steps = list(_undo_steps(server))
    data = _data_paths(server)
    purge_steps = [_delete_step(server, path) for path in data] if purge else []
    steps = undo_steps + purge_steps
    for step in steps:
        show(Span(f"  - {step.what}", "yellow"))
    if not steps:
        say("There is nothing to undo.")
    elif not (yes or _ask_to_go_ahead()):
        say("Nothing was changed.")
        return 1
    _check_is_stopped(paths)
    undo_results = [_run_step(server, step) for step in undo_steps]
    # Nothing is deleted after a failure: the record of what to undo would go with it.
    is_done = all(undo_results) and all(_run_step(server, step) for step in purge_steps)
    if undo_steps:
        show(Span(_("Restart the server if it is running."), bold=True))
    if paths.properties.exists() and RconSettings(paths).is_on:
        say(
            "RCON is still on. If nothing else uses it, set enable-rcon=false in server.properties."
        )
    if data and not purge:
        say(
            "Your API keys, settings and data were kept. To delete them too, run: dbwapi "
            "uninstall --purge"
        )
    return 0 if is_done else 1


def _ask_to_go_ahead() -> bool:
    """Ask whether to make the listed changes. With no terminal to ask on, suggest `--yes`."""
    try:
        return confirm(_("Make these changes?"), default=False)
    except click.Abort:
        if not sys.stdin.isatty():
            say(
                "This console cannot ask you questions. To make these changes without a question, "
                "add --yes."
            )
        raise


def _check_is_stopped(paths: Paths) -> None:
    """Raise BridgeError if a bridge holds the folder's lock."""

    async def lock() -> None:
        async with locking(paths, is_command=True):
            pass

    try:
        if paths.opened_mark.exists() or paths.lock.exists():
            asyncio.run(lock())
    except FolderBusyError:
        raise BridgeError("The bridge is still running. Stop the bridge, then try again.") from None


def _undo_steps(server: Inspection) -> Iterator[_Step]:
    """Yield a step for each change to undo: RCON settings, aliases, the datapack and scripts."""
    paths = server.paths
    world = server.game.properties.world
    rcon = RconSettings(paths, server.folder)
    if changes := rcon.changes_to_undo():
        what = _("In server.properties, undo the changes to: {keys}", keys=", ".join(changes))
        yield _Step(what, paths.properties, rcon.undo)
    aliases = bukkit.Aliases(paths.server, server.kind, (), server.folder)
    try:
        if words := aliases.ours():
            what = _("In commands.yml, delete the aliases: {words}", words=", ".join(words))
            yield _Step(what, paths.server / "commands.yml", aliases.remove)
    except BridgeError as error:  # The rest can be undone all the same.
        warn(str(error))
    if datapack.is_installed(world):
        folder = datapack.pack_folder(world)
        what = _("Delete the library datapack, {folder}", folder=server.folder.where(folder))
        yield _Step(what, folder, partial(datapack.remove, world, server.folder))
    for path in our_scripts(paths, server.game):
        yield _delete_step(server, path)


def _delete_step(server: Inspection, path: Path) -> _Step:
    """Return the step that deletes a file or folder."""
    what = _("Delete {path}", path=server.folder.where(path))
    return _Step(what, path, partial(server.folder.delete, path))


def _data_paths(server: Inspection) -> list[Path]:
    """Return those of the bridge's own files and folders that exist, which `--purge` deletes."""
    paths = server.paths
    store = server.game.properties.world / STORE_FOLDER
    if not asyncio.run(server.folder.refresh(store, "**/*", names_only=True)):
        raise server.folder.problem or LinkError(LINK_DROPPED)  # A purge would miss some files.
    own = [store, paths.settings, paths.key_names, paths.server_flags]
    own += [paths.plugins, paths.notes, paths.recipe_types]
    own += [paths.remote, paths.private, paths.opened_mark]
    return [path for path in own if path.exists()]


def _run_step(server: Inspection, step: _Step) -> bool:
    """Run one step, print how it went, and return whether it worked."""
    try:
        step.work()
        server.finish_sending()
    except (OSError, BridgeError) as error:
        warn(cannot_write(step.path, error) if isinstance(error, OSError) else str(error))
        return False
    done(step.what)
    return True
