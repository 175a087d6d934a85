"""The `dbwapi doctor` checks of the server: its folder, log, RCON, ops and datapack."""

import asyncio
import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from bridge.cli.server import bukkit
from bridge.cli.server.findings import Finding, broken, fine, note
from bridge.cli.server.inspection import Inspection
from bridge.cli.server.rcon_settings import RconSettings
from bridge.common.errors import ConfigError
from bridge.common.files import cannot_read, disk_is_full, has_room
from bridge.common.i18n import N_, _, ngettext
from bridge.common.ownership import is_private
from bridge.features.datapack import install
from bridge.features.script.files import NOT_OURS, State, find_scripts
from bridge.minecraft.log_sample import LogSample, unknown_format
from bridge.minecraft.players import op_levels
from bridge.minecraft.slash_commands import logs_commands

_RUN_INIT = N_("Run dbwapi init, then restart the server.")


def check_sftp(server: Inspection) -> Iterator[Finding]:
    """Report a remote server's address, and any problems with its files."""
    if server.paths.is_remote:
        yield fine("Connected to {address}.", address=server.folder.where(server.paths.server))
        yield from map(broken, server.folder.warnings())


def check_folder(server: Inspection) -> Iterator[Finding]:
    """Report the kind of server, and check that its world can be found."""
    yield fine("Found a {kind} server.", kind=server.kind)
    if warnings := server.game.properties.world_warnings():
        yield from map(broken, warnings)
    elif not server.game.properties.world.is_dir():
        yield note("The server has not created its world yet.", N_("Start the server once."))


def check_log(server: Inspection) -> Iterator[Finding]:
    """Check that the log can be read, and that its format is a known one."""
    path = server.folder.where(server.paths.log)
    try:
        sample = LogSample.read(server.paths.log, server.folder)
    except OSError as error:
        if server.paths.is_remote:
            fix = N_("Start the server.")
        else:
            fix = N_("Start the server. If its log is in another place, give the path with --log.")
        yield broken(cannot_read(path, error), fix)
        return
    if sample.has_unknown_format():
        yield broken(unknown_format(path))
    else:
        yield fine("{path} can be read.", path=path)


def check_rcon(server: Inspection) -> Iterator[Finding]:
    """Check that RCON is on, that it is set up safely, and that it answers."""
    settings = RconSettings(server.paths, server.folder)
    if not (settings.is_on or server.overrides.rcon_password):
        yield broken(
            "RCON is turned off in server.properties, so the bridge cannot answer players.",
            _RUN_INIT,
        )
        return
    if settings.broadcasts:
        yield note("Every op sees the bridge's RCON commands in chat.", _RUN_INIT)
    if settings.is_on and settings.has_weak_password:
        fix = _(
            "In server.properties, delete the value of rcon.password. Run dbwapi init to make a "
            "new password, then restart the server."
        )
        yield note("The RCON password is short, and may be easy to guess.", fix)
    if server.folder.rcon_place.is_in_clear:
        yield note(
            "RCON is not encrypted, so its password could be read on the way to the server.",
            N_(
                "If your hosting company offers a firewall, allow only this computer to reach the "
                "RCON port."
            ),
        )
    elif not (settings.is_only_local(server.kind) or server.overrides.rcon_host):
        yield note(
            "Other computers may be able to connect to RCON.",
            N_("Do not open the RCON port to the internet in your router or firewall."),
        )
    login = server.game.properties.rcon_login(server.overrides, server.folder)
    online = asyncio.run(server.game.roster.list_players()).total
    message = ngettext(
        "Connected to {address}. {count} player is online.",
        "Connected to {address}. {count} players are online.",
        online,
    )
    yield fine(message, address=login.address)


def check_slash_commands(server: Inspection) -> Iterator[Finding]:
    """Check what slash commands need: logging and aliases on Bukkit, or else a mod's script."""
    if not server.kind.is_bukkit:
        yield from _check_script(server)
    elif not logs_commands(server.paths.server):
        yield broken(bukkit.NOT_LOGGED, bukkit.HOW_TO_LOG)
    else:
        yield from _check_aliases(server)


def _check_aliases(server: Inspection) -> Iterator[Finding]:
    """Check that our slash commands have their aliases, and that none hides another command."""
    aliases = bukkit.Aliases(server.paths.server, server.kind, server.prefixes, server.folder)
    overriding = aliases.overriding()
    for word, owner in overriding.items():
        yield note(bukkit.OVERRIDES, _RUN_INIT, word=word, owner=owner)
    if words := aliases.missing():
        yield note(
            '/{command} works, but the server also replies "Unknown command".',
            _RUN_INIT,
            command=words[0],
        )
    elif not overriding:
        yield fine("The server logs slash commands, and the aliases are in commands.yml.")


