"""Decides which passages of the guides answer a question.

A modpack's books have nearly every word somewhere, so words in common prove little. A passage must
also be on the question's subject. The more surely it is, the fewer of the other words it needs.
"""

import math
from collections.abc import Iterable, Set
from typing import NamedTuple

# The share of a question's weight that a passage must have, by how surely it is on the subject.
_SHARE_IF_NAMED = 0.4
_SHARE_IF_MENTIONED = 0.7
# A passage whose score is this far below the best is left out.
_MARGIN = 0.35
# A word is rare if no more passages than this have it.
_FEW = 3
_FEW_IF_IN_TITLE = 12
# A term that no passage has counts as much as one that this share of them has.
_RAREST_SHARE = 0.005


class Term(NamedTuple):
    """What is known of one of a question's terms."""

    passages: int = 0
    """The number of passages that have it."""
    share: float = 0
    """That number, as a fraction of all the passages."""
    is_ordinary: bool = False
    """Whether everyday talk or the unmodded game has it."""
    is_jargon: bool = False
    """Whether it is not ordinary, and mods name things with it."""
    is_everyday: bool = False
    """Whether any talk has it, so that the answer may well use another word."""

    @property
    def weight(self) -> float:
        """How much it says, which is more if it is rare."""
        rarity = math.log(1 + 1 / max(self.share, _RAREST_SHARE))
        return rarity / 2 if self.is_everyday else rarity


class Question(NamedTuple):
    """The terms of a question."""

    terms: dict[str, Term]
    names: list[frozenset[str]]
    """The terms of the name of each item that it is about."""

    @property
    def jargon(self) -> set[str]:
        """Those of its terms that point to a mod."""
        return {word for word, term in self.terms.items() if term.is_jargon}

    def share_in(self, terms: Set[str]) -> float:
        """Return the fraction of the question's weight that these terms have."""
        total = sum(term.weight for term in self.terms.values())
        found = sum(term.weight for word, term in self.terms.items() if word in terms)
        return found / total if total else 1


class Candidate(NamedTuple):
    """The terms of a passage, and how it relates to the items that a question names."""

    row: int
    book: frozenset[str]
    titles: list[frozenset[str]]
    """The page's title, and then the headings above the passage."""
    sentences: list[frozenset[str]]
    opens_page: bool
    is_on_things_page: bool
    fit: float
    """How well it describes one of the items: from 0 for not at all, to 2."""

    @property
    def context(self) -> frozenset[str]:
        """The terms of its book and its titles, which apply to each of its sentences."""
        return self.book.union(*self.titles)

    @property
    def terms(self) -> frozenset[str]:
        """All of its terms."""
        return self.context.union(*self.sentences)


def best_candidates(question: Question, candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the relevant passages that are nearly as good as the best, best first."""
    relevant = [candidate for candidate in candidates if _is_relevant(question, candidate)]
    scores = {candidate.row: _score(question, candidate) for candidate in relevant}
    relevant.sort(key=lambda candidate: (-scores[candidate.row], candidate.row))

    def goes_with_best(candidate: Candidate) -> bool:
        best = relevant[0]
        is_same_subject = candidate.book == best.book or _is_about_named_item(question, candidate)
        named = _named_titles(question, candidate)
        if len(named) > 1:  # Both the page and its section are named: "the researcher's trades".
            return True
        is_close = scores[candidate.row] >= scores[best.row] - _MARGIN
        return is_close and (is_same_subject or bool(named))

    return list(filter(goes_with_best, relevant))


def _is_relevant(question: Question, candidate: Candidate) -> bool:
    """Return True if a passage is on the question's subject, and has enough of its words."""
    asked = (question.terms.keys() - candidate.book) or set(question.terms)
    in_names = frozenset[str]().union(*question.names)
    is_title_asked = asked in _named_titles(question, candidate)
    if question.names and asked <= in_names:
        # Only an item is named, so a passage that merely mentions it is no answer.
        return candidate.fit > 0 or _has_name_in_title(question, candidate) or is_title_asked
    if _is_about_named_item(question, candidate):
        return question.share_in(candidate.terms | in_names) >= _SHARE_IF_NAMED
    if question.names and not (_mentions_item(question, candidate) and asked <= candidate.terms):
        return False  # A page on something else must have the item, and all that is asked of it.
    if len(asked) > 1:
        # The name of a mod, and so of its book, is no match by itself.
        return bool(asked & candidate.terms) and _matches_words(question, candidate)
    if not asked or not question.jargon & candidate.terms:
        return False
    # One word is asked. Unless it is the whole title, it must be too rare to mean anything else.
    (word,) = asked
    most = _FEW_IF_IN_TITLE if any(word in title for title in candidate.titles) else _FEW
    return is_title_asked or (word in candidate.terms and question.terms[word].passages <= most)


def _matches_words(question: Question, candidate: Candidate) -> bool:
    """Return True if a passage's title or one of its sentences has enough of a question."""
    share = question.share_in(candidate.terms)
    has_jargon_in_title = any(question.jargon & title for title in candidate.titles)
    if has_jargon_in_title and question.jargon <= candidate.terms:
        return share >= _SHARE_IF_NAMED
    if share < _SHARE_IF_MENTIONED:
        return False
    for title in candidate.titles:
        shared = title & question.terms.keys()
        is_telling = len(shared) > 1 and not all(question.terms[w].is_ordinary for w in shared)
        if is_telling and (shared == title or question.share_in(title) >= _SHARE_IF_MENTIONED):
            return True
    has_jargon = bool(question.jargon & candidate.terms)
    return has_jargon and _share_in_one_sentence(question, candidate) >= _SHARE_IF_MENTIONED


def _share_in_one_sentence(question: Question, candidate: Candidate) -> float:
    """Return the share of the question that the best sentence has, with the titles above it."""
    context = candidate.context
    return max(question.share_in(context | sentence) for sentence in candidate.sentences)


def _named_titles(question: Question, candidate: Candidate) -> list[frozenset[str]]:
    """Return those of a passage's titles that are whole in the question."""
    return [title for title in candidate.titles if title and title <= question.terms.keys()]


def _is_about_named_item(question: Question, candidate: Candidate) -> bool:
    """Return True if a passage's page is tied to an item of the question, or named after one."""
    return candidate.is_on_things_page or _has_name_in_title(question, candidate)


def _mentions_item(question: Question, candidate: Candidate) -> bool:
    """Return True if a sentence has the words by which the question names one of its items."""
    typed_names = (name & question.terms.keys() for name in question.names)
    return any(name <= sentence for name in typed_names for sentence in candidate.sentences)


def _has_name_in_title(question: Question, candidate: Candidate) -> bool:
    """Return True if a title has an item's whole name. A name of one word is in too many."""
    long_names = (name for name in question.names if len(name) > 1)
    return any(name <= title for name in long_names for title in candidate.titles)


def _score(question: Question, candidate: Candidate) -> float:
    """Return how likely a passage is to hold the answer, compared with others."""
    asked = question.terms.keys()
    title_named = max(len(title & asked) / (len(title) or 1) for title in candidate.titles)
    return (
        2 * question.share_in(candidate.terms)
        + 0.7 * _share_in_one_sentence(question, candidate)
        + 0.5 * question.share_in(candidate.context)
        + 0.5 * title_named
        + 0.6 * _is_about_named_item(question, candidate)
        + 0.1 * candidate.fit
        + 0.15 * candidate.opens_page
    )
