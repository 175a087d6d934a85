"""The record of who changed what, and of each action that the assistant took."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from bridge.common.files import append_to_log, cannot_write
from bridge.text.spans import safe_to_show

log = logging.getLogger(__name__)

_MAX_AUDIT_BYTES = 2**20
"""Limit: The size of `audit.log`. The file replaces `audit.old.log`, and a new one is started."""


class Audit:
    """Writes the audit log to the daemon's output and to a file.

    The file is rotated at one megabyte, and one older file is kept.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(1, "audit")

    def record(self, text: str) -> None:
        """Log one line, with secrets removed. The file is written in the background."""
        line = safe_to_show(text).replace("\n", " ")
        log.info("%s", line)
        self._writer.submit(self._append, f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}\n")

    def close(self) -> None:
        self._writer.shutdown()

    def _append(self, line: str) -> None:
        """Append a line to the file, and only warn if that fails."""
        try:
            append_to_log(self._path, line, _MAX_AUDIT_BYTES, private=True)
        except OSError as error:
            log.warning("%s", cannot_write(self._path, error))
