"""The record of who changed what, and of each action that the assistant took."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from bridge.common.files import append_to_log, cannot_write
from bridge.text.spans import safe_to_show

log = logging.getLogger(__name__)

_MAX_AUDIT_BYTES = 2**20


class Audit:
    """Writes to the daemon's output and to a file, of which one older megabyte is kept too."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(1, "audit")

    def record(self, text: str) -> None:
        line = safe_to_show(text).replace("\n", " ")
        log.info("%s", line)
        self._writer.submit(self._append, f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}\n")

    def close(self) -> None:
        self._writer.shutdown()

    def _append(self, line: str) -> None:
        try:
            append_to_log(self._path, line, _MAX_AUDIT_BYTES, private=True)
        except OSError as error:
            log.warning("%s", cannot_write(self._path, error))
