"""The words that players searched for in vain, for `ai unanswered`."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

from bridge.state.database import State

MAX_SEARCH_WORDS = 2000
MAX_ASKS_OF_WORD = 50
LEAST_PLAYERS = 2

_SECTION = "search words"


class _Ask(NamedTuple):
    player_uuid: str
    time: float


class _Word(msgspec.Struct):
    asks: list[_Ask] = []
    spelling: str = ""
    """Empty while only one player has asked: their question may be private."""

    @property
    def players(self) -> int:
        return len({ask.player_uuid for ask in self.asks})


class Unanswered(NamedTuple):
    word: str
    times: int
    players: int


class SearchWords:
    """Each is kept under a hash of its stem, the last asked for last."""

    def __init__(self, state: State) -> None:
        self._state = state
        found = [pair for pair in state.load(_SECTION, _Word).items() if pair[1].asks]
        self._words = dict(sorted(found, key=lambda pair: pair[1].asks[-1].time))

    def add(self, player_uuid: str, words: Mapping[str, str], now: float) -> None:
        for stem, spelling in words.items():
            key = hashlib.sha256(stem.encode(errors="replace")).hexdigest()[:16]
            word = self._words[key] = self._words.pop(key, _Word())
            word.asks.append(_Ask(player_uuid, now))
            if len(word.asks) > MAX_ASKS_OF_WORD:  # Whoever repeats it most gives way.
                askers = [ask.player_uuid for ask in word.asks]
                del word.asks[askers.index(max(askers, key=askers.count))]
            word.spelling = word.spelling or spelling
            self._save(key)
        while len(self._words) > MAX_SEARCH_WORDS:
            lone = (key for key, word in self._words.items() if not word.spelling)
            self._words[key := next(lone, next(iter(self._words)))].asks = []
            self._save(key)

    def most_asked(self) -> list[Unanswered]:
        shared = (word for word in self._words.values() if word.spelling)
        found = [Unanswered(word.spelling, len(word.asks), word.players) for word in shared]
        return sorted(found, key=lambda one: (-one.times, -one.players, one.word))

    def forget(self, player_uuid: str) -> None:
        self._keep(lambda ask: ask.player_uuid != player_uuid)

    def prune(self, oldest: float, newest: float) -> None:
        self._keep(lambda ask: oldest < ask.time < newest)

    def _keep(self, is_kept: Callable[[_Ask], bool]) -> None:
        for key, word in [*self._words.items()]:
            if word.asks != (kept := [*filter(is_kept, word.asks)]):
                word.asks = kept
                self._save(key)

    def _save(self, key: str) -> None:
        if (word := self._words[key]).players < LEAST_PLAYERS:
            word.spelling = ""
        if word.asks:
            self._state.put(_SECTION, key, word)
        else:
            del self._words[key]
            self._state.delete(_SECTION, key)