def _check_script(server: Inspection) -> Iterator[Finding]:
    """Check the KubeJS or Carpet script, if the server has one of those mods."""
    scripts = find_scripts(server.paths, server.game)
    if not scripts:
        return
    if scripts.why_unsupported:
        yield note(scripts.why_unsupported)
        for path in scripts.ours():
            yield broken(
                "{name} was written for an older Minecraft version, and cannot work on this "
                "server.",
                N_("Run dbwapi init to delete that script. Then restart the server."),
                name=path.name,
            )
        return
    states = scripts.states(server.outline())
    fix = N_("Run: dbwapi script install")
    for path, state in states.items():
        name = path.name
        match state:
            case State.CURRENT:
                yield fine("{name} is up to date.", name=name)
            case State.MISSING:
                yield note(
                    "{name} is not installed, so its slash commands do not work in the game.",
                    fix,
                    name=name,
                )
            case State.STALE:
                yield note("{name} is out of date.", fix, name=name)
            case State.FOREIGN:
                yield note(NOT_OURS, name=name)


def check_ops(server: Inspection) -> Iterator[Finding]:
    """Check who may use `dbwapi` from the game."""
    needed = server.config.settings.command_permission_level
    levels = asyncio.run(op_levels(server.paths.ops, server.folder)).values()
    if needed == 0:
        yield note(
            "Every player can use the admin commands and change the bridge's settings.",
            N_("To allow only ops, run: dbwapi config set commandPermissionLevel 2"),
        )
    elif admins := sum(level >= needed for level in levels):
        message = ngettext(
            "{count} op can use the admin commands in the game.",
            "{count} ops can use the admin commands in the game.",
            admins,
        )
        yield fine(message)
    else:
        yield note(
            "No player has op level {needed}, so nobody can use the admin commands in the game.",
            N_("Type this in the server console: op YOUR_NAME"),
            needed=needed,
        )
    if not server.game.trusts_names:
        yield note(
            "With online-mode=false, anyone can join under an op's name. So the bridge refuses "
            "changes from the game, and ends a conversation when its player leaves.",
            N_(
                "Make changes in a terminal. If a proxy checks your players' accounts, you can "
                "turn on the setting trustOfflineOps."
            ),
        )


def check_permissions(server: Inspection) -> Iterator[Finding]:
    """Check that this account can write where it must, and that others cannot get at secrets."""
    paths = server.paths
    faults = []
    folders = [paths.config, paths.private]
    with contextlib.suppress(ConfigError):  # `check_folder` has reported this error.
        folders.append(server.game.properties.world)
    for path in folders:
        nearest = path if path.exists() else paths.root
        if not os.access(nearest, os.R_OK | os.W_OK):
            fix = _("Run the bridge as the account that owns the server's folder.")
            faults.append(broken("This account cannot write in {nearest}.", fix, nearest=nearest))
    if full := [path for path in folders if not has_room(path)]:
        faults.append(broken(disk_is_full(full[0])))
    for path, what, mode in (
        (
            paths.key_names,
            N_("Other accounts on this computer can read the keys in {path}."),
            "600",
        ),
        (paths.remote, N_("Other accounts on this computer can read the keys in {path}."), "600"),
        (paths.private, N_("Other accounts on this computer can read the files in {path}."), "700"),
    ):
        if path.exists() and not is_private(path):
            fix = _how_to_restrict(path.relative_to(paths.root), mode)
            faults.append(broken(what, fix, path=path))
    is_world_writable = paths.plugins.exists() and paths.plugins.stat().st_mode & stat.S_IWOTH
    if is_world_writable and sys.platform != "win32":  # On Windows the mode says nothing of this.
        fix = _how_to_restrict(paths.plugins.relative_to(paths.root), "o-w")
        faults.append(
            broken(
                "Other accounts on this computer can add plugins to {path}, and the bridge would "
                "run them.",
                fix,
                path=paths.plugins,
            )
        )
    yield from dict.fromkeys(faults) or [fine("The bridge can write its files.")]


def _how_to_restrict(path: Path, mode: str) -> str:
    """Return the advice on how to keep other accounts out of a path."""
    if sys.platform == "win32":
        return _(
            "Keep the server's folder on an NTFS drive, and start the bridge from the Windows "
            "account that owns these files."
        )
    return _("Run this in the server's folder: chmod {mode} {path}", mode=mode, path=path)


def check_datapack(server: Inspection) -> Iterator[Finding]:
    """Check that the library datapack is up to date, if it is installed."""
    fix = _("Run dbwapi datapack install, then restart the server.")
    match install.state(server.game.properties.world):
        case "current" | "outdated" if not server.kind.has_data_commands:
            yield note(install.NO_DATAPACKS)
        case "current":
            yield fine("The library datapack is installed and up to date.")
        case "missing":
            yield fine(
                "The library datapack is not installed. You need it only for datapacks that use "
                "the bridge."
            )
        case "outdated":
            yield broken(
                "The library datapack in the world does not match this version of the bridge.", fix
            )
