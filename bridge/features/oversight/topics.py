"""Groups the words that found nothing into topics, for `ai unanswered`."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from bridge.features.oversight.search_words import Ask, is_shared

MOST_GROUPED_WORDS = 200
"""Limit: The words that `ai unanswered` groups into topics. The words that were asked about least
are left out."""


class Topic(NamedTuple):
    """Words that players ask about together."""

    asks_by_word: Mapping[str, frozenset[Ask]]
    """The questions that had each word, with the most asked word first."""
    times: int
    players: int

    @classmethod
    def of(cls, asks_by_word: Mapping[str, frozenset[Ask]]) -> "Topic":
        """Make a topic, in which a question with several of the words counts once."""
        asks = frozenset[Ask]().union(*asks_by_word.values())
        return cls(asks_by_word, len(asks), len({ask.player_uuid for ask in asks}))

    @property
    def words(self) -> list[str]:
        """The words, with the most asked first."""
        return [*self.asks_by_word]

    def still_open(self, missing: Container[str]) -> list["Topic"]:
        """Return what is left of the topic, now that only some words are still missing.

        It is covered once half of its words are, since a note seldom uses all of the players'
        words. What stays then is what players have also asked about without the covered words.
        """
        left = {word: asks for word, asks in self.asks_by_word.items() if word in missing}
        covered = [asks for word, asks in self.asks_by_word.items() if word not in missing]
        if not covered:
            return [self]
        if len(covered) >= len(left):
            left = {word: asks.difference(*covered) for word, asks in left.items()}
        return group_words(left)


def group_words(asks_by_word: Mapping[str, frozenset[Ask]]) -> list[Topic]:
    """Group the most asked of the words that several players used.

    A word is compared only with each topic's first word, so that a common word such as "find"
    cannot chain every topic into one.
    """
    shared = [word for word, asks in asks_by_word.items() if is_shared(asks)]
    shared.sort(key=lambda word: (-len(asks_by_word[word]), word))
    groups: dict[str, dict[str, frozenset[Ask]]] = {}
    for word in shared[:MOST_GROUPED_WORDS]:
        asks = asks_by_word[word]
        leaders = (first for first in groups if _go_together(asks, asks_by_word[first]))
        groups.setdefault(next(leaders, word), {})[word] = asks
    return [Topic.of(group) for group in groups.values()]


def _go_together(asks: frozenset[Ask], asks_of_leader: frozenset[Ask]) -> bool:
    """Return True if a word came with a topic's first word in at least half of its questions.

    Two players must have put them together, or the pair would give away one private question.
    """
    together = asks & asks_of_leader
    return len(together) * 2 >= len(asks) and is_shared(together)
