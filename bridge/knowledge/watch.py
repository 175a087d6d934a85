"""Notices changed files, at a cost for each question that does not grow with their number.

The operating system's file watcher would miss edits on some mounts, and a timer would cost CPU time
while nobody asks.
"""

import os
import stat
import time
from collections.abc import Iterator, Sequence

from bridge.minecraft.content.sources import Statuses

MOST_FILES_CHECKED = 300
"""Limit: The notes, and separately the server's files, that each question checks for changes. The
rest are checked in the background, so an edit of an old file may apply one answer later.
"""
FULL_CHECK_SECONDS = 5


class Watch:
    """Says whether the files that a scan found need another scan.

    A few files are simply scanned for each question. Of many, a question checks only those that
    are likeliest to change, and the owner scans them all in the background now and then.
    """

    def __init__(self, groups: Sequence[Statuses]) -> None:
        """Watch some groups of files, such as a datapack and the quests, in equal shares."""
        self._scanned_at = time.monotonic()
        self._is_small = sum(map(len, groups)) <= MOST_FILES_CHECKED
        self._stamps: dict[str, str] = {}
        if not self._is_small:
            ranked = [entry for group in groups for entry in _ranked(group)]
            ranked.sort(key=lambda entry: entry[0])
            self._stamps = {path: stamp for _rank, path, stamp in ranked[:MOST_FILES_CHECKED]}

    @property
    def is_full_check_due(self) -> bool:
        """Whether some files have not been checked for FULL_CHECK_SECONDS."""
        return not self._is_small and time.monotonic() - self._scanned_at >= FULL_CHECK_SECONDS

    def needs_scan(self) -> bool:
        """Return True if there are few files, or if one of the watched ones has changed."""
        return self._is_small or any(stamp_at(path) != old for path, old in self._stamps.items())


def stamp_of(status: os.stat_result | None) -> str:
    """Return a text that changes whenever the file does. It is empty for a missing file."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if status else ""


def stamp_at(path: str) -> str:
    """Return the stamp that the file at this path has now."""
    try:
        return stamp_of(os.stat(path))  # noqa: PTH116 - A Path would take longer than this.
    except OSError:
        return ""


def _ranked(group: Statuses) -> Iterator[tuple[int, str, str]]:
    """Yield (rank, path, stamp) for the outermost folders and for the newest files.

    A folder's stamp changes when a file in it is added, removed or replaced. A file that was
    edited lately is the likeliest to be edited again.
    """
    times = {
        path: status.st_mtime_ns
        for path, status in group.items()
        if status and not stat.S_ISDIR(status.st_mode)
    }
    folders = sorted(group.keys() - times.keys(), key=lambda path: path.count(os.sep))
    files = sorted(times, key=lambda path: -times[path])
    for paths in (folders, files):
        for rank, path in enumerate(paths[:MOST_FILES_CHECKED]):
            yield rank, path, stamp_of(group[path])
