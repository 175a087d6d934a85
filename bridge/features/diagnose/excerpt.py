"""Builds the excerpt: the server's setup, its newest crash report, and its errors and warnings."""

import asyncio
import contextlib
import time
from collections.abc import Iterable
from itertools import takewhile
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
from bridge.minecraft.content.sources import Kind, scan_sources
from bridge.minecraft.content.summary import Manifest
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show, shorten

MAX_EXCERPT_LENGTH = 7400
"""Limit: The report that `ai diagnose` prepares. Lines of stack traces and older errors are dropped
first.
"""
MAX_REPORT_BYTES = 4 * 2**20
"""Limit: How much of a crash report `ai diagnose` reads. The rest of the file is skipped."""

# Each of these lengths is the most characters that one part of the excerpt may take.
_MODS_LENGTH = 1500
_REPORT_LENGTH = 4000
_ERROR_LENGTH = 3000
_JAVA_LENGTH = 800
_WARNINGS_LENGTH = 2000
_WARNING_LENGTH = 700

_WARNING_LINES = 30
_ARCHIVES = "*-*-*.log.gz"
_JAVA_CRASHES = "hs_err_pid*.log"
_OLD_SECONDS = 7 * 86_400
_TICK_SECONDS = 5
_PRIVATE_PROPERTIES = ("rcon.password", "level-seed", "server-ip", "management-server-secret")


async def build_excerpt(host: Host) -> str:
    """Return the redacted text that `ai diagnose` shows, and may then send to a model."""
    paths = host.paths
    await _download_files(paths, host.folder)
    installed = await asyncio.to_thread(_read_manifests, paths, host.game.kind)
    setup = await _describe_setup(host, installed)
    players = [player.name for player in host.game.roster.online.values()]
    with contextlib.suppress(BridgeError):
        players += [player.name for player in await host.game.known_players()]
    files = [paths.log]
    # A restart archives the log that has the failure.
    if archive := _newest(paths.log.parent.glob(_ARCHIVES)):
        files.append(archive)
    logs = {file: await asyncio.to_thread(read_log, file, host.folder) for file in files}
    private = [host.game.properties.get(name) for name in _PRIVATE_PROPERTIES]
    for log in logs.values():
        players += log.players
        private += log.typed
    public = [word for mod in installed for word in (mod.id, mod.name, mod.version)]
    redactor = Redactor(paths.server, players, private, public)
    room = MAX_EXCERPT_LENGTH - len(setup) - 2
    evidence = await asyncio.to_thread(_collect_evidence, paths, logs, redactor, room)
    return f"{setup}\n\n{evidence}"


async def _describe_setup(host: Host, installed: list[Manifest]) -> str:
    """Describe the kind of server, its mods and plugins, and its tick times."""
    kind = host.game.kind
    listing = ", ".join(f"{mod.name} {mod.version}".strip() for mod in installed)
    return safe_to_show(
        _(
            "Server: {kind}\nMods and plugins ({number}): {listing}\ntick query: {ticks}",
            kind=_("not known") if kind == ServerKind("Vanilla") else kind,
            number=len(installed),
            listing=shorten(listing, _MODS_LENGTH) or _("none"),
            ticks=await _tick_query(host),
        )
    )


async def _download_files(paths: Paths, folder: ServerFolder) -> None:
    """Update the local copies of a remote server's jars, archive names and newest crash files."""

    async def refresh_newest(parent: Path, pattern: str) -> None:
        await folder.refresh(parent, pattern, names_only=True)
        if found := _newest(parent.glob(pattern)):
            await folder.refresh(found)

    await asyncio.gather(
        folder.refresh(paths.server, "mods/*.jar", "plugins/*.jar"),
        folder.refresh(paths.log.parent, _ARCHIVES, names_only=True),
        refresh_newest(paths.server, _JAVA_CRASHES),
        refresh_newest(paths.server / "crash-reports", "*.txt"),
    )


def _read_manifests(paths: Paths, server: ServerKind) -> list[Manifest]:
    """Return the manifests of the mods and plugins, with damaged jars first.

    The jars are read as they are now, because one that was just added is the likeliest cause.
    """
    readers = {Kind.MOD: read_mods, Kind.PLUGIN: read_plugin}
    found = []
    sources, _statuses = scan_sources(paths, server, ())
    for source in sources:
        if read := readers.get(source.kind):
            try:
                with open_pack(source.file) as pack:
                    found += read(pack)
            except Exception:  # Each parser fails in its own ways.
                found.insert(0, Manifest("", source.file.name, _("(a damaged jar)")))
    return found


async def _tick_query(host: Host) -> str:
    """Return the server's reply to `tick query`, or the reason why there is none."""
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


