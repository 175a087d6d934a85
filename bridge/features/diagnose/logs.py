"""Picks the errors and warnings out of a server's log, and notes what in it is private."""

import gzip
import io
import re
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.features.diagnose.traces import is_frame
from bridge.features.diagnose.warnings import Warnings
from bridge.minecraft.log_headers import find_layout

MAX_DIAGNOSED_LOG_BYTES = 32 * 2**20
MAX_DIAGNOSED_REMOTE_BYTES = 2**20

_LINE_BYTES = 4096
_ENTRY_LINES = 2000
_KEPT = 500
_LAYOUT_LINES = 200
_HEADER = re.compile(
    r"\[[^\]]{0,40}\d\d:\d\d:\d\d[.\d]*(?:] \[.{0,80}?/| )"
    r"(?P<level>TRACE|DEBUG|INFO|WARN|ERROR|FATAL)](?: \[[^\]]*]:| \([^)]*\)|:) ?"
)
_TYPED = re.compile(r"(?:> |» |issued server command: /)(.{6,})")
_SAID = re.compile(r"(\w+)]?: (.{6,})")
_LOGIN = re.compile(
    r"(?i)issued server command: /(?:\w+:)?(?:l|log|login|reg|register|\w*pass\w*|auth) (.+)"
)
_NO_START = re.compile(
    r"\*+ FAILED TO BIND|The exception was|Failed to (load|start|init)"
    r"|You need to agree to the EULA"
)
_JAVA_ERROR = re.compile(
    r"(?:Caused by: |Exception in thread .*)?[\w.$]+(?:Exception|Error)\b|Error: "
)
_PLAYER = re.compile(
    r"UUID of player (\S+)|^([^\s\[]+)\[\S*] logged in|^(?:\[Not Secure] )?<(\w+)>"
)
_FAILURE = re.compile(
    r"(?i)(?:\[[^]]*] )?(?:Failed|Could ?n[o']t|Can ?n?[o']t|Unable) (?:to )?"
    r"(?:load|save|read|write|create|connect|open|fetch|look ?up)"
)
_LAG = re.compile(r"Can't keep up!.* Running (\d{1,12})ms")
_ALL_THREADS = "Entire Thread Dump"


@dataclass
class Log:
    errors: dict[str, list[str]] = field(default_factory=dict)
    """The lines of each, by its gist, oldest first."""
    repeats: Counter[str] = field(default_factory=Counter)
    warnings: Warnings = field(default_factory=Warnings)
    lags: list[int] = field(default_factory=list)
    """In milliseconds."""
    typed: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT))
    players: set[str] = field(default_factory=set)


def read_log(path: Path, folder: ServerFolder = LOCAL) -> Log:
    log = Log()
    for level, lines in _entries(_lines(path, folder)):
        first = lines[0]
        if found := _PLAYER.search(first):
            log.players.update(name.lstrip(".*") for name in found.groups() if name)
        if level == "WARN" and (found := _LAG.match(first)):
            log.lags.append(int(found[1]))
        elif _is_error(level, lines):
            gist = re.sub(r"\d+", "0", " ".join(lines[:2]))
            end = next((n for n, line in enumerate(lines) if _ALL_THREADS in line), None)
            log.errors.pop(gist, None)
            log.errors[gist] = lines[:end]
            log.repeats[gist] += 1
            if len(log.errors) > _KEPT:
                del log.errors[next(iter(log.errors))]
        elif level == "WARN":
            log.warnings.add(lines)
            if may_quote_a_player(first) and log.players.intersection(re.findall(r"\w+", first)):
                _note_typed(log, first)
        else:
            _note_typed(log, first)
    return log


def may_quote_a_player(warning: str) -> bool:
    """Return False if a warning starts as a failure does. Others may be a chat filter's."""
    return not _FAILURE.match(warning)


def _note_typed(log: Log, line: str) -> None:
    """Remember what a player typed in this line, so that it is hidden wherever it is quoted."""
    if found := _TYPED.search(line):
        log.typed.append(found[1].strip())
        log.typed.extend(word for rest in _LOGIN.findall(line) for word in rest.split())
    else:
        log.typed.extend(text for name, text in _SAID.findall(line) if name in log.players)


def _is_error(level: str, lines: list[str]) -> bool:
    is_trace = level == "WARN" and any(is_frame(n) or _JAVA_ERROR.match(n) for n in lines)
    return level in ("ERROR", "FATAL") or is_trace or bool(_NO_START.match(lines[0]))


def _entries(source: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    level, opening, lines = "WARN", "", [""]  # Java itself writes with no header.
    layout = find_layout(first_lines := [*islice(source, _LAYOUT_LINES)])
    for line in chain(first_lines, source):
        header = _HEADER.match(line) or layout.match(line)
        text = line[header.end() :] if header else line
        # Paper gives each line of a trace or a thread dump a header of its own.
        is_dump = "Watchdog" in opening and header and "Watchdog" in header[0]
        goes_on = header and header["level"] == level and (text[:1].isspace() or is_dump)
        if header and not goes_on:
            yield level, lines
            level, opening, lines = header["level"], header[0], []
        # Under a header that we do not know, any line may be chat.
        is_safe = opening or is_frame(text) or _JAVA_ERROR.match(text)
        if is_safe and len(lines) < _ENTRY_LINES:
            lines.append(text)
    yield level, lines


def _lines(path: Path, folder: ServerFolder) -> Iterator[str]:
    """The end of a log, or the start of a packed one. Whatever cannot be read is left out."""
    most = MAX_DIAGNOSED_REMOTE_BYTES if folder.is_remote else MAX_DIAGNOSED_LOG_BYTES
    try:
        with folder.open(path) as file:
            if path.suffix == ".gz":
                data = gzip.GzipFile(fileobj=file).read(MAX_DIAGNOSED_LOG_BYTES)
            else:
                file.seek(max(0, file.seek(0, io.SEEK_END) - most))
                data = file.read(most)
    except (OSError, EOFError, zlib.error):
        return
    for line in io.BytesIO(data):
        yield line[:_LINE_BYTES].decode("utf-8-sig", "replace").rstrip()
