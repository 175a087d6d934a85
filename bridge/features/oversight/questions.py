"""Stores the questions that `ai log` shows. They stay on disk, so they cost no memory."""

import itertools
from collections.abc import Iterator

import msgspec

from bridge.conversations.question import AnswerKind
from bridge.features.oversight.period import Period
from bridge.state.database import State

MAX_LOGGED_QUESTIONS = 10_000
"""Limit: The questions in `ai log`. The oldest are erased."""

_SECTION = "questions"
_PRIVATE_TEXT = "private"
_ALL_KEYS = 2**31


class Entry(msgspec.Struct, frozen=True, rename="camel"):
    """One logged question: who asked, the outcome, the cost, and the text if it may be kept."""

    time: float
    player: str
    trigger: str
    is_public: bool
    outcome: str
    """One of `answered`, `failed` and `blocked`."""
    tokens: int
    usd: float
    question: str | None = None
    answer: str | None = None
    model: str | None = None
    kind: AnswerKind | None = None

    def without_text(self) -> "Entry":
        """Return a copy with the question and the answer removed."""
        return msgspec.structs.replace(self, question=None, answer=None)


class Questions:
    """The question log, in the state database.

    A key is `<time> <number> <UUID> <kind of text>`, so pruning can select by key alone. Call
    `latest`, `count`, `forget` and `prune` in a thread, since they read the disk.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._numbers = itertools.count()

    def add(self, player_uuid: str, entry: Entry) -> None:
        """Store an entry, and mark its key if it holds private text."""
        kind = _PRIVATE_TEXT if entry.question and not entry.is_public else "-"
        key = f"{_sortable_time(entry.time)} {next(self._numbers):09} {player_uuid} {kind}"
        self._state.put(_SECTION, key, entry)

    def latest(
        self, count: int, period: Period, player_uuid: str = "", *, skip: int = 0
    ) -> list[Entry]:
        """Return the newest entries of a period, oldest first, of one player or of everyone.

        The `skip` newest are left out. Only the keys up to those that are returned are read.
        """
        keys = self._newest_keys(skip + count, period, player_uuid)
        return [entry for _key, entry in self._read(keys[skip:][::-1])]

    def count(self, period: Period, player_uuid: str = "") -> int:
        """Return how many entries a period has, of one player or of everyone."""
        return len(self._newest_keys(_ALL_KEYS, period, player_uuid))

    def forget(self, player_uuid: str, *, keeps_public: bool) -> dict[str, Entry]:
        """Delete a player's entries, or only the private ones, and return those by key."""
        keys = [key for key in self._state.keys(_SECTION) if player_uuid in key]
        deleted = {}
        for key, entry in self._read(keys):
            if not (keeps_public and entry.is_public):
                self._state.delete(_SECTION, key)
                deleted[key] = entry
        return deleted

    def restore(self, deleted: dict[str, Entry]) -> None:
        """Store the entries that `forget` deleted again."""
        for key, entry in deleted.items():
            self._state.put(_SECTION, key, entry)

    def prune(self, period: Period, *, keeps_private_text: bool) -> None:
        """Delete entries outside the period or over the limit, and private text if unwanted."""
        keys = self._state.keys(_SECTION)
        kept = [key for key in keys if _is_within(key, period)][-MAX_LOGGED_QUESTIONS:]
        for key in set(keys) - set(kept):
            self._state.delete(_SECTION, key)
        if keeps_private_text:
            return
        private = [key for key in kept if key.endswith(_PRIVATE_TEXT)]
        for key, entry in self._read(private):
            self._state.put(_SECTION, key.replace(_PRIVATE_TEXT, "-"), entry.without_text())
            self._state.delete(_SECTION, key)

    def _newest_keys(self, most: int, period: Period, player_uuid: str) -> list[str]:
        """Return the keys of a period's newest entries, newest first."""
        bounds = _sortable_time(period.oldest), _sortable_time(period.newest)
        return self._state.last_keys(_SECTION, most, bounds, containing=player_uuid)

    def _read(self, keys: list[str]) -> Iterator[tuple[str, Entry]]:
        """Yield each key with its entry, skipping the keys that have none."""
        for key in keys:
            if entry := self._state.get(_SECTION, key, Entry):
                yield key, entry


def _is_within(key: str, period: Period) -> bool:
    """Return True if the time in an entry's key is within the period."""
    try:
        return period.holds(float(key.partition(" ")[0]))
    except ValueError:  # The key is damaged.
        return False


def _sortable_time(time: float) -> str:
    """Format a time with a fixed width, so that keys sort by time."""
    return f"{time:018.6f}"
