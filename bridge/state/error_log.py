"""AI and store errors: the latest in the state for admins, and all in the world in batches."""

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

_ERRORS_HELD = 1000  # For each area; also the size of a batch that is written early.
_MOST_UNWRITTEN = 10 * _ERRORS_HELD
_SECTION = "errors"


class LoggedError(msgspec.Struct, frozen=True):
    time: datetime
    area: Area
    type: str
    subject: str
    """The model or the file."""
    message: str


class ErrorLog:
    """Safe to use from any thread: the store writes off the event loop."""

    def __init__(self) -> None:
        self.held: dict[Area, deque[LoggedError]] = {
            "ai": deque(maxlen=_ERRORS_HELD),
            "db": deque(maxlen=_ERRORS_HELD),
        }
        self._unwritten: deque[LoggedError] = deque(maxlen=_MOST_UNWRITTEN)
        self.on_batch_full: Callable[[], object] = lambda: None
        """Called, from any thread, when enough errors wait that they should be written early."""
        self._flushing, self._adding = threading.Lock(), threading.Lock()
        self._state: State | None = None
        self._keys: dict[Area, deque[int]] = {"ai": deque(), "db": deque()}

    def keep_in(self, state: State) -> None:
        """Take up those from before a restart, and save each new one."""
        self._state = state
        for key, error in sorted(state.load(_SECTION, LoggedError).items()):
            if (number := key.partition(" ")[2]).isdecimal():
                self.held[error.area].append(error)
                self._keys[error.area].append(int(number))

    def clear(self, area: Area) -> None:
        with self._adding:
            self.held[area].clear()
            self._drop_keys(area, keep=0)

    def add(self, area: Area, type_: str, subject: str, message: str) -> None:
        message = shorten(safe_to_show(message), MAX_ERROR_LENGTH)
        error = LoggedError(datetime.now(UTC), area, type_, safe_to_show(subject), message)
        with self._adding:
            self.held[area].append(error)
            if self._state:
                keys = self._keys[area]
                keys.append(keys[-1] + 1 if keys else 0)
                self._state.put(_SECTION, f"{area} {keys[-1]:012}", error)
                self._drop_keys(area, keep=_ERRORS_HELD)
        self._unwritten.append(error)
        if len(self._unwritten) % _ERRORS_HELD == 0 and len(self._unwritten) < _MOST_UNWRITTEN:
            self.on_batch_full()

    def flush(self, folder: Path, keep_files: int, server: ServerFolder = LOCAL) -> int:
        """Write what is due to a new file, drop the oldest files, and return how many were due."""
        with self._flushing:
            batch = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
            if not batch:
                return 0
            path = folder / f"errors-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.json"
            try:
                server.write(path, msgspec.json.format(msgspec.json.encode(batch)) + b"\n")
                batch, written = [], len(batch)
                for old in sorted(folder.glob("errors-*.json"))[:-keep_files]:
                    server.delete(old)
            except OSError as error:
                self._unwritten.extendleft(reversed(batch))
                problem = cannot_write(folder, error)
                raise StoreError("{problem} The errors stay in memory.", problem=problem) from None
            return written

    def _drop_keys(self, area: Area, keep: int) -> None:
        while self._state and len(self._keys[area]) > keep:
            self._state.delete(_SECTION, f"{area} {self._keys[area].popleft():012}")
