"""`dbwapi doctor` on the server's side: its folder, log, RCON, ops and datapack."""

import asyncio
import contextlib
import os
import stat
import sys
from collections.abc import Iterator

from bridge.common.errors import ConfigError
from bridge.common.files import cause
from bridge.common.wording import count
from bridge.frontends.datapack import install
from bridge.minecraft import loglines
from bridge.minecraft.players import op_levels
from bridge.minecraft.rcon import Rcon
from bridge.minecraft.roster import Roster
from bridge.setup import bukkit
from bridge.setup.findings import Finding, broken, fine, note
from bridge.setup.rcon_settings import RconSettings
from bridge.setup.survey import Survey

_RCON_SECONDS = 5
_TAIL_BYTES = 64 * 1024
_RUN_INIT = "Run dbwapi init, then restart the server."


def folder(survey: Survey) -> Iterator[Finding]:
    yield fine(f"A {survey.kind} server.")
    if not survey.properties.world.is_dir():
        yield note("Its world has not been made yet.", "Start the server once.")


def log(survey: Survey) -> Iterator[Finding]:
    try:
        with survey.log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read(_TAIL_BYTES).decode(errors="replace").split("\n")[:-1]
    except OSError as error:
        yield broken(
            f"Cannot read {survey.log}: {cause(error)}.",
            "Start the server, and run the bridge as its account. If it logs elsewhere, use --log.",
        )
        return
    headless = loglines.parse("")
    if lines and all(loglines.parse(line) == headless for line in lines):
        yield broken(
            f"No recent line of {survey.log} starts as the server's do, with time and thread.",
            "Follow logs/latest.log, and take out any log4j2.xml that changes its layout.",
        )
    else:
        yield fine(f"{survey.log} can be read.")


def rcon(survey: Survey) -> Iterator[Finding]:
    settings = RconSettings(survey.paths)
    if not (settings.is_on or survey.overrides.rcon_password):
        yield broken("It is off in server.properties, so nobody can be answered.", _RUN_INIT)
        return
    if settings.broadcasts:
        yield note("What the bridge does over RCON is shown to every op.", _RUN_INIT)
    if settings.is_on and settings.has_weak_password:
        yield note("Its password is short.", f"Empty rcon.password. {_RUN_INIT}")
    if not (settings.is_only_local(survey.kind) or survey.overrides.rcon_host):
        yield note("It listens beyond this machine.", "Keep its port off the internet.")
    login = survey.properties.rcon_login(survey.overrides)
    with contextlib.closing(Rcon(lambda: login, _RCON_SECONDS)) as connection:
        online = asyncio.run(Roster(connection, lambda: survey.kind.is_bukkit).refresh())
    yield fine(f"It answers at {login.address}, with {count(len(online), 'player')} online.")


def slash_commands(survey: Survey) -> Iterator[Finding]:
    if not survey.kind.is_bukkit:
        return
    prefixes = [trigger.prefix for trigger in survey.settings.triggers]
    if not bukkit.logs_commands(survey.paths.root):
        yield broken(bukkit.NOT_LOGGED, bukkit.HOW_TO_LOG)
    elif words := bukkit.Aliases(survey.paths.root, survey.kind, prefixes).missing():
        yield note(f'/{words[0]} works, but also gets "Unknown command".', _RUN_INIT)
    else:
        yield fine("They are logged, and have their aliases.")


def ops(survey: Survey) -> Iterator[Finding]:
    needed = survey.settings.command_permission_level
    levels = asyncio.run(op_levels(survey.paths.ops)).values()
    if needed == 0:
        yield note("Every player may change the bridge.", "Set commandPermissionLevel = 2.")
    elif admins := sum(level >= needed for level in levels):
        yield fine(f"{count(admins, 'op')} may use dbwapi in the game.")
    else:
        yield note(
            f"Nobody has op level {needed}, so dbwapi works only in a shell or console.",
            "In the server's console: op YOUR_NAME",
        )
    if not (survey.properties.checks_accounts or survey.settings.trust_offline_ops):
        yield note(
            "With online-mode=false, changes from the game are refused.",
            "Use a shell, or set trustOfflineOps if a proxy checks accounts.",
        )


def permissions(survey: Survey) -> Iterator[Finding]:
    paths, faults = survey.paths, []
    folders = [paths.config, paths.private]
    with contextlib.suppress(ConfigError):  # The folder's check has said so.
        folders.append(survey.properties.world)
    for path in folders:
        nearest = path if path.exists() else paths.root
        if not os.access(nearest, os.R_OK | os.W_OK):
            mend = "Run the bridge as the account that owns the server's folder."
            faults.append(broken(f"This account cannot write in {nearest}.", mend))
    if sys.platform != "win32":  # Where a mode says nothing of who may read.
        for path, too_open, what, mode in (
            (paths.key_names, 0o077, "read the keys in", "600"),
            (paths.private, 0o077, "look into", "700"),
            (paths.plugins, stat.S_IWOTH, "put code in", "o-w"),
        ):
            if path.exists() and path.stat().st_mode & too_open:
                mend = f"In the server's folder: chmod {mode} {path.relative_to(paths.root)}"
                faults.append(broken(f"Other accounts may {what} {path}.", mend))
    yield from dict.fromkeys(faults) or [fine("The bridge can write where it needs to.")]


def datapack(survey: Survey) -> Iterator[Finding]:
    mend = "Run dbwapi datapack install, then restart the server."
    match install.state(survey.properties.world):
        case "current":
            yield fine("Installed, and up to date.")
        case "missing":
            yield fine("Not installed. Only your own datapacks would need it.")
        case "outdated":
            yield broken("The world's copy is not the one that this bridge speaks to.", mend)
