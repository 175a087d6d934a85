"""The log of AI and store errors.

The latest errors are kept in the state for admins. All are written to the world in batches.
"""

import threading
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from bridge.common.errors import StoreError
from bridge.common.files import cannot_write
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.state.database import State
from bridge.text.spans import safe_to_show, shorten

Area = Literal["ai", "db"]

MAX_ERROR_LENGTH = 500
"""Limit: The length of a message in the error log. The text is cut."""

_ERRORS_HELD = 1000
"""Limit: The number of AI errors that commands can show, and the same number of store errors. Older
errors are only in the error files."""
_MOST_UNWRITTEN = 10 * _ERRORS_HELD
"""Limit: The number of errors that wait to be written while the disk is full. The oldest are
dropped."""
_SECTION = "errors"


class LoggedError(msgspec.Struct, frozen=True):
    """One error, as it is saved and shown."""

    time: datetime
    area: Area
    type: str
    subject: str
    """The model or the file."""
    message: str


class ErrorLog:
    """Keeps the latest errors of each area, and queues every error to be written to a file.

    Any thread may use it, since the store writes off the event loop.
    """

    def __init__(self) -> None:
        self.held: dict[Area, deque[LoggedError]] = {
            "ai": deque(maxlen=_ERRORS_HELD),
            "db": deque(maxlen=_ERRORS_HELD),
        }
        self._unwritten: deque[LoggedError] = deque(maxlen=_MOST_UNWRITTEN)
        self.on_batch_full: Callable[[], object] = lambda: None
        """Called, from any thread, when enough errors wait that they should be written early."""
        self._flush_lock = threading.Lock()
        self._add_lock = threading.Lock()
        self._state: State | None = None
        self._saved_numbers: dict[Area, deque[int]] = {"ai": deque(), "db": deque()}

    def persist_to(self, state: State) -> None:
        """Load the errors that were saved before a restart, and save each new one from now on."""
        self._state = state
        for key, error in sorted(state.load(_SECTION, LoggedError).items()):
            number = key.partition(" ")[2]
            if number.isdecimal():
                self.held[error.area].append(error)
                self._saved_numbers[error.area].append(int(number))

    def clear(self, area: Area) -> None:
        """Forget an area's latest errors. Any that wait to be written to a file still will be."""
        with self._add_lock:
            self.held[area].clear()
            self._delete_oldest_saved(area, keep=0)

    def add(self, area: Area, type_: str, subject: str, message: str) -> None:
        """Record an error, with secrets removed and a long message shortened."""
        message = shorten(safe_to_show(message), MAX_ERROR_LENGTH)
        error = LoggedError(datetime.now(UTC), area, type_, safe_to_show(subject), message)
        with self._add_lock:
            self.held[area].append(error)
            if self._state:
                numbers = self._saved_numbers[area]
                numbers.append(numbers[-1] + 1 if numbers else 0)
                self._state.put(_SECTION, f"{area} {numbers[-1]:012}", error)
                self._delete_oldest_saved(area, keep=_ERRORS_HELD)
        self._unwritten.append(error)
        if len(self._unwritten) % _ERRORS_HELD == 0 and len(self._unwritten) < _MOST_UNWRITTEN:
            self.on_batch_full()

    def flush(self, folder: Path, keep_files: int, server: ServerFolder = LOCAL) -> int:
        """Write the queued errors to a new file, delete the oldest files, and return the count."""
        with self._flush_lock:
            batch = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
            if not batch:
                return 0
            try:
                files = sorted(folder.glob("errors-*.json"), key=_order_written)
                number = _order_written(files[-1])[0] + 1 if files else 1
                path = folder / f"errors-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-n{number}.json"
                server.write(path, msgspec.json.format(msgspec.json.encode(batch)) + b"\n")
                written = len(batch)
                batch = []  # It must not be queued again if deleting an old file fails.
                for old in [*files, path][:-keep_files]:
                    server.delete(old)
            except OSError as error:
                self._unwritten.extendleft(reversed(batch))
                problem = cannot_write(folder, error)
                raise StoreError(
                    "{problem} The bridge keeps the error log in memory, and will try to write it "
                    "again.",
                    problem=problem,
                ) from None
            return written

    def _delete_oldest_saved(self, area: Area, keep: int) -> None:
        """Delete an area's errors from the state, except for the newest `keep`."""
        while self._state and len(self._saved_numbers[area]) > keep:
            number = self._saved_numbers[area].popleft()
            self._state.delete(_SECTION, f"{area} {number:012}")


def _order_written(path: Path) -> tuple[int, str]:
    """Return an error file's serial number and name. The time in its name may be wrong."""
    number = path.stem.rpartition("-n")[2]
    return int(number) if number.isdecimal() else 0, path.name
