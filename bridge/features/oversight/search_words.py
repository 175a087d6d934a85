"""Stores the words that players searched for with no result, for `ai unanswered`."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import msgspec

from bridge.features.oversight.period import Period
from bridge.state.database import State

MAX_SEARCH_WORDS = 2000
"""Limit: The words that are kept for `ai unanswered`. The oldest word that only one player has
asked about is dropped."""
MAX_ASKS_OF_WORD = 50
"""Limit: The questions that are counted for one word in `ai unanswered`. The count goes no
higher."""
LEAST_PLAYERS = 2

_SECTION = "search words"


class Ask(NamedTuple):
    """One search for a word: who searched, and when. One question's words have equal asks."""

    player_uuid: str
    time: float


def is_shared(asks: Iterable[Ask]) -> bool:
    """Return True if enough players asked for what they asked not to be private."""
    return len({ask.player_uuid for ask in asks}) >= LEAST_PLAYERS


class _Word(msgspec.Struct):
    """The recent searches for one word."""

    asks: list[Ask] = []
    spelling: str = ""
    """The word as typed. It is empty while only one player has asked, since that may be private."""

    def drop_one_ask(self) -> None:
        """Drop the oldest ask of the player who has asked most often."""
        askers = [ask.player_uuid for ask in self.asks]
        most_frequent = max(askers, key=askers.count)
        del self.asks[askers.index(most_frequent)]


class SearchWords:
    """Counts searches that found nothing. A word is readable only once two players used it."""

    def __init__(self, state: State) -> None:
        self._state = state
        found = [pair for pair in state.load(_SECTION, _Word).items() if pair[1].asks]
        self._words = dict(sorted(found, key=lambda pair: pair[1].asks[-1].time))
        """The words by a hash of their stems, with the most recently asked last."""
        self.revision = 0
        """A number that goes up whenever a readable word changes."""

    def add(self, player_uuid: str, words: Mapping[str, str], now: float) -> None:
        """Record a player's search for these words, given as spellings by stem."""
        for stem, spelling in words.items():
            key = hashlib.sha256(stem.encode(errors="replace")).hexdigest()[:16]
            self._add_ask(key, spelling, Ask(player_uuid, now))

    def readable(self) -> dict[str, list[Ask]]:
        """Return a copy of the searches for each word that several players have used."""
        return {word.spelling: [*word.asks] for word in self._words.values() if word.spelling}

    def forget(self, player_uuid: str) -> dict[str, _Word]:
        """Delete all of a player's searches, and return them."""
        deleted = {
            key: _Word(asks, word.spelling)
            for key, word in self._words.items()
            if (asks := [ask for ask in word.asks if ask.player_uuid == player_uuid])
        }
        self._filter_asks(lambda ask: ask.player_uuid != player_uuid)
        return deleted

    def restore(self, deleted: dict[str, _Word]) -> None:
        """Record the searches that `forget` deleted again."""
        for key, word in deleted.items():
            for ask in word.asks:
                self._add_ask(key, word.spelling, ask)

    def prune(self, period: Period) -> None:
        """Delete the searches outside this period."""
        self._filter_asks(lambda ask: period.holds(ask.time))

    def _add_ask(self, key: str, spelling: str, ask: Ask) -> None:
        """Record one search, and stay within the limits on searches and on words."""
        word = self._words.pop(key, _Word())
        self._words[key] = word
        word.asks.append(ask)
        if len(word.asks) > MAX_ASKS_OF_WORD:
            word.drop_one_ask()
        word.spelling = word.spelling or spelling
        self._save(key)
        while len(self._words) > MAX_SEARCH_WORDS:
            self._evict_one()

    def _evict_one(self) -> None:
        """Delete the oldest word that only one player asked for, or else the oldest of all.

        An LRU cache would let one player push out the words that several players share.
        """
        oldest = next(iter(self._words))
        unshared = (key for key, word in self._words.items() if not word.spelling)
        key = next(unshared, oldest)
        self._words[key].asks = []
        self._save(key)

    def _filter_asks(self, is_kept: Callable[[Ask], bool]) -> None:
        """Delete the searches for which `is_kept` is false, and save the words that changed."""
        for key, word in list(self._words.items()):
            kept = [ask for ask in word.asks if is_kept(ask)]
            if kept != word.asks:
                word.asks = kept
                self._save(key)

    def _save(self, key: str) -> None:
        """Save a word, without its spelling if too few players asked. Delete it if nobody did."""
        word = self._words[key]
        if word.spelling:
            self.revision += 1
        if not is_shared(word.asks):
            word.spelling = ""
        if word.asks:
            self._state.put(_SECTION, key, word)
        else:
            del self._words[key]
            self._state.delete(_SECTION, key)
