"""Builds the excerpt: the newest crash report, the log's errors and warnings, and the set-up."""

import asyncio
import contextlib
import time
from collections.abc import Iterable
from itertools import chain, takewhile
from pathlib import Path

from bridge.common.errors import BridgeError, ReplyError
from bridge.common.i18n import _, duration, ngettext
from bridge.common.paths import Paths
from bridge.common.server_folder import ServerFolder
from bridge.features.diagnose import traces
from bridge.features.diagnose.logs import Log, may_quote_a_player, read_log
from bridge.features.diagnose.privacy import Redactor
from bridge.features.diagnose.reports import report_lines
from bridge.host import Host
from bridge.minecraft import server_commands
from bridge.minecraft.content.manifests import read_mods, read_plugin
from bridge.minecraft.content.packs import open_pack
from bridge.minecraft.content.sources import Kind, find_sources
from bridge.minecraft.content.summary import Manifest
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show, shorten

MAX_EXCERPT_LENGTH = 7400
MAX_REPORT_BYTES = 4 * 2**20

_MODS_LENGTH, _REPORT_LENGTH, _ERROR_LENGTH, _JAVA_LENGTH = 1500, 4000, 3000, 800
_WARNINGS_LENGTH, _WARNING_LENGTH, _WARNING_LINES = 2000, 700, 30
_ARCHIVES, _JAVA_CRASHES = "*-*-*.log.gz", "hs_err_pid*.log"
_OLD_SECONDS = 7 * 86_400
_TICK_SECONDS = 5
_PRIVATE_PROPERTIES = ("rcon.password", "level-seed", "server-ip", "management-server-secret")


async def gather(host: Host) -> str:
    game, paths = host.game, host.paths
    await _refresh(paths, host.folder)
    added = await asyncio.to_thread(_installed, paths.server, game.kind)
    listing = shorten(", ".join(f"{one.name} {one.version}".strip() for one in added), _MODS_LENGTH)
    setup = safe_to_show(
        _(
            "Server: {kind}\nMods and plugins ({number}): {listing}\ntick query: {ticks}",
            kind=_("not known") if game.kind == ServerKind("Vanilla") else game.kind,
            number=len(added),
            listing=listing or _("none"),
            ticks=await _tick_query(host),
        )
    )
    players = [player.name for player in game.roster.online.values()]
    with contextlib.suppress(BridgeError):
        players += [player.name for player in await game.known_players()]
    # A restart packs the log that has the failure.
    files = [paths.log, *filter(None, [_newest(paths.log.parent.glob(_ARCHIVES))])]
    logs = {file: await asyncio.to_thread(read_log, file, host.folder) for file in files}
    redactor = Redactor(
        paths.server,
        chain(players, *(log.players for log in logs.values())),
        chain(map(game.properties.get, _PRIVATE_PROPERTIES), *(log.typed for log in logs.values())),
        (word for one in added for word in (one.id, one.name, one.version)),
    )
    room = MAX_EXCERPT_LENGTH - len(setup) - 2
    return f"{setup}\n\n{await asyncio.to_thread(_evidence, paths, logs, redactor, room)}"


async def _refresh(paths: Paths, folder: ServerFolder) -> None:
    async def newest(parent: Path, pattern: str) -> None:
        await folder.refresh(parent, pattern, names_only=True)
        if found := _newest(parent.glob(pattern)):
            await folder.refresh(found)

    await asyncio.gather(
        folder.refresh(paths.server, "mods/*.jar", "plugins/*.jar"),
        folder.refresh(paths.log.parent, _ARCHIVES, names_only=True),
        newest(paths.server, _JAVA_CRASHES),
        newest(paths.server / "crash-reports", "*.txt"),
    )


def _installed(root: Path, server: ServerKind) -> list[Manifest]:
    """From the jars as they are now: one that was just added is the likeliest cause."""
    found = []
    for source in find_sources(root, server, ()):
        if read := {Kind.MOD: read_mods, Kind.PLUGIN: read_plugin}.get(source.kind):
            try:
                with open_pack(source.file) as pack:
                    found += read(pack)
            except Exception:  # Each parser fails in its own ways.
                found.insert(0, Manifest("", source.file.name, _("(a damaged jar)")))
    return found


