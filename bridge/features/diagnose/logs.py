"""Extracts the errors and warnings from a server's log, and records what in it is private.

Chat lines are not taken. A warning that names a player is left out, unless it reports a failure
such as "Failed to save".
"""

import gzip
import io
import re
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from pathlib import Path

from cachetools import LRUCache

from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.features.diagnose.traces import is_frame
from bridge.features.diagnose.warnings import Entry, Warnings, fingerprint_of
from bridge.minecraft.log_headers import find_layout

MAX_DIAGNOSED_LOG_BYTES = 32 * 2**20
"""Limit: How much of a log `ai diagnose` reads. Only the end of the log is read, or the start of a
compressed log.
"""
MAX_DIAGNOSED_REMOTE_BYTES = 2**20
"""Limit: How much of the current log `ai diagnose` reads over SFTP. Only the end of the log is
read.
"""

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
_START_FAILURE = re.compile(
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
    """What one log file holds for a diagnosis, and the names and texts to redact from it."""

    errors: LRUCache[str, Entry] = field(default_factory=lambda: LRUCache(_KEPT))
    """The latest occurrence of each error, by its fingerprint."""
    repeats: Counter[str] = field(default_factory=Counter)
    """How often each error occurred, by its fingerprint."""
    warnings: Warnings = field(default_factory=Warnings)
    lags: list[int] = field(default_factory=list)
    """The milliseconds of each "Can't keep up!" warning."""
    typed: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT))
    """The latest texts that players typed, which must be redacted."""
    players: set[str] = field(default_factory=set)

    def errors_newest_first(self) -> list[tuple[list[str], int]]:
        """Return the lines of each error, and how often it occurred."""
        by_position = sorted(self.errors.items(), key=lambda item: item[1].position, reverse=True)
        return [(error.lines, self.repeats[fingerprint]) for fingerprint, error in by_position]


def read_log(path: Path, folder: ServerFolder = LOCAL) -> Log:
    """Read a log file, and collect its errors, warnings, lags, players and typed texts."""
    log = Log()
    for position, (level, lines) in enumerate(_group_entries(_read_lines(path, folder))):
        first = lines[0]
        if found := _PLAYER.search(first):
            log.players.update(name.lstrip(".*") for name in found.groups() if name)
        lag = _LAG.match(first) if level == "WARN" else None
        if lag:
            log.lags.append(int(lag[1]))
        elif _is_error(level, lines):
            fingerprint = fingerprint_of(lines)
            log.errors[fingerprint] = Entry(position, _without_thread_dump(lines))
            log.repeats[fingerprint] += 1
        elif level == "WARN":
            log.warnings.add(lines)
            if may_quote_a_player(first) and log.players.intersection(re.findall(r"\w+", first)):
                _record_typed_text(log, first)
        else:
            _record_typed_text(log, first)
    return log


def may_quote_a_player(warning: str) -> bool:
    """Return True unless a warning starts like a failure, as in "Failed to load".

    Any other warning may come from a chat filter.
    """
    return not _FAILURE.match(warning)


def _record_typed_text(log: Log, line: str) -> None:
    """Record what a player typed in this line, so that it is hidden wherever it is quoted."""
    if found := _TYPED.search(line):
        log.typed.append(found[1].strip())
        for arguments in _LOGIN.findall(line):  # Any word of a login command may be the password.
            log.typed.extend(arguments.split())
    else:
        log.typed.extend(text for name, text in _SAID.findall(line) if name in log.players)


def _is_error(level: str, lines: list[str]) -> bool:
    """Return True for an error, a warning with a stack trace, or a failure to start."""
    is_trace = level == "WARN" and any(_is_part_of_trace(line) for line in lines)
    return level in ("ERROR", "FATAL") or is_trace or bool(_START_FAILURE.match(lines[0]))


def _is_part_of_trace(line: str) -> bool:
    """Return True if the line is a Java exception's message, or a stack frame."""
    return is_frame(line) or bool(_JAVA_ERROR.match(line))


def _without_thread_dump(lines: list[str]) -> list[str]:
    """Return an error's lines up to the dump of all threads, if it has one."""
    return list(takewhile(lambda line: _ALL_THREADS not in line, lines))


def _group_entries(source: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """Group a log's lines into entries, and yield each entry's level and headerless lines."""
    # Java itself writes with no header, so the lines before the first header count as a warning.
    level = "WARN"
    entry_header = ""
    lines = [""]
    first_lines = list(islice(source, _LAYOUT_LINES))
    layout = find_layout(first_lines)
    for line in chain(first_lines, source):
        header = _HEADER.match(line) or layout.match(line)
        text = line[header.end() :] if header else line
        if header:
            # Paper gives each line of a trace or a thread dump a header of its own.
            is_dump = "Watchdog" in entry_header and "Watchdog" in header[0]
            continues_entry = header["level"] == level and (text[:1].isspace() or is_dump)
            if not continues_entry:
                yield level, lines
                level = header["level"]
                entry_header = header[0]
                lines = []
        # If the log's headers are in an unknown format, any line may be chat.
        is_safe = bool(entry_header) or _is_part_of_trace(text)
        if is_safe and len(lines) < _ENTRY_LINES:
            lines.append(text)
    yield level, lines


def _read_lines(path: Path, folder: ServerFolder) -> Iterator[str]:
    """Yield the last lines of a log, or the first of a gzipped one. Yield none if unreadable."""
    max_bytes = MAX_DIAGNOSED_REMOTE_BYTES if folder.is_remote else MAX_DIAGNOSED_LOG_BYTES
    try:
        with folder.open(path) as file:
            if path.suffix == ".gz":
                data = gzip.GzipFile(fileobj=file).read(MAX_DIAGNOSED_LOG_BYTES)
            else:
                file.seek(max(0, file.seek(0, io.SEEK_END) - max_bytes))
                data = file.read(max_bytes)
    except (OSError, EOFError, zlib.error):
        return
    for line in io.BytesIO(data):
        yield line[:_LINE_BYTES].decode("utf-8-sig", "replace").rstrip()
