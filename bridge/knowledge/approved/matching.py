"""Finds the approved answer to a question, and those to questions like it.

An exact match always wins over a match with typos. One shared word can make a question similar, so
the model is told which question each answer was approved for.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from bridge.knowledge.approved.file import MAX_APPROVED_QUESTION_LENGTH, ApprovedAnswer
from bridge.knowledge.approved.wording import Wording
from bridge.knowledge.guide_terms import GuideTerms
from bridge.knowledge.terms import Terms

MOST_SIMILAR_ANSWERS = 2
"""Limit: The approved answers that a model gets with a similar question. The closest matches are
sent.
"""

_LEAST_SHARE_OF_TERMS = 0.4


class Matcher:
    """An index of approved answers by their questions. Use it in one thread at a time."""

    def __init__(self, answers: Iterable[ApprovedAnswer]) -> None:
        self._terms = Terms()
        self._filler = GuideTerms().filler
        self._wordings = {answer: self._wording_of(answer.question) for answer in answers}
        self._by_key = defaultdict[str, list[ApprovedAnswer]](list)
        self._by_term = defaultdict[str, list[ApprovedAnswer]](list)
        self._term_counts: dict[ApprovedAnswer, int] = {}
        self._all_terms: set[str] = set()
        for answer, wording in self._wordings.items():
            for key in wording.keys:
                self._by_key[key].append(answer)
            terms = set(self._terms.of(answer.question))
            for term in terms:
                self._by_term[term].append(answer)
            self._term_counts[answer] = len(terms)
            self._all_terms.update(terms, self._terms.of(answer.answer))

    def equal(self, question: str) -> list[ApprovedAnswer]:
        """Return the answers to this question in any spelling, but with no allowance for typos."""
        found = (self._by_key.get(key) for key in self._wording_of(question).keys)
        return next(filter(None, found), [])

    def same(self, question: str) -> ApprovedAnswer | None:
        """Return the answer to this very question. Of two that were written for it, the last wins.

        A typo that could stand for either of two questions gets neither.
        """
        if len(question) > 2 * MAX_APPROVED_QUESTION_LENGTH:
            return None
        if equal := self.equal(question):
            return equal[-1]
        asked = self._wording_of(question)
        near = {
            wording.forms: answer
            for answer, wording in self._wordings.items()
            if asked.is_misspelling_of(wording)
        }
        return near.popitem()[1] if len(near) == 1 else None

    def similar(self, question: str) -> list[ApprovedAnswer]:
        """Return the answers whose questions share most of their words with this, best first."""
        terms = set(self._terms.of(question))
        shared = Counter(answer for term in terms for answer in self._by_term.get(term, ()))
        # Scored from both sides, so that neither a long message nor a short one is missed.
        shares = {
            answer: sorted((count / len(terms), count / self._term_counts[answer]), reverse=True)
            for answer, count in shared.items()
        }
        # A word such as "find" or "set" fits any topic, so it is not enough by itself.
        topic = (terms - self._filler) or terms
        on_topic = {answer for term in topic for answer in self._by_term.get(term, ())}
        close = [
            answer
            for answer in shares
            if answer in on_topic and shares[answer][0] >= _LEAST_SHARE_OF_TERMS
        ]
        close.sort(key=lambda answer: -sum(shares[answer]))
        same = self.same(question)
        return list(dict.fromkeys([same, *close] if same else close))[:MOST_SIMILAR_ANSWERS]

    def has_word(self, word: str) -> bool:
        """Return True if an approved question or answer has this word, in any form."""
        terms = set(self._terms.of(word))
        return bool(terms) and terms <= self._all_terms

    def _wording_of(self, question: str) -> Wording:
        return Wording.of(question, self._terms)