def _collect_evidence(paths: Paths, logs: dict[Path, Log], redactor: Redactor, room: int) -> str:
    """Return the excerpt's parts about lag, crashes, warnings and errors.

    The warnings and errors get what the other parts leave of `room` characters.
    """
    parts: list[str] = []

    def room_left() -> int:
        used = sum(len(part) + 2 for part in parts)
        return room - used - 80  # The next part's title needs room too.

    if lags := logs[paths.log].lags:
        message = ngettext(
            '"Can\'t keep up!" is in the log {count} time, at worst {ms} ms.',
            '"Can\'t keep up!" is in the log {count} times, at worst {ms} ms.',
            len(lags),
        )
        parts.append(_(message, ms=max(lags)))
    if java_crash := _java_crash_part(paths.server, redactor):
        parts.append(java_crash)
    logs_have_errors = any(log.errors for log in logs.values())
    if report := _crash_report_part(paths.server, redactor, logs_have_errors=logs_have_errors):
        parts.append(report)
    for path, log in logs.items():
        if path == paths.log:
            errors_title = _("The last errors in this run's log")
            warnings_title = _("Warnings in this run's log, which may be harmless")
        else:
            age = duration(_age_seconds(path))
            errors_title = _("The last errors in a log {age} old", age=age)
            warnings_title = _("Warnings in a log {age} old, which may be harmless", age=age)
        warnings_room = min(_WARNINGS_LENGTH, room_left() // 3)
        if warnings := _format_warnings(log, redactor, warnings_room):
            parts.append(_with_title(warnings_title, warnings))
        if errors := _format_errors(log, redactor, room_left()):
            parts.append(_with_title(errors_title, errors))
    return "\n\n".join(parts) or _("There is no crash report, and no error in the log.")


def _java_crash_part(root: Path, redactor: Redactor) -> str | None:
    """Return the part about a recent crash of Java itself, or None if there was none."""
    path = _newest(root.glob(_JAVA_CRASHES))
    if not path or _age_seconds(path) >= _OLD_SECONDS:
        return None
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            head = file.read(_JAVA_LENGTH)
    except OSError:
        return None
    # Only the opening comment is safe. The rest has the command line and the environment.
    lines = takewhile(lambda line: line.startswith("#"), head.splitlines())
    return _with_title(_("Java itself crashed"), _redact_and_fit(lines, redactor, _JAVA_LENGTH))


def _crash_report_part(root: Path, redactor: Redactor, *, logs_have_errors: bool) -> str | None:
    """Return the part about the newest crash report, or None if there is no readable one.

    An old report gets less room if the logs have errors to show.
    """
    path = _newest((root / "crash-reports").glob("*.txt"))
    if not path:
        return None
    try:
        with path.open("rb") as file:
            text = file.read(MAX_REPORT_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
        age = _age_seconds(path)
    except OSError:
        return None
    room = _REPORT_LENGTH
    if age > _OLD_SECONDS and logs_have_errors:
        room //= 3
    title = _("The newest crash report, {age} old", age=duration(age))
    return _with_title(title, _redact_and_fit(report_lines(text), redactor, room))


def _with_title(title: str, text: str) -> str:
    """Put a heading above one part of the excerpt."""
    return f"== {title} ==\n{text}"


def _format_errors(log: Log, redactor: Redactor, room: int) -> str:
    """Return as many of the newest errors as fit in `room` characters, in the log's order."""
    kept: list[str] = []
    for lines, count in log.errors_newest_first():
        if room < 300:
            break
        text = _redact_and_fit(lines, redactor, min(room - 20, _ERROR_LENGTH))
        if count > 1:
            text += "\n" + ngettext("({count} time)", "({count} times)", count)
        kept.append(text)
        room -= len(text) + 1
    return "\n".join(reversed(kept))


def _format_warnings(log: Log, redactor: Redactor, room: int) -> str:
    """Return as many of the likeliest causes as fit in `room` characters, in the log's order."""
    kept = {}
    for position, lines in log.warnings.likeliest_first():
        if room < 100:
            break
        text = _redact_and_fit(lines[:_WARNING_LINES], redactor, _WARNING_LENGTH)
        is_about_a_player = "<player>" in text or "<chat>" in text
        if len(text) < room and not (is_about_a_player and may_quote_a_player(lines[0])):
            kept[position] = text
            room -= len(text) + 1
    return "\n".join(kept[position] for position in sorted(kept))


def _redact_and_fit(lines: Iterable[str], redactor: Redactor, room: int) -> str:
    """Redact the lines, trim their stack traces, and shorten them to `room` characters."""
    # Redact before shortening, since half of a secret would not be recognized.
    clean = (line if traces.is_frame(line) else redactor.clean(line[:2000]) for line in lines)
    return traces.fit(traces.trim(clean), room)


def _newest(paths: Iterable[Path]) -> Path | None:
    """Return the most recently modified file, or None if there are no files."""
    files = (path for path in paths if path.is_file())
    return max(files, key=lambda path: (path.stat().st_mtime, path.name), default=None)


def _age_seconds(path: Path) -> float:
    """Return the time since a file was last modified."""
    return max(0, time.time() - path.stat().st_mtime)
