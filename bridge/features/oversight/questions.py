"""The questions that `ai log` shows. They stay on disk, so they cost no memory."""

import itertools
from collections.abc import Iterator

import msgspec

from bridge.state.database import State

MAX_LOGGED_QUESTIONS = 10_000

_SECTION = "questions"
_PRIVATE_TEXT = "private"


class Entry(msgspec.Struct, frozen=True, rename="camel"):
    time: float
    player: str
    trigger: str
    is_public: bool
    outcome: str
    """`answered`, `failed` or `blocked`."""
    tokens: int
    usd: float
    question: str | None = None
    answer: str | None = None

    def without_text(self) -> "Entry":
        return msgspec.structs.replace(self, question=None, answer=None)


class Questions:
    """A key is `<time> <number> <UUID> <kind of text>`, so that pruning reads no record. All but
    `add` read the disk, and are for a thread."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._numbers = itertools.count()

    def add(self, player_uuid: str, entry: Entry) -> None:
        kind = _PRIVATE_TEXT if entry.question and not entry.is_public else "-"
        key = f"{_stamp(entry.time)} {next(self._numbers):09} {player_uuid} {kind}"
        self._state.put(_SECTION, key, entry)

    def latest(self, most: int, player_uuid: str = "") -> list[Entry]:
        keys = [key for key in self._state.keys(_SECTION) if player_uuid in key]
        return [entry for _key, entry in self._read(keys[-most:])]

    def forget(self, player_uuid: str) -> None:
        for key in self._state.keys(_SECTION):
            if player_uuid in key:
                self._state.delete(_SECTION, key)

    def prune(self, oldest: float, newest: float, *, keeps_private_text: bool) -> None:
        """One that is newer than `newest` is of a clock that was fast, and would never age."""
        keys = self._state.keys(_SECTION)
        kept = [key for key in keys if _stamp(oldest) < key < _stamp(newest)]
        kept = kept[-MAX_LOGGED_QUESTIONS:]
        for key in {*keys} - {*kept}:
            self._state.delete(_SECTION, key)
        private = [] if keeps_private_text else [k for k in kept if k.endswith(_PRIVATE_TEXT)]
        for key, entry in self._read(private):
            self._state.put(_SECTION, key.replace(_PRIVATE_TEXT, "-"), entry.without_text())
            self._state.delete(_SECTION, key)

    def _read(self, keys: list[str]) -> Iterator[tuple[str, Entry]]:
        for key in keys:
            if entry := self._state.get(_SECTION, key, Entry):
                yield key, entry


def _stamp(time: float) -> str:
    return f"{time:018.6f}"