async def _tick_query(host: Host) -> str:
    try:
        async with asyncio.timeout(_TICK_SECONDS):
            report = await host.game.runner.run(server_commands.tick_query())
    except TimeoutError:
        return _("no answer in {seconds} s", seconds=_TICK_SECONDS)
    except ReplyError:
        return _("its reply was not understood")
    except BridgeError:
        return _("the server is down, or its RCON cannot be reached")
    return shorten(report, 400) if report else _("not on this server")


def _evidence(paths: Paths, logs: dict[Path, Log], redactor: Redactor, room: int) -> str:
    root, latest = paths.server, paths.log
    parts: list[str] = []

    def room_left() -> int:
        return room - sum(len(part) + 2 for part in parts) - 80  # Less the next part's title.

    if lags := logs[latest].lags:
        message = ngettext(
            '"Can\'t keep up!" is in the log {count} time, at worst {ms} ms.',
            '"Can\'t keep up!" is in the log {count} times, at worst {ms} ms.',
            len(lags),
        )
        parts.append(_(message, ms=max(lags)))
    if (fatal := _newest(root.glob(_JAVA_CRASHES))) and _age(fatal) < _OLD_SECONDS:
        with contextlib.suppress(OSError), fatal.open(encoding="utf-8", errors="replace") as head:
            # The rest has the command line and the environment.
            lines = takewhile(
                lambda line: line.startswith("#"), head.read(_JAVA_LENGTH).splitlines()
            )
            parts.append(_part(_("Java itself crashed"), _excerpt(lines, redactor, _JAVA_LENGTH)))
    if report := _newest((root / "crash-reports").glob("*.txt")):
        with contextlib.suppress(OSError), report.open("rb") as file:
            text = file.read(MAX_REPORT_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
            is_old = _age(report) > _OLD_SECONDS and any(log.errors for log in logs.values())
            excerpt = _excerpt(report_lines(text), redactor, _REPORT_LENGTH // (3 if is_old else 1))
            title = _("The newest crash report, {age} old", age=duration(_age(report)))
            parts.append(_part(title, excerpt))
    for path, log in logs.items():
        title = _("The last errors in this run's log")
        warnings_title = _("Warnings in this run's log, which may be harmless")
        if path != latest:
            title = _("The last errors in a log {age} old", age=duration(_age(path)))
            warnings_title = _(
                "Warnings in a log {age} old, which may be harmless", age=duration(_age(path))
            )
        if warnings := _warnings(log, redactor, min(_WARNINGS_LENGTH, room_left() // 3)):
            parts.append(_part(warnings_title, warnings))
        if errors := _errors(log, redactor, room_left()):
            parts.append(_part(title, errors))
    return "\n\n".join(parts) or _("There is no crash report, and no error in the log.")


def _part(title: str, text: str) -> str:
    return f"== {title} ==\n{text}"


def _errors(log: Log, redactor: Redactor, room: int) -> str:
    kept: list[str] = []
    for gist, lines in reversed(log.errors.items()):
        if room < 300:
            break
        count = log.repeats[gist]
        times = "\n" + ngettext("({count} time)", "({count} times)", count) if count > 1 else ""
        kept.append(_excerpt(lines, redactor, min(room - 20, _ERROR_LENGTH)) + times)
        room -= len(kept[-1]) + 1
    return "\n".join(reversed(kept))


def _warnings(log: Log, redactor: Redactor, room: int) -> str:
    """Return as many of the likeliest causes as fit, in the log's order."""
    kept = {}
    for place, lines in log.warnings.likeliest_first():
        if room < 100:
            break
        text = _excerpt(lines[:_WARNING_LINES], redactor, _WARNING_LENGTH)
        is_about_a_player = "<player>" in text or "<chat>" in text
        if len(text) < room and not (is_about_a_player and may_quote_a_player(lines[0])):
            kept[place] = text
            room -= len(text) + 1
    return "\n".join(kept[place] for place in sorted(kept))


def _excerpt(lines: Iterable[str], redactor: Redactor, room: int) -> str:
    # Cleaned before it is cut, so that no cut leaves half a secret to pass.
    clean = (line if traces.is_frame(line) else redactor.clean(line[:2000]) for line in lines)
    return traces.fit(traces.trim(clean), room)


def _newest(paths: Iterable[Path]) -> Path | None:
    files = (path for path in paths if path.is_file())
    return max(files, key=lambda path: (path.stat().st_mtime, path.name), default=None)


def _age(path: Path) -> float:
    return max(0, time.time() - path.stat().st_mtime)
