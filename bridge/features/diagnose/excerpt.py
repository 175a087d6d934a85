"""Puts together what is sent: the newest crash report, the log's last errors, and the set-up."""

import asyncio
import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from bridge.common.errors import BridgeError
from bridge.common.i18n import duration
from bridge.common.text import safe_to_show, shorten
from bridge.features.diagnose import traces
from bridge.features.diagnose.logs import Log, read_log
from bridge.features.diagnose.privacy import Redactor
from bridge.features.diagnose.reports import report_lines
from bridge.host import Host
from bridge.knowledge.service import Knowledge
from bridge.minecraft.players import cached_players

MAX_EXCERPT_LENGTH = 7400
MAX_REPORT_BYTES = 4 * 2**20

_MODS_LENGTH, _REPORT_LENGTH, _ERROR_LENGTH = 1500, 4000, 3000
_OLD_SECONDS = 7 * 86_400
_TICK_SECONDS = 5
_PRIVATE_PROPERTIES = ("rcon.password", "level-seed", "server-ip", "management-server-secret")


async def gather(host: Host) -> str:
    files, game = host.shared(Knowledge).files, host.game
    await files.upkeep.catch_up(wholly=True)
    added = [
        f"{one.name} {one.version}".strip() for one in files.summary.mods + files.summary.plugins
    ]
    listing = shorten(", ".join(added) or "none", _MODS_LENGTH)
    setup = safe_to_show(
        f"Server: {game.kind}\nMods and plugins ({len(added)}): {listing}\n"
        f"tick query: {await _tick_query(host)}"
    )
    players = [player.name for player in game.roster.online.values()]
    with contextlib.suppress(BridgeError):
        players += [p.name for p in await cached_players(host.paths, game.properties.world)]
    private = [game.properties.get(key) for key in _PRIVATE_PROPERTIES]
    room = MAX_EXCERPT_LENGTH - len(setup) - 2
    evidence = await asyncio.to_thread(
        _evidence, host.paths.root, host.paths.log, players, private, room
    )
    return f"{setup}\n\n{evidence}"


async def _tick_query(host: Host) -> str:
    try:
        async with asyncio.timeout(_TICK_SECONDS):
            reply = await host.game.rcon.run("tick query")
    except TimeoutError:
        return f"no answer in {_TICK_SECONDS} s"
    except BridgeError:
        return "the server is down, or its RCON cannot be reached"
    return shorten(" ".join(reply.split()), 400) if "tick rate" in reply else "not on this server"


def _evidence(root: Path, latest: Path, players: list[str], private: list[str], room: int) -> str:
    # A restart packs the log that has the failure.
    paths = [latest, *filter(None, [_newest(latest.parent.glob("*-*-*.log.gz"))])]
    logs = {path: read_log(path) for path in paths}
    redactor = Redactor(
        root,
        [*players, *(name for log in logs.values() for name in log.players)],
        [*private, *(text for log in logs.values() for text in log.typed)],
    )
    parts = []
    if lags := logs[latest].lags:
        parts.append(f'"Can\'t keep up!" is in the log {len(lags)} times, at worst {max(lags)} ms.')
    if report := _newest((root / "crash-reports").glob("*.txt")):
        with contextlib.suppress(OSError), report.open("rb") as file:
            text = file.read(MAX_REPORT_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
            is_old = _age(report) > _OLD_SECONDS and any(log.errors for log in logs.values())
            excerpt = _excerpt(report_lines(text), redactor, _REPORT_LENGTH // (3 if is_old else 1))
            parts.append(f"== The newest crash report, {duration(_age(report))} old ==\n{excerpt}")
    for path, log in logs.items():
        title = "this run's log" if path == latest else f"a log {duration(_age(path))} old"
        if errors := _errors(log, redactor, room - sum(len(part) + 2 for part in parts) - 80):
            parts.append(f"== The last errors in {title} ==\n{errors}")
    return "\n\n".join(parts) or "There is no crash report, and no error in the log."


def _errors(log: Log, redactor: Redactor, room: int) -> str:
    kept: list[str] = []
    for gist, lines in reversed(log.errors.items()):
        if room < 300:
            break
        times = f"\n({log.repeats[gist]} times)" if log.repeats[gist] > 1 else ""
        kept.append(_excerpt(lines, redactor, min(room - 20, _ERROR_LENGTH)) + times)
        room -= len(kept[-1]) + 1
    return "\n".join(reversed(kept))


def _excerpt(lines: Iterable[str], redactor: Redactor, room: int) -> str:
    # Cleaned before it is cut, so that no cut leaves half a secret to pass.
    clean = (line if traces.is_frame(line) else redactor.clean(line[:2000]) for line in lines)
    return traces.fit(traces.trim(clean), room)


def _newest(paths: Iterable[Path]) -> Path | None:
    files = (path for path in paths if path.is_file())
    return max(files, key=lambda path: (path.stat().st_mtime, path.name), default=None)


def _age(path: Path) -> float:
    return max(0, time.time() - path.stat().st_mtime)
